// The materials that the encoder is measured on, and what plain block compression makes of them.
#ifndef ENCODE_INPUTS_H
#define ENCODE_INPUTS_H

#include "../tests/train/swatch.h"
#include "bench.h"

typedef struct encode_input {
    const char *name;
    swatch sample; // The channels that vary, less emission and the z of normals.
    // Its first channels are of colour, the next of the normal, and the rest of other maps.
    uint32_t colours, normals;
    double read_seconds; // To read the files and make every level, for as many texels as `sample` has.
} encode_input;

// Calls `visit` with the middle of each material in $TEXFLOW_DATA/materials, or with generated ones.
bool encode_inputs_visit(bench *run, uint32_t side, bool (*visit)(void *user, encode_input *input), void *user);

typedef enum plain_kind {
    PLAIN_LOW,      // BC1 for colour and for each three other channels, and BC5 for the normal.
    PLAIN_LOW_HALF, // The same at half resolution.
    PLAIN_HIGH,     // With BC7 for BC1.
    PLAIN_HIGH_HALF,
    PLAIN_COUNT,
} plain_kind;

typedef struct rate_point {
    double bits, psnr;
} rate_point;

rate_point encode_plainly(const encode_input *input, plain_kind kind);

#endif
