#include "blocks.h"

#include <math.h>
#include <string.h>

typedef struct reader {
    const uint8_t *bytes;
    uint32_t position;
} reader;

static uint32_t read_bits(reader *from, uint32_t count)
{
    uint32_t value = 0;
    for (uint32_t i = 0; i < count; i++, from->position++)
        value |= ((uint32_t)from->bytes[from->position / 8] >> from->position % 8 & 1) << i;
    return value;
}

static void decode_bc4(const uint8_t *block, int channel, uint8_t texels[16][4])
{
    reader from = {block, 16};
    uint32_t steps = block[0] > block[1] ? 7 : 5;
    for (int i = 0; i < 16; i++) {
        uint32_t index = read_bits(&from, 3);
        if (index < 2)
            texels[i][channel] = block[index];
        else if (index <= steps)
            texels[i][channel] =
                (uint8_t)((block[0] * (steps + 1 - index) + block[1] * (index - 1) + steps / 2) / steps);
        else
            texels[i][channel] = index == 6 ? 0 : 255;
    }
}

typedef struct bc7_mode {
    uint32_t subsets, rotation_bits, selector_bits, colour_bits, alpha_bits, ends_per_parity, index_bits[2];
} bc7_mode;

static const bc7_mode bc7_modes[9] = {
    [1] = {2, 0, 0, 6, 0, 2, {3, 0}},
    [4] = {1, 2, 1, 5, 6, 0, {2, 3}},
    [5] = {1, 2, 0, 7, 8, 0, {2, 2}},
    [6] = {1, 0, 0, 7, 7, 1, {4, 0}},
};

// The subset of each texel in reading order. The second subset's anchor is marked with a star.
static const char bc7_partitions[64][17] = {
    "001100110011001*", "000100010001000*", "011101110111011*", "000100110011011*", "000000010001001*",
    "001101110111111*", "000100110111111*", "000000010011011*", "000000000001001*", "001101111111111*",
    "000000010111111*", "000000000001011*", "000101111111111*", "000000001111111*", "000011111111111*",
    "000000000000111*", "000010001110111*", "01*1000100000000", "00000000*0001110", "01*1001100010000",
    "00*1000100000000", "00001000*1001110", "00000000*0001100", "011100110011000*", "00*1000100010000",
    "00001000*0001100", "01*0011001100110", "00*1011001101100", "00010111*1101000", "00001111*1110000",
    "01*1000110001110", "00*1100110011100", "010101010101010*", "000011110000111*", "010110*001011010",
    "00110011*1001100", "00*1110000111100", "01010101*0101010", "011010010110100*", "010110101010010*",
    "01*1001111001110", "00010011*1001000", "00*1001001001100", "00*1101111011100", "01*0100110010110",
    "001111001100001*", "011001101001100*", "000001*001100000", "010011*001000000", "00*0011100100000",
    "000000*001110010", "00000100*1100100", "011011001001001*", "001101101100100*", "01*0001110011100",
    "00*1100111000110", "011011001100100*", "011000110011100*", "011111101000000*", "000110001110011*",
    "000011110011001*", "00*1001111110000", "00*0001011101110", "010001000111011*",
};

static void read_ends(reader *from, const bc7_mode *mode, uint32_t ends[4][4])
{
    uint32_t count = 2 * mode->subsets;
    for (int c = 0; c < 4; c++) {
        for (uint32_t e = 0; e < count; e++)
            ends[e][c] = read_bits(from, c < 3 ? mode->colour_bits : mode->alpha_bits);
    }
    uint32_t parity_bits = mode->ends_per_parity > 0;
    uint32_t parity = 0;
    for (uint32_t e = 0; e < count; e++) {
        if (parity_bits && e % mode->ends_per_parity == 0)
            parity = read_bits(from, 1);
        for (int c = 0; c < 4; c++) {
            uint32_t bits = c < 3 ? mode->colour_bits : mode->alpha_bits;
            uint32_t value = (ends[e][c] << parity_bits | parity) << (8 - bits - parity_bits);
            ends[e][c] = bits > 0 ? value | value >> (bits + parity_bits) : 255;
        }
    }
}

