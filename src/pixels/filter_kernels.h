// The loops of the filter. Every instruction set gives the same bits.
#ifndef TXFI_FILTER_KERNELS_H
#define TXFI_FILTER_KERNELS_H

#include "base/cpu.h"
#include "pixels/light.h"

#define TXFI_MAX_TAPS 7U

// One output texel, as a weighted sum of neighbouring input texels.
typedef struct txfi_taps {
    uint32_t first, count;
    float weights[TXFI_MAX_TAPS];
} txfi_taps;

// `count` is of output texels. A sum is kept between the least and the greatest of its terms, so edges do not ring.
typedef struct txfi_filter_kernels {
    void (*decode)(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count, txfi_light *out);
    void (*encode)(const txfi_light *light, uint32_t count, bool srgb, uint8_t *rgba);
    // The mean of each pair.
    void (*halve)(const txfi_light *light, uint32_t count, txfi_light *out);
    // `decode`, then `halve`.
    void (*decode_halve)(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count,
                         txfi_light *out);
    // Along a row, with taps for each output texel.
    void (*across)(const txfi_light *light, const txfi_taps *taps, uint32_t count, txfi_light *out);
    // Between rows, one for each tap. All the rows have room for TXFI_ROW_MULTIPLE texels at a time.
    void (*down)(const txfi_light *const *rows, const txfi_taps *taps, uint32_t count, txfi_light *out);
} txfi_filter_kernels;

#define TXFI_ROW_MULTIPLE 4U

TXFI_KERNEL_DECLARE(txfi_filter_kernels, txfi_filter);

#endif
