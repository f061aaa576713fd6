// BC7 modes 1 and 3, which split an opaque block between two lines: of eight steps, or of four with finer ends.
#ifndef TXFI_BC7_SUBSETS_H
#define TXFI_BC7_SUBSETS_H

#include "pixels/bc7_modes.h"

#include <math.h>

// The format has 64, but the later ones are stripes and checks, which pictures seldom need.
#define PARTITIONS 32
#define SUBSET_INDEX_BITS 3

// One bit for each texel of the second subset, and the one among them whose index is a bit short.
static const uint16_t partition_members[PARTITIONS] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c,
};
static const uint8_t partition_anchors[PARTITIONS] = {
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2, 8, 2, 2, 8, 8, 15, 2, 8, 2, 2, 8, 8, 2, 2,
};

typedef struct split {
    ints number, anchor;
    plane member[2];
    moments sums[2];
    direction axis[2];
    reals expected_error;
} split;

// Texels' places along a direction, as signed numbers that add up to 0. Any eight add up to less than 2^15.
INLINE plane centred_places(const plane *texels, const reals *along)
{
    pairs whole[4];
    plane places = project(texels, 3, along, whole);
    extent range = extent_of(&places, NULL);
    places = nearest_steps(&places, range.least, range.most, 7);
    pairs total = paired(sum_of(&places));
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        places.pair[i] = (places.pair[i] * 16 - total) * 4;
    return places;
}

// For each of two directions, in the halves of a lane: the partition whose subsets lie furthest apart along it.
INLINE pairs best_partitions(const plane *first, const plane *second)
{
    // A row's sum for every choice of its texels.
    pairs row_sums[4][16];
    UNROLLED_FOR (int y = 0; y < 4; y++) {
        row_sums[y][0] = all_pairs(0);
        UNROLLED_FOR (int x = 0; x < 4; x++) {
            words low = (words)first->pair[2 * y + x % 2];
            words high = (words)second->pair[2 * y + x % 2];
            pairs texel = (pairs)(x < 2 ? (low & 0xffff) | high << 16 : low >> 16 | (high & 0xffff0000));
            UNROLLED_FOR (int others = 0; others < 1 << x; others++)
                row_sums[y][others | 1 << x] = row_sums[y][others] + texel;
        }
    }
    pairs best = all_pairs(0);
    UNROLLED_FOR (int number = 0; number < PARTITIONS; number++) {
        const int members = partition_members[number];
        const int count = __builtin_popcount((unsigned)members);
        pairs sum = (row_sums[0][members & 15] + row_sums[1][members >> 4 & 15]) +
                    (row_sums[2][members >> 8 & 15] + row_sums[3][members >> 12]);
        // The root of the variance between the subsets, scaled so that the least count still fits in 15 bits.
        pairs score =
            high_product(max_pairs(sum, -sum), all_pairs((int)(120000 / sqrtf((float)(count * (16 - count))))));
        best = max_pairs(best, (score & -PARTITIONS) | all_pairs(number));
    }
    return best & (PARTITIONS - 1);
}

// The bits of a pair's two texels, in a set like those of partition_members.
INLINE pairs texel_bits(int pair)
{
    return (pairs)((words){0} + (0x40001U << (pair / 2 * 4 + pair % 2)));
}

INLINE void split_block(const plane *texels, const moments *sums, ints number, split *parts)
{
    ints members;
    for (int lane = 0; lane < LANES; lane++)
        members[lane] = partition_members[number[lane]] | partition_anchors[number[lane]] << 16;
    parts->number = number;
    parts->anchor = members >> 16;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        parts->member[0].pair[i] = (paired(members) & texel_bits(i)) == 0;
        parts->member[1].pair[i] = ~parts->member[0].pair[i];
    }
    measure(texels, 3, &parts->member[0], &parts->sums[0]);
    parts->sums[1].count = sums->count - parts->sums[0].count;
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        parts->sums[1].sum[c] = sums->sum[c] - parts->sums[0].sum[c];
        UNROLLED_FOR (int d = 0; d <= c; d++)
            parts->sums[1].product[c][d] = sums->product[c][d] - parts->sums[0].product[c][d];
    }
    parts->expected_error = all_reals(0);
    UNROLLED_FOR (int s = 0; s < 2; s++) {
        parts->axis[s] = principal_axis(&parts->sums[s], 3);
        parts->expected_error += expected_error(&parts->axis[s], parts->sums[s].count, SUBSET_INDEX_BITS);
    }
}

// The direction in which texels stray furthest from their principal axis.
INLINE void second_axis(const moments *sums, const direction *axis, reals along[4])
{
    reals length = axis->along[0] * axis->along[0] + axis->along[1] * axis->along[1] + axis->along[2] * axis->along[2];
    reals per_length = 1.0F / max_reals(length, all_reals(1));
    reals rest[4][4];
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        reals share = axis->along[c] * per_length * (axis->spread - axis->stray);
        UNROLLED_FOR (int d = 0; d <= c; d++)
            rest[c][d] = rest[d][c] = covariance_of(sums, c, d) - share * axis->along[d];
    }
    widest_row(rest, 3, along);
}

