// The filter that makes levels: rows go in from the top, and rows of another size come out.
//
// An output texel is the mean light over its own share of the picture. Where its edge cuts through an input texel,
// that texel is split as a parabola through its neighbours would split it. So exact halving is the plain mean of
// 2x2, odd sizes come out as sharp as even ones, and nothing shifts.
#ifndef TXFI_FILTER_H
#define TXFI_FILTER_H

#include "pixels/filter_kernels.h"

#include <texflow/format.h>

// One side. The input measures `extent` / 2^shift texels, which is at most four times `size`. If that is not a
// whole number, its last texel reaches past the picture.
typedef struct txfi_axis {
    uint32_t extent, shift;
    uint32_t size; // Of the output.
} txfi_axis;

// From level `level` - 1 to `level`, of a side that measures `size` at level 0.
static inline txfi_axis txfi_axis_halving(uint32_t size, uint32_t level)
{
    return (txfi_axis){.extent = txf_level_size(size, level - 1), .size = txf_level_size(size, level)};
}

txfi_taps txfi_axis_taps(txfi_axis axis, uint32_t index);

// The output texels that depend on any of these input texels, and at most one more on each side.
txf_rect txfi_filter_reach(txfi_axis x, txfi_axis y, txf_rect input);

typedef struct txfi_filter {
    const txfi_filter_kernels *kernels;
    txfi_axis y;
    txf_rect input, output; // The texels to give it, and those that it makes.
    uint32_t rows_in, rows_out;
    txfi_taps next;  // Of the next row out.
    txfi_taps *taps; // For each column, from the input's left side. NULL if the width stays or exactly halves.
    bool halving;
    uint32_t ring_rows, ring_stride;
    txfi_light *ring; // The latest input rows, at the output's width.
    txfi_light *row;  // Room for a row of input or of output.
} txfi_filter;

// The memory that a filter needs, to make `width` texels of each row.
size_t txfi_filter_bytes(txfi_axis x, txfi_axis y, uint32_t width);
// Starts on the part `output` of the result, whose texels do not depend on that choice. `memory` is aligned to 16.
void txfi_filter_start(txfi_filter *filter, txfi_axis x, txfi_axis y, txf_rect output, void *memory);

// Each gives it the next row of `input`. Pull all that it has first.
void txfi_filter_push(txfi_filter *filter, const txfi_light *row);
void txfi_filter_push_texels(txfi_filter *filter, const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba);
// The next row of `output`, valid until the next call. NULL if it needs more input, or has finished.
const txfi_light *txfi_filter_pull(txfi_filter *filter);

#endif
