// BC4, and BC5, which is two BC4 blocks side by side.
#include "pixels/bc4.h"
#include "pixels/encode.h"

// Planes in flight. Each stage is a chain of dependent operations, and the chains of several planes overlap.
#define PLANES 4

// Not inlined, so that one copy of the code serves all four formats.
static __attribute__((noinline)) void encode(cursor at, int channels, bool is_signed)
{
    const size_t block_bytes = (size_t)channels * 8;
    while (at.blocks_left > 0) {
        batch blocks[PLANES];
        plane texels[PLANES + 1]; // Green is loaded even where it is not used.
        end_points points[PLANES];
        int count = 0;
        for (; count < PLANES && at.blocks_left > 0; count += channels) {
            next_batch(&at, block_bytes, &blocks[count]);
            load_batch(&blocks[count], at.stride, 2, &texels[count]);
        }
        for (int i = 0; i < count; i++)
            points[i] = channel_ends(&texels[i], is_signed);
        for (int i = 0; i < count; i += channels) {
            code bits = {0};
            for (int c = 0; c < channels; c++) {
                code half = {0};
                put_channel(&half, &(int){0}, &texels[i + c], &points[i + c], is_signed);
                memcpy(&bits.word[2 * c], half.word, 2 * sizeof(words));
            }
            if (channels == 1)
                store_batch(&blocks[i], bits, 8);
            else
                store_batch(&blocks[i], bits, 16);
        }
    }
}

static void encode_bc4(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode(start_cursor(rgba, stride, width, height, out), 1, false);
}

static void encode_bc5(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode(start_cursor(rgba, stride, width, height, out), 2, false);
}

static void encode_bc4_signed(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode(start_cursor(rgba, stride, width, height, out), 1, true);
}

static void encode_bc5_signed(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode(start_cursor(rgba, stride, width, height, out), 2, true);
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc4) = {encode_bc4};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc5) = {encode_bc5};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc4_signed) = {encode_bc4_signed};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc5_signed) = {encode_bc5_signed};
