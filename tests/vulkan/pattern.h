// Textures whose every level is unrelated noise, so that a wrong level, tile or texel shows, and plain filtering of
// them to judge the shaders by.
#ifndef PATTERN_H
#define PATTERN_H

#include <texflow/texflow.h>

typedef struct pattern {
    uint32_t width, height, flags;
    txf_format format; // Compressed formats get flat blocks, and need sizes that are powers of two.
    uint32_t mean;
    bool broken;
    txf_texture texture;
    txf_texture_kind kind;
} pattern;

typedef struct colour {
    double channel[4];
} colour;

txf_result pattern_add(txf_streamer *streamer, pattern *of);
// As stored: before any division by alpha. Not below the base page.
colour pattern_trilinear(const pattern *of, double u, double v, double lod);
colour pattern_decode(const pattern *of, uint32_t rgba);

#endif
