// Seeded materials, for tests and benchmarks. Each is the caller's to destroy, or NULL if memory ran out.
#ifndef MATERIAL_SAMPLES_H
#define MATERIAL_SAMPLES_H

#include <texflow/material.h>

// Inside and outside the unit square and on its edges, at whole and fractional levels. Floats hold it exactly.
txf_point sample_point(uint64_t *random);

// Up to three programs of any operations and modes, networks of any shape, and any routes and factors.
txf_material *sample_random_material(uint64_t *random);

// Its channels are the components of planes of several formats and scales, sampled in `mode`. Program 1 samples the
// first plane in another mode. With `end_points`, its blocks hold only values that every device decodes alike.
txf_material *sample_planes_material(uint64_t *random, uint32_t width, uint32_t height, uint32_t mode, bool end_points);

// One of a scene's kinds, by turns: colour, normal and ORM from three latents of `size`; a small network over one;
// marble; and colour with a glow.
txf_material *sample_scene_material(uint64_t *random, uint32_t kind, uint32_t size);

// The first `tapped` planes are BC4 and BC5 by turns, and the rest are BC5.
typedef struct trained_shape {
    uint32_t planes, tapped, hidden, channels;
} trained_shape;

// As the encoder trains them, but with random contents.
txf_material *sample_trained_material(uint64_t *random, uint32_t size, trained_shape shape);

#endif
