// The survey's kernel: how many pixels wide each drawable's texture would be in a view.
#ifndef TXFI_MEASURE_H
#define TXFI_MEASURE_H

#include "base/cpu.h"

#include <texflow/survey.h>

enum { TXFI_MEASURE_BLOCK = 1024 }; // Drawables at a time, so that their widths stay in the first cache.

// A view, ready to measure with.
typedef struct txfi_lens {
    float eye[3];
    float axes[2][3], forward[3]; // Right and up.
    // A sphere is outside if |offset along an axis| * side - depth * slope - reach is more than its radius.
    float side[2], slope[2], reach[2];
    float near_plane, far_plane;
    float scale, height; // A radius times both, over its distance, is a width.
    bool orthographic;   // Then every distance is 1.
    uint8_t visibility_mask;
} txfi_lens;

// False if the view sizes nothing.
bool txfi_lens_of(const txf_view *view, txfi_lens *out);

typedef struct txfi_measures {
    _Alignas(64) float widths[TXFI_MEASURE_BLOCK]; // Not rounded. Above 0 where it is seen, and meaningless elsewhere.
    uint64_t seen[TXFI_MEASURE_BLOCK / 64];        // A bit for each drawable.
} txfi_measures;

typedef struct txfi_measure_kernels {
    // For `count` drawables from `first`, at most a block. Every stride is filled in.
    void (*measure)(const txfi_lens *lens, const txf_drawables *drawables, uint32_t first, uint32_t count,
                    txfi_measures *out);
} txfi_measure_kernels;

TXFI_KERNEL_DECLARE(txfi_measure_kernels, txfi_measure);

static inline const uint8_t *txfi_array_at(txf_array array, size_t index)
{
    return (const uint8_t *)array.data + index * array.stride;
}

#endif
