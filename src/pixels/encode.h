// The block encoders of each instruction set. They take txf_encode's arguments.
#ifndef TXFI_ENCODE_H
#define TXFI_ENCODE_H

#include "base/cpu.h"
#include "pixels/light.h"

#include <texflow/source.h>

typedef struct txfi_block_encoder {
    void (*encode)(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out);
} txfi_block_encoder;

TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc1);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc2);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc3);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc4);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc4_signed);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc5_signed);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc5);
TXFI_KERNEL_DECLARE(txfi_block_encoder, txfi_bc7);

// txf_encode with a chosen instruction set, no wider than txfi_isa_best.
void txfi_encode_with(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride, uint32_t width,
                      uint32_t height, void *out);

// One block, from 16 texels in reading order. Values past what a half float holds are clipped.
void txfi_encode_bc6h(const txfi_light texels[16], bool is_signed, uint8_t *block);

// txf_encode from the texels of txfi_decode_texels.
void txfi_encode_texels(txf_format format, const void *texels, size_t stride, uint32_t width, uint32_t height,
                        void *out);

// If it is a base page, sets its `mean` from its `data`.
void txfi_page_measure(const txf_load *load, txf_page *page);

#endif
