// The rows of the commonest PNG files, past libpng: those of 8 or 16 bits that are not interlaced and have no clear
// colour. ISA-L inflates them, in less than half of zlib's time.
#ifndef TXFI_PNG_DIRECT_H
#define TXFI_PNG_DIRECT_H

#include "images/decoder.h"

typedef struct txfi_png_direct txfi_png_direct;

// How the file stores a pixel, beside what the header says.
typedef struct txfi_png_form {
    uint32_t pixel_bytes;
    uint8_t palette[256][4]; // RGBA, if a pixel is one byte.
} txfi_png_form;

uint64_t txfi_png_direct_bytes(const txfi_header *header, const txfi_png_form *form);
// `offset` is that of the first IDAT chunk, and `form` is borrowed. One allocation, for txfi_release. NULL if memory
// runs out.
txfi_png_direct *txfi_png_direct_create(txfi_decoder *decoder, const txfi_png_form *form, uint64_t offset);
// As a codec's `read`.
txf_result txfi_png_direct_read(txfi_png_direct *direct, txfi_decoder *decoder, uint8_t **row);

#endif
