// What all block formats have in common: texels become evenly spaced steps along a line between two end points.
//
// `texels` is an array of `channels` planes. `member` marks the texels that take part with -1; NULL means all.
#ifndef TXFI_LINE_H
#define TXFI_LINE_H

#include "pixels/batch.h"

// The sum of an axis's magnitudes, before rounding: the most that keeps a texel's position along it in 16 bits.
#define AXIS_LENGTH 126.0F

// Sums over a set of texels. They are whole numbers below 2^24, so they are exact.
typedef struct moments {
    reals count;
    reals sum[4];
    reals product[4][4]; // Only where the second subscript is at most the first.
} moments;

typedef struct direction {
    reals along[4];
    reals spread; // The squared distance of the texels from their mean, times their count.
    reals stray;  // The part of `spread` that is not along the line.
} direction;

typedef struct segment {
    reals end[2][4];
} segment;

// End points as the decoder sees them, from 0 to 255.
typedef struct end_points {
    ints end[2][4];
} end_points;

typedef struct extent {
    ints least, most;
} extent;

INLINE ints sum_of(const plane *values)
{
    pairs sum = values->pair[0];
    UNROLLED_FOR (int i = 1; i < PAIRS; i++)
        sum += values->pair[i];
    return dot(sum, all_pairs(1));
}

INLINE ints sum_of_products(const plane *a, const plane *b)
{
    ints sum = {0};
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        sum += dot(a->pair[i], b->pair[i]);
    return sum;
}

INLINE plane members_only(const plane *values, const plane *member)
{
    plane kept;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        kept.pair[i] = member ? values->pair[i] & member->pair[i] : values->pair[i];
    return kept;
}

INLINE extent extent_of(const plane *values, const plane *member)
{
    pairs least = all_pairs(INT16_MAX);
    pairs most = all_pairs(INT16_MIN);
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        pairs value = values->pair[i];
        least = min_pairs(least, member ? max_pairs(value, member->pair[i] ^ INT16_MAX) : value);
        most = max_pairs(most, member ? min_pairs(value, member->pair[i] ^ INT16_MIN) : value);
    }
    return (extent){high_half(min_pairs(least, swap_halves(least))), high_half(max_pairs(most, swap_halves(most)))};
}

INLINE void measure(const plane *texels, int channels, const plane *member, moments *sums)
{
    sums->count = member ? to_reals(-sum_of(member)) : all_reals(16);
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        plane kept = members_only(&texels[c], member);
        sums->sum[c] = to_reals(sum_of(&kept));
        UNROLLED_FOR (int d = 0; d <= c; d++)
            sums->product[c][d] = to_reals(sum_of_products(&kept, &texels[d]));
    }
}

// Times the square of the count. `d` is at most `c`.
INLINE reals covariance_of(const moments *sums, int c, int d)
{
    return sums->count * sums->product[c][d] - sums->sum[c] * sums->sum[d];
}

INLINE void widest_row(reals covariance[4][4], int channels, reals *row)
{
    reals widest = covariance[0][0];
    UNROLLED_FOR (int d = 0; d < channels; d++)
        row[d] = covariance[0][d];
    UNROLLED_FOR (int c = 1; c < channels; c++) {
        ints wider = covariance[c][c] > widest;
        widest = max_reals(widest, covariance[c][c]);
        UNROLLED_FOR (int d = 0; d < channels; d++)
            row[d] = pick_reals(wider, covariance[c][d], row[d]);
    }
}

// The principal axis. Power iteration starts from the channel that varies most, because any fixed start, such as
// grey, is at right angles to some edges.
INLINE direction principal_axis(const moments *sums, int channels)
{
    reals covariance[4][4];
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        UNROLLED_FOR (int d = 0; d <= c; d++)
            covariance[c][d] = covariance[d][c] = covariance_of(sums, c, d);
    }
    reals start[4];
    widest_row(covariance, channels, start);
    direction axis = {.spread = covariance[0][0]};
    UNROLLED_FOR (int c = 1; c < channels; c++)
        axis.spread += covariance[c][c];
    reals stretched = all_reals(0);
    reals length = all_reals(0);
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        axis.along[c] = covariance[c][0] * start[0];
        UNROLLED_FOR (int d = 1; d < channels; d++)
            axis.along[c] += covariance[c][d] * start[d];
        stretched += axis.along[c] * start[c];
        length += start[c] * start[c];
    }
    axis.stray = axis.spread - stretched / max_reals(length, all_reals(1));
    return axis;
}

// The squared error of a fit, before its ends are rounded: all that is off the line, and a share of what is on it.
INLINE reals expected_error(const direction *axis, reals count, int index_bits)
{
    return (axis->stray + axis->spread * (0.5F / (float)(1 << 2 * index_bits))) / count;
}

