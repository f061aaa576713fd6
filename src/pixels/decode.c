#include "pixels/decode.h"

#include <string.h>
#include <texflow/pixels.h>

static void decode_bc4(const uint8_t *block, int channel, uint8_t texels[16][4])
{
    uint32_t first = block[0];
    uint32_t last = block[1];
    uint8_t steps[8] = {(uint8_t)first, (uint8_t)last, [6] = 0, [7] = 255};
    for (uint32_t i = 1; first > last && i < 7; i++)
        steps[i + 1] = (uint8_t)((first * (7 - i) + last * i + 3) / 7);
    for (uint32_t i = 1; first <= last && i < 5; i++)
        steps[i + 1] = (uint8_t)((first * (5 - i) + last * i + 2) / 5);
    uint64_t bits = 0;
    memcpy(&bits, block, sizeof bits);
    for (int i = 0; i < 16; i++)
        texels[i][channel] = steps[bits >> (16 + 3 * i) & 7];
}

static void decode_block(txf_format format, const uint8_t *block, uint8_t texels[16][4])
{
    txf_pool pool = txf_format_pool(format);
    if (pool == TXF_POOL_BC7) {
        txfi_decode_bc7(block, texels);
        return;
    }
    for (int i = 0; i < 16; i++)
        memcpy(texels[i], (const uint8_t[]){0, 0, 0, 255}, 4);
    decode_bc4(block, 0, texels);
    if (pool == TXF_POOL_BC5)
        decode_bc4(block + 8, 1, texels);
}

void txf_decode(txf_format format, const void *blocks, uint32_t width, uint32_t height, uint8_t *rgba, size_t stride)
{
    const uint8_t *block = blocks;
    txf_pool pool = txf_format_pool(format);
    if (pool == TXF_POOL_RGBA8) {
        for (size_t y = 0; y < height; y++)
            memcpy(rgba + y * stride, block + y * width * 4, (size_t)width * 4);
        return;
    }
    for (size_t y = 0; y < height; y += TXF_BLOCK_SIZE) {
        for (size_t x = 0; x < width; x += TXF_BLOCK_SIZE, block += txf_pool_block_bytes(pool)) {
            uint8_t texels[16][4];
            decode_block(format, block, texels);
            for (size_t row = 0; row < TXF_BLOCK_SIZE; row++)
                memcpy(rgba + (y + row) * stride + x * 4, (const uint8_t *)texels + 16 * row, 16);
        }
    }
}
