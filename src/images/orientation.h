// EXIF orientation: how the stored rows and columns lie in the upright picture.
#ifndef TXFI_ORIENTATION_H
#define TXFI_ORIENTATION_H

#include "images/decoder.h"

// What starts an EXIF block, before its TIFF header.
#define TXFI_EXIF_PREFIX "Exif\0"

typedef struct txfi_orientation {
    bool transposed;     // Stored rows are upright columns.
    bool flip_x, flip_y; // The stored axis runs against the upright one that it lies along.
} txfi_orientation;

// Sets the header's `orientation` and `taken` from an EXIF block, where it has them. With `lasting`, the block outlives
// the header, whose `preview` may then point into it.
void txfi_exif_read(const uint8_t *block, size_t size, bool lasting, txfi_header *header);

// `value` is from 0 to 8.
txfi_orientation txfi_orientation_of(uint32_t value);

#endif
