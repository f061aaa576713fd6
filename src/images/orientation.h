// EXIF orientation: how the stored rows and columns lie in the upright picture.
#ifndef TXFI_ORIENTATION_H
#define TXFI_ORIENTATION_H

#include <texflow/base.h>

// What starts an EXIF block, before its TIFF header.
#define TXFI_EXIF_PREFIX "Exif\0"

typedef struct txfi_orientation {
    bool transposed;     // Stored rows are upright columns.
    bool flip_x, flip_y; // The stored axis runs against the upright one that it lies along.
} txfi_orientation;

// The tag's value in an EXIF block, from 1 to 8, or 0 if there is none that can be read.
uint32_t txfi_exif_orientation(const uint8_t *block, size_t size);

// `value` is from 0 to 8.
txfi_orientation txfi_orientation_of(uint32_t value);

#endif
