// The filter that makes baked levels: rows go in, and rows of the next level come out.
//
// A tent two output texels wide takes out what would alias. Light is then moved between neighbours, from the darker to
// the brighter, to give back the contrast that the tent lost: the result is close to Lanczos's. But no texel is taken
// outside the range of those under its tent, so nothing rings; and what one gains another loses, so the mean is kept.
#ifndef TXFI_SHARP_H
#define TXFI_SHARP_H

#include "pixels/filter_kernels.h"

// The most that `first_out` can be.
#define TXFI_SHARP_LATE_ROWS 8U

// Each output has its own taps, between those of its two neighbours: so there are `count` + 2 across, and 3 down, where
// `first` counts in `rows`. Every instruction set gives the same bits.
typedef struct txfi_sharp_kernels {
    void (*across)(const txfi_light *light, const txfi_taps *taps, uint32_t count, txfi_light *out);
    void (*down)(const txfi_light *const *rows, const txfi_taps *taps, uint32_t count, txfi_light *out);
} txfi_sharp_kernels;

TXFI_KERNEL_DECLARE(txfi_sharp_kernels, txfi_sharpen);

typedef struct txfi_sharp {
    const txfi_sharp_kernels *kernels;
    uint32_t width, height; // Of the input.
    bool wrap_x, wrap_y;
    // Rows come and go in order, from these, and on round to those before them. The top of a picture that wraps
    // depends on its bottom, so it comes last.
    uint32_t first_in, first_out;
    uint32_t rows_in, rows_out;
    uint32_t rows_needed; // By the next row out.

    uint32_t kept_rows, ring_rows, stride;
    txfi_light *rows; // The first that came, the latest, and one to work in.
    txfi_taps *taps;  // For the columns.
} txfi_sharp;

// Then give it txfi_sharp_bytes of memory. `first_in` is 0, or the `first_out` of the filter before.
void txfi_sharp_plan(txfi_sharp *filter, uint32_t width, uint32_t height, bool wrap_x, bool wrap_y, uint32_t first_in);
size_t txfi_sharp_bytes(const txfi_sharp *filter);
// `memory` is aligned to 16.
void txfi_sharp_start(txfi_sharp *filter, void *memory);

// Where to write the next row. Pull all that it has first.
txfi_light *txfi_sharp_push(txfi_sharp *filter);
bool txfi_sharp_has_row(const txfi_sharp *filter);
// Writes the next row, and returns its number.
uint32_t txfi_sharp_pull(txfi_sharp *filter, txfi_light *out);

#endif
