// The BC7 modes that have one subset: 4, 5 and 6. The layouts are those of the Khronos Data Format Specification,
// "BPTC compressed texture image formats".
#ifndef TXFI_BC7_MODES_H
#define TXFI_BC7_MODES_H

#include "pixels/line.h"

// A way to write each lane's block, and its squared error.
typedef struct candidate {
    code bits;
    ints error;
} candidate;

// Some of a block's channels, on a line of their own.
typedef struct coded_line {
    end_points points;
    plane indices;
} coded_line;

INLINE void keep_better(candidate *best, candidate other)
{
    ints better = other.error < best->error;
    best->bits = pick_code(better, other.bits, best->bits);
    best->error = pick(better, other.error, best->error);
}

// A decoder makes a byte of a shorter number by repeating its top bits.
INLINE ints widen(ints value, int bits)
{
    return value << (8 - bits) | value >> (2 * bits - 8);
}

INLINE ints quantize(reals value, int bits)
{
    return widen(rounded(clamp_reals(value, 0, 255) * ((float)((1 << bits) - 1) / 255)), bits);
}

// The same, among the numbers whose lowest bit is `parity`. `bits` includes that one.
INLINE ints quantize_with_parity(reals value, int bits, ints parity)
{
    const float top = (float)((1 << bits) - 1);
    reals upper = clamp_reals(value * (top / 510) - to_reals(parity) * 0.5F, 0, (top - 1) / 2);
    return widen(rounded(upper) << 1 | parity, bits);
}

// Each index as the 64ths of the way from the first end to the second.
INLINE plane weights_of(const plane *indices, int index_bits)
{
    const int top = (1 << index_bits) - 1;
    plane weights;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        weights.pair[i] = (indices->pair[i] * all_pairs((64 * 256 + top / 2) / top) + 128) >> 8;
    return weights;
}

// What one channel decodes to, less what it should be.
INLINE plane misses_of(const plane *values, const end_points *points, int channel, const plane *weights)
{
    pairs start = paired(points->end[0][channel] * 64 + 32);
    pairs length = paired(points->end[1][channel] - points->end[0][channel]);
    plane misses;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        misses.pair[i] = ((start + length * weights->pair[i]) >> 6) - values->pair[i];
    return misses;
}

INLINE ints error_of(const plane *texels, int channels, const plane *member, const coded_line *line, int index_bits)
{
    plane weights = weights_of(&line->indices, index_bits);
    ints error = {0};
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        plane misses = misses_of(&texels[c], &line->points, c, &weights);
        misses = members_only(&misses, member);
        error += sum_of_products(&misses, &misses);
    }
    return error;
}

INLINE void swap_ends(end_points *points, int channels, ints mask)
{
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        ints difference = (points->end[0][c] ^ points->end[1][c]) & mask;
        points->end[0][c] ^= difference;
        points->end[1][c] ^= difference;
    }
}

// The top bit of the first texel's index is not stored, so a line is turned round where that bit is set.
// Returns the indices of both halves of the block, without that bit.
INLINE void anchor(coded_line *line, int channels, int index_bits, ints halves[2])
{
    words upper = pack_indices(&line->indices, index_bits, 0);
    words lower = pack_indices(&line->indices, index_bits, 1);
    ints turned = (ints)(upper << (32 - index_bits)) >> 31;
    words flip = (words)turned >> (32 - 8 * index_bits);
    swap_ends(&line->points, channels, turned);
    upper ^= flip;
    halves[0] = (ints)((upper & ((1U << index_bits) - 1)) | upper >> index_bits << (index_bits - 1));
    halves[1] = (ints)(lower ^ flip);
}

INLINE void put_ends(code *bits, int *position, const end_points *points, int channels, int end_bits)
{
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        put_bits(bits, position, end_bits, points->end[0][c] >> (8 - end_bits));
        put_bits(bits, position, end_bits, points->end[1][c] >> (8 - end_bits));
    }
}

