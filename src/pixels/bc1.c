// BC1, and BC2 and BC3, which put 64 bits of alpha before such a block.
#include "pixels/bc4.h"
#include "pixels/encode.h"

INLINE int bits_of(int channel)
{
    return channel == 1 ? 6 : 5;
}

// Rounds to 5, 6 and 5 bits, which come back in `packed`. If both ends of a block of four steps round alike, they are
// moved apart so that the step between them lands on the mean.
INLINE end_points round_ends(const segment *line, const moments *sums, ints four_steps, ints packed[2])
{
    ints ends[2][3];
    ints alike = four_steps;
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        UNROLLED_FOR (int e = 0; e < 2; e++)
            ends[e][c] = rounded(clamp_reals(line->end[e][c], 0, 255) * ((float)((1 << bits_of(c)) - 1) / 255));
        alike &= ends[0][c] == ends[1][c];
    }
    end_points points;
    packed[0] = packed[1] = all_ints(0);
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        const int bits = bits_of(c);
        ints thirds = rounded(sums->sum[c] * ((float)(3 * ((1 << bits) - 1)) / (16 * 255)));
        ints near = rounded(to_reals(thirds) * (1.0F / 3));
        UNROLLED_FOR (int e = 0; e < 2; e++) {
            ints end = pick(alike, e == 0 ? near : thirds - 2 * near, ends[e][c]);
            packed[e] = packed[e] << bits | end;
            points.end[e][c] = end << (8 - bits) | end >> (2 * bits - 8);
        }
    }
    return points;
}

// 64 bits. `shown` marks the texels that are not clear.
INLINE code colour_code(const plane *texels, const plane *shown)
{
    ints count = -sum_of(shown);
    ints three_steps = count < 16;
    plane fitted;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        fitted.pair[i] = shown->pair[i] | (pairs)(count == 0);
    moments sums;
    measure(texels, 3, &fitted, &sums);
    direction axis = principal_axis(&sums, 3);
    segment line = fit_along(texels, 3, &fitted, &sums, &axis, 2);
    ints packed[2];
    end_points points = round_ends(&line, &sums, ~three_steps, packed);

    // The greater end comes first for four steps, and last for three steps and clear.
    ints turned = (packed[0] < packed[1]) ^ three_steps;
    plane steps = choose_indices(texels, 3, &points, 2);
    plane sixteenths = choose_indices(texels, 3, &points, 4);
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        // From the first end to the last, the indices run 0 2 3 1, or 0 2 1.
        pairs step = steps.pair[i];
        pairs index = ((step ^ step >> 1) & 1) << 1 | step >> 1;
        index ^= (pairs)turned & 1;
        pairs place = sixteenths.pair[i];
        pairs of_three = pick_pairs((place > 3) & (place < 12), all_pairs(2), (place >> 3 ^ (pairs)turned) & 1);
        steps.pair[i] = pick_pairs((pairs)three_steps, of_three | (~shown->pair[i] & 3), index);
    }
    code bits = {0};
    int position = 0;
    put_bits(&bits, &position, 16, pick(turned, packed[1], packed[0]));
    put_bits(&bits, &position, 16, pick(turned, packed[0], packed[1]));
    UNROLLED_FOR (int half = 0; half < 2; half++)
        put_bits(&bits, &position, 16, (ints)pack_indices(&steps, 2, half));
    return bits;
}

INLINE void put_block(code *bits, txf_pool pool, const plane *texels)
{
    int position = 0;
    plane alpha;
    if (pool == TXF_POOL_BC2) {
        UNROLLED_FOR (int i = 0; i < PAIRS; i++)
            alpha.pair[i] = high_product(texels[ALPHA].pair[i] + 8, all_pairs(65536 / 17 + 1));
        UNROLLED_FOR (int half = 0; half < 2; half++)
            put_bits(bits, &position, 32, (ints)pack_indices(&alpha, 4, half));
    } else if (pool == TXF_POOL_BC3) {
        end_points points = channel_ends(&texels[ALPHA], false);
        put_channel(bits, &position, &texels[ALPHA], &points, false);
    }
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        alpha.pair[i] = texels[ALPHA].pair[i] > all_pairs(pool == TXF_POOL_BC1 ? 127 : -1);
    code colour = colour_code(texels, &alpha);
    memcpy(&bits->word[pool == TXF_POOL_BC1 ? 0 : 2], colour.word, 2 * sizeof(words));
}

// Not inlined, so that one copy of the code serves all three formats.
static __attribute__((noinline)) void encode_blocks(cursor at, txf_pool pool)
{
    while (at.blocks_left > 0) {
        batch blocks;
        plane texels[4];
        code bits = {0};
        next_batch(&at, txf_pool_block_bytes(pool), &blocks);
        load_batch(&blocks, at.stride, 4, texels);
        put_block(&bits, pool, texels);
        if (pool == TXF_POOL_BC1)
            store_batch(&blocks, bits, 8);
        else
            store_batch(&blocks, bits, 16);
    }
}

static void encode_bc1(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode_blocks(start_cursor(rgba, stride, width, height, out), TXF_POOL_BC1);
}

static void encode_bc2(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode_blocks(start_cursor(rgba, stride, width, height, out), TXF_POOL_BC2);
}

static void encode_bc3(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    encode_blocks(start_cursor(rgba, stride, width, height, out), TXF_POOL_BC3);
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc1) = {encode_bc1};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc2) = {encode_bc2};
const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc3) = {encode_bc3};
