// Decoders of single blocks, into 16 texels in reading order. Any bytes are a valid block.
#ifndef TXFI_DECODE_H
#define TXFI_DECODE_H

#include "pixels/light.h"

#include <texflow/format.h>

void txfi_decode_bc7(const uint8_t *block, uint8_t texels[16][4]);
void txfi_decode_bc6h(const uint8_t *block, bool is_signed, txfi_light texels[16]);

// Texels that lose nothing: txfi_light for BC6H, and R, G, B, A bytes for the rest.
static inline size_t txfi_texel_bytes(txf_format format)
{
    return txf_format_pool(format) == TXF_POOL_BC6H ? sizeof(txfi_light) : 4;
}

// txf_decode into such texels.
void txfi_decode_texels(txf_format format, const void *blocks, uint32_t width, uint32_t height, void *texels,
                        size_t stride);

// A BC6H end point of `bits` bits, as the 16 that are interpolated.
int32_t txfi_bc6h_widen(int32_t end, uint32_t bits, bool is_signed);

#endif