// Cutting across the principal axis suits a bent line of colours, and cutting along it suits two lines side by side.
// Of the sums and axes in `parts`, only what fit_along reads is kept up to date.
INLINE void choose_split(const plane *texels, const moments *sums, const direction *axis, split *parts)
{
    reals sideways[4];
    second_axis(sums, axis, sideways);
    plane first = centred_places(texels, axis->along);
    plane second = centred_places(texels, sideways);
    pairs numbers = best_partitions(&first, &second);
    split other;
    split_block(texels, sums, (ints)numbers & 0xffff, parts);
    split_block(texels, sums, high_half(numbers), &other);
    ints better = other.expected_error < parts->expected_error;
    parts->expected_error = min_reals(other.expected_error, parts->expected_error);
    parts->number = pick(better, other.number, parts->number);
    parts->anchor = pick(better, other.anchor, parts->anchor);
    UNROLLED_FOR (int s = 0; s < 2; s++) {
        UNROLLED_FOR (int i = 0; i < PAIRS; i++)
            parts->member[s].pair[i] = pick_pairs((pairs)better, other.member[s].pair[i], parts->member[s].pair[i]);
        parts->sums[s].count = pick_reals(better, other.sums[s].count, parts->sums[s].count);
        UNROLLED_FOR (int c = 0; c < 3; c++) {
            parts->sums[s].sum[c] = pick_reals(better, other.sums[s].sum[c], parts->sums[s].sum[c]);
            parts->axis[s].along[c] = pick_reals(better, other.axis[s].along[c], parts->axis[s].along[c]);
        }
    }
}

// Closes the gap left by `bit`, which is clear in `value`. No bit, no change.
INLINE words drop_bit(words value, words bit)
{
    words below = bit - 1;
    return (value & below) | (value >> 1 & ~below);
}

// As `anchor`, for two lines. The halves come back one bit short each.
INLINE void anchor_both(const split *parts, coded_line lines[2], int index_bits, ints halves[2])
{
    const int top = (1 << index_bits) - 1;
    const int half_bits = 8 * index_bits;
    plane indices;
    plane second;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        indices.pair[i] = pick_pairs(parts->member[1].pair[i], lines[1].indices.pair[i], lines[0].indices.pair[i]);
        second.pair[i] = parts->member[1].pair[i] & all_pairs(top);
    }
    words packed[2] = {pack_indices(&indices, index_bits, 0), pack_indices(&indices, index_bits, 1)};
    const words first_bit = (words)all_ints(1 << (index_bits - 1));
    words second_bit = first_bit << (words)((parts->anchor & 7) * index_bits);
    ints in_upper = parts->anchor < 8;
    ints turned[2] = {(packed[0] & first_bit) != 0,
                      (pick(in_upper, (ints)packed[0], (ints)packed[1]) & (ints)second_bit) != 0};
    UNROLLED_FOR (int h = 0; h < 2; h++) {
        packed[h] ^=
            (words)pick((ints)pack_indices(&second, index_bits, h), turned[1], turned[0]) & ((1U << half_bits) - 1);
        swap_ends(&lines[h].points, 3, turned[h]);
    }
    words upper = drop_bit(packed[0], second_bit & (words)in_upper) | (packed[1] & (words)in_upper & 1)
                                                                          << (half_bits - 1);
    halves[0] = (ints)drop_bit(upper, first_bit);
    halves[1] = pick(in_upper, (ints)(packed[1] >> 1), (ints)drop_bit(packed[1], second_bit));
}

INLINE code write_subsets(const split *parts, coded_line lines[2], int mode)
{
    const int index_bits = mode == 1 ? SUBSET_INDEX_BITS : 2;
    const int end_bits = mode == 1 ? 6 : 7;
    ints halves[2];
    anchor_both(parts, lines, index_bits, halves);

    code bits = {0};
    int position = 0;
    put_bits(&bits, &position, mode + 1, all_ints(1 << mode));
    put_bits(&bits, &position, 6, parts->number);
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        UNROLLED_FOR (int e = 0; e < 4; e++)
            put_bits(&bits, &position, end_bits, lines[e / 2].points.end[e % 2][c] >> (8 - end_bits));
    }
    // In mode 1 the two ends of a line share their lowest bit.
    UNROLLED_FOR (int e = 0; e < 4; e++) {
        if (mode == 3 || e % 2 == 0)
            put_bits(&bits, &position, 1, lines[e / 2].points.end[e % 2][0] >> (7 - end_bits) & 1);
    }
    UNROLLED_FOR (int h = 0; h < 2; h++)
        put_bits(&bits, &position, 8 * index_bits - 1, halves[h]);
    return bits;
}

INLINE code write_mode1(const plane *texels, const split *parts)
{
    segment fits[2];
    coded_line lines[2];
    UNROLLED_FOR (int s = 0; s < 2; s++)
        fits[s] = fit_along(texels, 3, &parts->member[s], &parts->sums[s], &parts->axis[s], SUBSET_INDEX_BITS);
    UNROLLED_FOR (int s = 0; s < 2; s++)
        quantize_sharing_parity(&fits[s], 0, 2, 3, 7, &lines[s].points);
    UNROLLED_FOR (int s = 0; s < 2; s++)
        lines[s].indices = choose_indices(texels, 3, &lines[s].points, SUBSET_INDEX_BITS);
    return write_subsets(parts, lines, 1);
}

#endif