INLINE void put_indices(code *bits, int *position, const ints halves[2], int index_bits)
{
    put_bits(bits, position, 8 * index_bits - 1, halves[0]);
    put_bits(bits, position, 8 * index_bits, halves[1]);
}

// Mode 6: sixteen steps for all four channels. The channels of an end share their lowest bit.
INLINE code write_mode6(coded_line *line)
{
    ints halves[2];
    anchor(line, 4, 4, halves);
    code bits = {0};
    int position = 0;
    put_bits(&bits, &position, 7, all_ints(1 << 6));
    put_ends(&bits, &position, &line->points, 4, 7);
    put_bits(&bits, &position, 1, line->points.end[0][ALPHA] & 1);
    put_bits(&bits, &position, 1, line->points.end[1][ALPHA] & 1);
    put_indices(&bits, &position, halves, 4);
    return bits;
}

// Alpha must be 255, so every end is odd. Steps are plentiful and can reach the even values, so the ends lean
// outwards, and the second makes up for part of the rounding of the first.
INLINE void fit_opaque_mode6(const plane *texels, const segment *fit, coded_line *line)
{
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        reals lean = with_sign_of(0.2F, fit->end[1][c] - fit->end[0][c]);
        reals first = fit->end[0][c] - lean;
        line->points.end[0][c] = truncated(clamp_reals(first, 0, 255)) | 1;
        reals second = fit->end[1][c] + lean + (first - to_reals(line->points.end[0][c])) * 0.5F;
        line->points.end[1][c] = truncated(clamp_reals(second, 0, 255)) | 1;
    }
    line->points.end[0][ALPHA] = line->points.end[1][ALPHA] = all_ints(255);
    line->indices = choose_indices(texels, 3, &line->points, 4);
}

// Quantizes `count` ends from `first` on, with whichever shared lowest bit brings them closer.
INLINE void quantize_sharing_parity(const segment *fit, int first, int count, int channels, int bits,
                                    end_points *points)
{
    end_points choice[2];
    reals error[2] = {0};
    UNROLLED_FOR (int parity = 0; parity < 2; parity++) {
        UNROLLED_FOR (int e = first; e < first + count; e++) {
            UNROLLED_FOR (int c = 0; c < channels; c++) {
                choice[parity].end[e][c] = quantize_with_parity(fit->end[e][c], bits, all_ints(parity));
                reals miss = to_reals(choice[parity].end[e][c]) - fit->end[e][c];
                // Clear and opaque must stay within reach.
                ints extreme = magnitude(fit->end[e][c] - 127.5F) > 127;
                error[parity] +=
                    miss * miss * (c == ALPHA ? pick_reals(extreme, all_reals(64), all_reals(1)) : all_reals(1));
            }
        }
    }
    UNROLLED_FOR (int e = first; e < first + count; e++) {
        UNROLLED_FOR (int c = 0; c < channels; c++)
            points->end[e][c] = pick(error[1] < error[0], choice[1].end[e][c], choice[0].end[e][c]);
    }
}

// For alpha that follows colour. It is ruled out where a clear or opaque texel would not stay so.
INLINE candidate try_translucent_mode6(const plane *texels, const moments *sums)
{
    direction axis = principal_axis(sums, 4);
    segment fit = fit_along(texels, 4, NULL, sums, &axis, 4);
    coded_line line;
    quantize_sharing_parity(&fit, 0, 1, 4, 8, &line.points);
    quantize_sharing_parity(&fit, 1, 1, 4, 8, &line.points);
    line.indices = choose_indices(texels, 4, &line.points, 4);

    plane weights = weights_of(&line.indices, 4);
    plane misses = misses_of(&texels[ALPHA], &line.points, ALPHA, &weights);
    pairs spoilt = {0};
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        spoilt |= misses.pair[i] & (((texels[ALPHA].pair[i] + 1) & 0xfe) == 0);
    ints error = pick((ints)spoilt == 0, error_of(texels, 4, NULL, &line, 4), all_ints(INT32_MAX));
    return (candidate){write_mode6(&line), error};
}