static void read_weights(reader *from, uint32_t bits, const char *partition, uint32_t weights[16])
{
    static const uint8_t table[5][16] = {
        [2] = {0, 21, 43, 64},
        [3] = {0, 9, 18, 27, 37, 46, 55, 64},
        [4] = {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64},
    };
    for (int i = 0; i < 16; i++)
        weights[i] = table[bits][read_bits(from, bits - (i == 0 || partition[i] == '*'))];
}

static bool decode_bc7(const uint8_t *block, uint8_t texels[16][4])
{
    reader from = {block, 0};
    uint32_t number = 0;
    while (number < 8 && !read_bits(&from, 1))
        number++;
    const bc7_mode *mode = &bc7_modes[number];
    if (mode->subsets == 0)
        return false;
    const char *partition = mode->subsets == 2 ? bc7_partitions[read_bits(&from, 6)] : "0000000000000000";
    uint32_t rotation = read_bits(&from, mode->rotation_bits);
    uint32_t selector = read_bits(&from, mode->selector_bits);
    uint32_t ends[4][4] = {0};
    read_ends(&from, mode, ends);
    uint32_t weights[2][16];
    read_weights(&from, mode->index_bits[0], partition, weights[0]);
    if (mode->index_bits[1] > 0)
        read_weights(&from, mode->index_bits[1], partition, weights[1]);
    else
        memcpy(weights[1], weights[0], sizeof weights[0]);

    uint32_t place[4] = {0, 1, 2, 3};
    if (rotation > 0) {
        place[rotation - 1] = 3;
        place[3] = rotation - 1;
    }
    for (int i = 0; i < 16; i++) {
        int first = partition[i] == '0' ? 0 : 2;
        for (int c = 0; c < 4; c++) {
            uint32_t weight = weights[(c == 3) != (selector != 0)][i];
            texels[i][place[c]] = (uint8_t)((ends[first][c] * (64 - weight) + ends[first + 1][c] * weight + 32) / 64);
        }
    }
    return true;
}

static bool decode_block(txf_pool pool, const uint8_t *block, uint8_t texels[16][4])
{
    if (pool == TXF_POOL_BC7)
        return decode_bc7(block, texels);
    for (int i = 0; i < 16; i++)
        memcpy(texels[i], (uint8_t[]){0, 0, 0, 255}, 4);
    decode_bc4(block, 0, texels);
    if (pool == TXF_POOL_BC5)
        decode_bc4(block + 8, 1, texels);
    return true;
}

bool test_decode(txf_format format, const void *blocks, uint32_t width, uint32_t height, uint8_t *rgba)
{
    txf_pool pool = txf_format_pool(format);
    if (pool == TXF_POOL_RGBA8) {
        memcpy(rgba, blocks, txf_format_bytes(format, width, height));
        return true;
    }
    const uint8_t *block = blocks;
    for (size_t y = 0; y < height; y += 4) {
        for (size_t x = 0; x < width; x += 4, block += txf_pool_block_bytes(pool)) {
            uint8_t texels[16][4];
            if (!decode_block(pool, block, texels))
                return false;
            for (size_t i = 0; i < 16; i++)
                memcpy(rgba + ((y + i / 4) * width + x + i % 4) * 4, texels[i], 4);
        }
    }
    return true;
}

double test_psnr(const uint8_t *a, const uint8_t *b, size_t texels, int first, int channels)
{
    uint64_t error = 0;
    for (size_t i = 0; i < texels; i++, a += 4, b += 4) {
        for (int c = first; c < first + channels; c++)
            error += (uint64_t)((a[c] - b[c]) * (a[c] - b[c]));
    }
    return error > 0 ? fmin(10 * log10(255.0 * 255.0 * (double)texels * channels / (double)error), 99) : 99;
}
