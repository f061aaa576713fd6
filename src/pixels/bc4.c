// BC4, and BC5, which is two BC4 blocks side by side.
#include "pixels/encode.h"
#include "pixels/line.h"

// Planes in flight. Each stage is a chain of dependent operations, and the chains of several planes overlap.
#define PLANES 4

// Writes 64 bits. The greater end comes first, which selects eight steps; if both are equal, every index names one.
INLINE void put_channel(code *bits, int *position, const plane *values, const end_points *points)
{
    plane indices = choose_indices(values, 1, points, 3);
    // From the least step to the greatest, the indices run 1 7 6 5 4 3 2 0.
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        pairs index = -indices.pair[i] & 7;
        indices.pair[i] = index ^ ((index < 2) & 1);
    }
    put_bits(bits, position, 8, points->end[1][0]);
    put_bits(bits, position, 8, points->end[0][0]);
    put_bits(bits, position, 24, (ints)pack_indices(&indices, 3, 0));
    put_bits(bits, position, 24, (ints)pack_indices(&indices, 3, 1));
}

INLINE void encode_channels(cursor at, int channels)
{
    const size_t block_bytes = (size_t)channels * 8;
    while (at.blocks_left > 0) {
        batch blocks[PLANES];
        plane texels[PLANES];
        end_points points[PLANES];
        int count = 0;
        for (; count < PLANES && at.blocks_left > 0; count += channels) {
            next_batch(&at, block_bytes, &blocks[count]);
            load_batch(&blocks[count], at.stride, channels, &texels[count]);
        }
        for (int i = 0; i < count; i++) {
            segment line = fit_channel(&texels[i], 3);
            UNROLLED_FOR (int e = 0; e < 2; e++)
                points[i].end[e][0] = rounded(clamp_reals(line.end[e][0], 0, 255));
        }
        for (int i = 0; i < count; i += channels) {
            code bits = {0};
            int position = 0;
            UNROLLED_FOR (int c = 0; c < channels; c++)
                put_channel(&bits, &position, &texels[i + c], &points[i + c]);
            store_batch(&blocks[i], bits, block_bytes);
        }
    }
}

static void encode_bc4(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode_channels(start_cursor(rgba, stride, width, height, out), 1);
}

static void encode_bc5(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode_channels(start_cursor(rgba, stride, width, height, out), 2);
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc4) = {encode_bc4};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc5) = {encode_bc5};