INLINE ints code_line(const plane *texels, int channels, const segment *fit, int end_bits, int index_bits,
                      coded_line *line)
{
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        line->points.end[0][c] = quantize(fit->end[0][c], end_bits);
        line->points.end[1][c] = quantize(fit->end[1][c], end_bits);
    }
    line->indices = choose_indices(texels, channels, &line->points, index_bits);
    return error_of(texels, channels, NULL, line, index_bits);
}

// Modes 4 and 5 give alpha a line of its own. Mode 5 has four steps on both lines; mode 4 has eight on one, and
// coarser ends. `rotation` is the channel that has changed places with alpha, counting from 1.
INLINE code write_two_lines(coded_line *colour, int colour_index_bits, coded_line *alpha, int alpha_index_bits,
                            ints rotation)
{
    const int mode = colour_index_bits == alpha_index_bits ? 5 : 4;
    const int end_bits = mode == 5 ? 7 : 5;
    ints colour_halves[2];
    ints alpha_halves[2];
    anchor(colour, 3, colour_index_bits, colour_halves);
    anchor(alpha, 1, alpha_index_bits, alpha_halves);

    const bool colour_last = colour_index_bits > alpha_index_bits;
    code bits = {0};
    int position = 0;
    put_bits(&bits, &position, mode + 1, all_ints(1 << mode));
    put_bits(&bits, &position, 2, rotation);
    if (mode == 4)
        put_bits(&bits, &position, 1, all_ints(colour_last));
    put_ends(&bits, &position, &colour->points, 3, end_bits);
    put_ends(&bits, &position, &alpha->points, 1, end_bits + 1);
    put_indices(&bits, &position, colour_last ? alpha_halves : colour_halves, 2);
    put_indices(&bits, &position, colour_last ? colour_halves : alpha_halves, mode == 5 ? 2 : 3);
    return bits;
}

INLINE candidate try_two_lines(const plane *texels, const segment *colour_fit, int colour_index_bits,
                               const segment *alpha_fit, int alpha_index_bits, ints rotation)
{
    const int end_bits = colour_index_bits == alpha_index_bits ? 7 : 5;
    coded_line colour;
    coded_line alpha;
    ints error = code_line(texels, 3, colour_fit, end_bits, colour_index_bits, &colour) +
                 code_line(&texels[ALPHA], 1, alpha_fit, end_bits + 1, alpha_index_bits, &alpha);
    return (candidate){write_two_lines(&colour, colour_index_bits, &alpha, alpha_index_bits, rotation), error};
}

// The best of modes 4 and 5. `sums` has at least the first three channels.
INLINE candidate try_modes_4_and_5(const plane *texels, const moments *sums, const direction *axis, ints rotation)
{
    segment colour4 = fit_along(texels, 3, NULL, sums, axis, 2);
    segment colour8 = fit_along(texels, 3, NULL, sums, axis, 3);
    segment alpha4 = fit_channel(&texels[ALPHA], 2);
    segment alpha8 = fit_channel(&texels[ALPHA], 3);
    candidate best = try_two_lines(texels, &colour4, 2, &alpha4, 2, rotation);
    keep_better(&best, try_two_lines(texels, &colour8, 3, &alpha4, 2, rotation));
    keep_better(&best, try_two_lines(texels, &colour4, 2, &alpha8, 3, rotation));
    return best;
}

// Mode 5 holds any one colour exactly: a byte that is not an end is the second step between its two neighbours.
INLINE code write_flat(const ints colour[4])
{
    code bits = {0};
    int position = 0;
    put_bits(&bits, &position, 8, all_ints(1 << 5));
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        put_bits(&bits, &position, 7, colour[c] >> 1);
        put_bits(&bits, &position, 7, (colour[c] + ((colour[c] > 127) | 1)) >> 1);
    }
    put_bits(&bits, &position, 16, colour[ALPHA] << 8 | colour[ALPHA]);
    put_bits(&bits, &position, 31, all_ints(0x2aaaaaab));
    return bits;
}

#endif
