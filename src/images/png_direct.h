// The rows of the commonest PNG files, past libpng: 8-bit RGB or RGBA, not interlaced. ISA-L inflates them, in less
// than half of zlib's time.
#ifndef TXFI_PNG_DIRECT_H
#define TXFI_PNG_DIRECT_H

#include "images/decoder.h"

typedef struct txfi_png_direct txfi_png_direct;

uint64_t txfi_png_direct_bytes(const txfi_header *header);
// `offset` is that of the first IDAT chunk. One allocation, for txfi_release. NULL if memory runs out.
txfi_png_direct *txfi_png_direct_create(txfi_decoder *decoder, uint64_t offset);
// As a codec's `read`.
txf_result txfi_png_direct_read(txfi_png_direct *direct, txfi_decoder *decoder, uint8_t **row);

#endif
