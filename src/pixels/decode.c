#include "pixels/decode.h"

#include "base/numbers.h"

#include <string.h>
#include <texflow/pixels.h>

enum { ALPHA = 3 };

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void decode_channel(const uint8_t *block, bool is_signed, int channel, uint8_t texels[16][4])
{
    uint32_t first = block[0] ^ 128U * is_signed;
    uint32_t last = block[1] ^ 128U * is_signed;
    bool eight_steps = first > last;
    // Both -128 and -127 stand for -1.
    first = TXFI_MAX(first, is_signed);
    last = TXFI_MAX(last, is_signed);
    uint8_t steps[8] = {(uint8_t)first, (uint8_t)last, [6] = is_signed, [7] = 255};
    for (uint32_t i = 1; eight_steps && i < 7; i++)
        steps[i + 1] = (uint8_t)((first * (7 - i) + last * i + 3) / 7);
    for (uint32_t i = 1; !eight_steps && i < 5; i++)
        steps[i + 1] = (uint8_t)((first * (5 - i) + last * i + 2) / 5);
    uint64_t indices = word_at(block) >> 16;
    for (int i = 0; i < 16; i++)
        texels[i][channel] = steps[indices >> 3 * i & 7];
}

// Only in BC1 does the order of the ends select three steps and clear black.
static void decode_colour(const uint8_t *block, bool may_be_clear, uint8_t texels[16][4])
{
    uint64_t bits = word_at(block);
    bool four_steps = !may_be_clear || (uint16_t)bits > (uint16_t)(bits >> 16);
    uint8_t steps[4][4] = {{[ALPHA] = 255}, {[ALPHA] = 255}, {[ALPHA] = 255}, {[ALPHA] = four_steps ? 255 : 0}};
    for (int e = 0; e < 2; e++) {
        uint32_t end = (uint16_t)(bits >> 16 * e);
        steps[e][0] = (uint8_t)((end >> 11) * 33 >> 2);
        steps[e][1] = (uint8_t)((end >> 5 & 63) * 65 >> 4);
        steps[e][2] = (uint8_t)((end & 31) * 33 >> 2);
    }
    for (int c = 0; c < 3; c++) {
        uint32_t first = steps[0][c], last = steps[1][c];
        steps[2][c] = (uint8_t)(four_steps ? (2 * first + last + 1) / 3 : (first + last + 1) / 2);
        steps[3][c] = (uint8_t)(four_steps ? (first + 2 * last + 1) / 3 : 0);
    }
    for (int i = 0; i < 16; i++)
        memcpy(texels[i], steps[bits >> (32 + 2 * i) & 3], 4);
}

static void decode_block(txf_pool pool, bool is_signed, const uint8_t *block, uint8_t texels[16][4])
{
    txfi_light light[16];
    switch (pool) {
    case TXF_POOL_BC7: txfi_decode_bc7(block, texels); break;
    case TXF_POOL_BC1: decode_colour(block, true, texels); break;
    case TXF_POOL_BC2:
        decode_colour(block + 8, false, texels);
        for (int i = 0; i < 16; i++)
            texels[i][ALPHA] = (uint8_t)((block[i / 2] >> i % 2 * 4 & 15) * 17);
        break;
    case TXF_POOL_BC3:
        decode_colour(block + 8, false, texels);
        decode_channel(block, false, ALPHA, texels);
        break;
    case TXF_POOL_BC6H:
        txfi_decode_bc6h(block, is_signed, light);
        txfi_light_encode(light, 16, false, (uint8_t *)texels);
        break;
    default:
        for (int i = 0; i < 16; i++)
            memcpy(texels[i], is_signed ? (const uint8_t[]){128, 128, 128, 255} : (const uint8_t[]){0, 0, 0, 255}, 4);
        decode_channel(block, is_signed, 0, texels);
        if (pool == TXF_POOL_BC5)
            decode_channel(block + 8, is_signed, 1, texels);
    }
}

static inline void decode_rows(txf_format format, bool as_light, const uint8_t *block, uint32_t width, uint32_t height,
                               uint8_t *out, size_t stride)
{
    txf_pool pool = txf_format_pool(format);
    bool is_signed = txf_format_is_signed(format);
    size_t row_bytes = TXF_BLOCK_SIZE * (as_light ? sizeof(txfi_light) : 4);
    for (size_t y = 0; y < height; y += TXF_BLOCK_SIZE) {
        for (size_t x = 0; x < width / TXF_BLOCK_SIZE; x++, block += txf_pool_block_bytes(pool)) {
            union {
                txfi_light light[16];
                uint8_t bytes[16][4];
            } texels;
            if (as_light)
                txfi_decode_bc6h(block, is_signed, texels.light);
            else
                decode_block(pool, is_signed, block, texels.bytes);
            for (size_t row = 0; row < TXF_BLOCK_SIZE; row++)
                memcpy(out + (y + row) * stride + x * row_bytes, (const uint8_t *)&texels + row * row_bytes, row_bytes);
        }
    }
}

void txf_decode(txf_format format, const void *blocks, uint32_t width, uint32_t height, uint8_t *rgba, size_t stride)
{
    if (txf_format_pool(format) != TXF_POOL_RGBA8) {
        decode_rows(format, false, blocks, width, height, rgba, stride);
        return;
    }
    for (size_t y = 0; y < height; y++)
        memcpy(rgba + y * stride, (const uint8_t *)blocks + y * width * 4, (size_t)width * 4);
}

void txfi_decode_texels(txf_format format, const void *blocks, uint32_t width, uint32_t height, void *texels,
                        size_t stride)
{
    if (txf_format_pool(format) == TXF_POOL_BC6H)
        decode_rows(format, true, blocks, width, height, texels, stride);
    else
        txf_decode(format, blocks, width, height, texels, stride);
}
