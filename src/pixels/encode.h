// The block encoders of each instruction set. They take txf_encode's arguments.
#ifndef TXFI_ENCODE_H
#define TXFI_ENCODE_H

#include "base/cpu.h"

#include <texflow/format.h>

typedef struct txfi_block_encoder {
    void (*encode)(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out);
} txfi_block_encoder;

TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc4);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc5);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc7);

// txf_encode with a chosen instruction set, no wider than txfi_isa_best.
void txfi_encode_with(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride, uint32_t width,
                      uint32_t height, void *out);

#endif
