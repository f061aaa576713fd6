// EXIF orientation: how the stored rows and columns lie in the upright picture.
#ifndef TXFI_ORIENTATION_H
#define TXFI_ORIENTATION_H

#include "images/input.h"

// What starts an EXIF block, before its TIFF header.
#define TXFI_EXIF_PREFIX "Exif\0"

typedef struct txfi_orientation {
    bool transposed;     // Stored rows are upright columns.
    bool flip_x, flip_y; // The stored axis runs against the upright one that it lies along.
} txfi_orientation;

// The tag's value in an EXIF block, from 1 to 8, or 0 if there is none that can be read. If `thumbnail` is not NULL,
// and the block has one, it is set to that part of the block.
uint32_t txfi_exif_read(const uint8_t *block, size_t size, txfi_bytes *thumbnail);

// `value` is from 0 to 8.
txfi_orientation txfi_orientation_of(uint32_t value);

#endif
