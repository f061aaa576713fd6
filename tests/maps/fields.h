// Maps in memory, for tests.
#ifndef TEST_FIELDS_H
#define TEST_FIELDS_H

#include "support/test.h"

#include <texflow/material_encode.h>

// Its pixels are 0, and from malloc. `roles` is as for txf_map_roles_parse.
txf_map field_blank(const char *path, const char *roles, uint32_t width, uint32_t height, uint32_t components,
                    txf_map_samples samples);
// Bytes that are smooth, repeat, and differ with the seed and the component.
txf_map field_waves(const char *path, const char *roles, uint32_t width, uint32_t height, uint32_t components,
                    uint64_t seed);
// The unit normals of a surface of waves.
txf_map field_normals(const char *path, const char *roles, uint32_t width, uint32_t height, bool y_down);
void fields_free(txf_map *maps, size_t count);

// From 0 to 1, whatever the samples are.
double field_get(const txf_map *map, uint32_t x, uint32_t y, uint32_t component);
void field_set(txf_map *map, uint32_t x, uint32_t y, uint32_t component, double value);
// Fails the test unless they have one shape.
double field_psnr(const txf_map *a, const txf_map *b);

txf_targets_desc field_desc(const txf_map *maps, size_t count);
// Fails the test if it cannot.
txf_targets *field_targets(txf_targets_desc desc);

#endif
