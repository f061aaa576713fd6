// From rows of Y, Cb and Cr samples to a row of RGBA8.
#ifndef TXFI_REDUCED_COLOUR_H
#define TXFI_REDUCED_COLOUR_H

#include "base/cpu.h"

#include <stddef.h>
#include <stdint.h>

// Rows are worked on in whole runs of this many samples, so each needs room for one more run than it holds.
enum { TXFI_COLOUR_RUN = 64 };

typedef struct txfi_colour_kernel {
    // The row a quarter of the way from `near` to `far`.
    void (*blend)(uint8_t *out, const uint8_t *near, const uint8_t *far, size_t count);
    // Doubles `count` samples by interpolation. Writes to the sample before `row` and the one after it.
    void (*widen)(uint8_t *out, uint8_t *row, size_t count);
    void (*from_grey)(uint8_t *pixels, const uint8_t *luma, size_t count);
    void (*from_ycbcr)(uint8_t *pixels, const uint8_t *luma, const uint8_t *blue, const uint8_t *red, size_t count);
} txfi_colour_kernel;

TXFI_KERNEL_DECLARE(txfi_colour_kernel, txfi_colour_kernel);

#endif
