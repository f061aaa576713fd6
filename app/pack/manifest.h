// A manifest: a table in CSV that gives textures their role, wrap and cutoff. docs/baking.md has the form.
#ifndef MANIFEST_H
#define MANIFEST_H

#include <texflow/bake.h>

typedef struct manifest {
    txf_bake_rule *rules;
    char **texts; // For each rule, what its strings point into.
    size_t count;
} manifest;

// False, after a message for each wrong line. Free it either way.
bool manifest_read(const char *path, manifest *out);
void manifest_free(manifest *table);

#endif
