// Block encoding that spends more time for quality.
#ifndef TXFI_CAREFUL_H
#define TXFI_CAREFUL_H

#include "pixels/wide.h"

// Expects txfi_bc7's blocks in `out`.
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc7_careful);

// As txfi_encode_with, and with the same guarantees.
static inline void txfi_encode_carefully(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride,
                                         uint32_t width, uint32_t height, void *out)
{
    txfi_wide_encode(isa, format, rgba, stride, width, height, out);
    if (txf_format_pool(format) == TXF_POOL_BC7)
        TXFI_KERNEL(txfi_bc7_careful, isa)->encode(rgba, stride, width, height, out);
}

#endif
