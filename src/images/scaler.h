// Brings stored rows, which come in order, to one upright picture of any size, with the filter that makes levels.
#ifndef TXFI_SCALER_H
#define TXFI_SCALER_H

#include "images/orientation.h"
#include "pixels/filter.h"

typedef struct txfi_scaler_desc {
    txfi_axis x, y; // As stored. The input may be any number of times the output.
    txfi_orientation orientation;
    const txfi_palette *palette;
    txfi_alpha alpha;             // Opaque or straight.
    const txfi_light *background; // What to blend the picture over. With NULL it keeps its alpha, straight.
    uint8_t *rgba;                // The result, with no padding.
} txfi_scaler_desc;

typedef struct txfi_scaler txfi_scaler;

// One allocation, for txfi_release. NULL if memory runs out.
txfi_scaler *txfi_scaler_create(const txf_allocator *allocator, const txfi_scaler_desc *desc);
void txfi_scaler_push(txfi_scaler *scaler, const uint8_t *row);

// A side of a picture that is fitted inside a square of `size`.
uint32_t txfi_fit_side(uint32_t side, uint32_t longest, uint32_t size);
txfi_light txfi_light_of(const txfi_palette *palette, uint32_t rgb);

#endif