// The positions of texels along a direction, which comes back in `axis` as the whole numbers that were used.
INLINE plane project(const plane *texels, int channels, const reals *along, pairs *axis)
{
    reals length = magnitude(along[0]);
    UNROLLED_FOR (int c = 1; c < channels; c++)
        length += magnitude(along[c]);
    reals scale = AXIS_LENGTH / max_reals(length, all_reals(1));
    UNROLLED_FOR (int c = 0; c < channels; c++)
        axis[c] = paired(rounded(along[c] * scale));
    plane positions;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        positions.pair[i] = texels[0].pair[i] * axis[0];
        UNROLLED_FOR (int c = 1; c < channels; c++)
            positions.pair[i] += texels[c].pair[i] * axis[c];
    }
    return positions;
}

// The nearest of the steps that run from `first` to `last`.
INLINE plane nearest_steps(const plane *positions, ints first, ints last, int index_bits)
{
    const int top = (1 << index_bits) - 1;
    const int fraction_bits = 7 - index_bits;
    const float unit = (float)(top << (16 + fraction_bits));
    reals span = max_reals(to_reals(last - first), all_reals(unit / 65535));
    pairs scale = paired(rounded(unit / span));
    // Half a step is added after the clamp, where the sum is unsigned and has room for it.
    pairs half_step = paired(rounded(span * (0.5F / (float)top)));
    pairs origin = paired(first);
    plane steps;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        unsigned_pairs distance = (unsigned_pairs)max_pairs(positions->pair[i] - origin, all_pairs(0));
        pairs step = high_product((pairs)(distance + (unsigned_pairs)half_step), scale);
        steps.pair[i] = min_pairs((pairs)((unsigned_pairs)step >> fraction_bits), all_pairs(top));
    }
    return steps;
}

// The least-squares segment for texels that have the given places on it, from 0 to `top`.
INLINE segment fit_segment(const plane *texels, int channels, const plane *member, const moments *sums,
                           const plane *places, int top)
{
    plane kept = members_only(places, member);
    reals sum = to_reals(sum_of(&kept));
    reals variance = sums->count * to_reals(sum_of_products(&kept, &kept)) - sum * sum;
    reals per_variance = 1.0F / max_reals(variance, all_reals(1));
    reals share = 1.0F / sums->count;
    segment line = {0};
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        reals slope = (sums->count * to_reals(sum_of_products(&kept, &texels[c])) - sum * sums->sum[c]) * per_variance;
        line.end[0][c] = (sums->sum[c] - slope * sum) * share;
        line.end[1][c] = line.end[0][c] + slope * (float)top;
    }
    return line;
}

// Spreads the steps over the texels' extent along `axis`, and fits a segment to the result.
INLINE segment fit_along(const plane *texels, int channels, const plane *member, const moments *sums,
                         const direction *axis, int index_bits)
{
    pairs whole[4];
    plane positions = project(texels, channels, axis->along, whole);
    extent range = extent_of(&positions, member);
    plane steps = nearest_steps(&positions, range.least, range.most, index_bits);
    return fit_segment(texels, channels, member, sums, &steps, (1 << index_bits) - 1);
}

INLINE plane choose_indices(const plane *texels, int channels, const end_points *points, int index_bits)
{
    reals along[4];
    UNROLLED_FOR (int c = 0; c < channels; c++)
        along[c] = to_reals(points->end[1][c] - points->end[0][c]);
    pairs axis[4];
    plane positions = project(texels, channels, along, axis);
    ints first = {0};
    ints last = {0};
    UNROLLED_FOR (int c = 0; c < channels; c++) {
        first += dot((pairs)points->end[0][c], axis[c]);
        last += dot((pairs)points->end[1][c], axis[c]);
    }
    return nearest_steps(&positions, first, last, index_bits);
}

// The end points of one channel. They reach 0 and 255 if it does: those are clear and opaque, or black and white.
INLINE segment fit_channel(const plane *values, int index_bits)
{
    moments sums;
    measure(values, 1, NULL, &sums);
    extent range = extent_of(values, NULL);
    plane positions;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        positions.pair[i] = values->pair[i] << 7;
    plane steps = nearest_steps(&positions, range.least << 7, range.most << 7, index_bits);
    segment line = fit_segment(values, 1, NULL, &sums, &steps, (1 << index_bits) - 1);
    line.end[0][0] = pick_reals(range.least == 0, all_reals(0), line.end[0][0]);
    line.end[1][0] = pick_reals(range.most == 255, all_reals(255), line.end[1][0]);
    return line;
}

#endif
