// BC7 for baking. It goes over what the fast encoder wrote, and writes each opaque block again in whichever of modes
// 1, 3, 4, 5 and 6 has the least error.
#include "pixels/bc7_subsets.h"
#include "pixels/careful.h"

#define BLOCK_BYTES 16

// Moves each index to a neighbour that decodes closer: steps are not quite even, and each channel is rounded.
// Returns the error.
static ints polish(const plane *texels, const plane *member, int index_bits, coded_line *line)
{
    const pairs top = all_pairs((1 << index_bits) - 1);
    const plane first = line->indices;
    plane least;
    UNROLLED_FOR (int i = 0; i < PAIRS; i++)
        least.pair[i] = all_pairs(INT16_MAX);
    for (int move = 0; move < 3; move++) {
        plane indices;
        plane error = {0};
        UNROLLED_FOR (int i = 0; i < PAIRS; i++)
            indices.pair[i] = min_pairs(max_pairs(first.pair[i] + all_pairs(move == 2 ? -1 : move), all_pairs(0)), top);
        plane weights = weights_of(&indices, index_bits);
        UNROLLED_FOR (int c = 0; c < 3; c++) {
            plane misses = misses_of(&texels[c], &line->points, c, &weights);
            UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
                // Three squares of up to 104 fit in 15 bits.
                pairs miss = min_pairs(max_pairs(misses.pair[i], -misses.pair[i]), all_pairs(104));
                error.pair[i] += miss * miss;
            }
        }
        UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
            line->indices.pair[i] = pick_pairs(error.pair[i] < least.pair[i], indices.pair[i], line->indices.pair[i]);
            least.pair[i] = min_pairs(error.pair[i], least.pair[i]);
        }
    }
    return error_of(texels, 3, member, line, index_bits);
}

INLINE ints code_in_mode(const plane *texels, const plane *member, const segment *fit, int mode, coded_line *line)
{
    const int index_bits = mode == 6 ? 4 : mode == 1 ? 3 : 2;
    if (mode == 6) {
        fit_opaque_mode6(texels, fit, line);
    } else {
        for (int e = 0; e < (mode == 1 ? 1 : 2); e++)
            quantize_sharing_parity(fit, e, mode == 1 ? 2 : 1, 3, mode == 1 ? 7 : 8, &line->points);
        line->indices = choose_indices(texels, 3, &line->points, index_bits);
    }
    return polish(texels, member, index_bits, line);
}

// Fits a line, then fits it again to the steps that its texels took, and keeps the better. Returns its error.
INLINE ints settle(const plane *texels, const plane *member, const moments *sums, const direction *axis, int mode,
                   coded_line *best)
{
    const int index_bits = mode == 6 ? 4 : mode == 1 ? 3 : 2;
    segment fit = fit_along(texels, 3, member, sums, axis, index_bits);
    ints least = all_ints(INT32_MAX);
    *best = (coded_line){.points.end = {{[ALPHA] = all_ints(255)}, {[ALPHA] = all_ints(255)}}};
    for (int round = 0; round < 2; round++) {
        coded_line line;
        if (round > 0) {
            plane weights = weights_of(&best->indices, index_bits);
            fit = fit_segment(texels, 3, member, sums, &weights, 64);
        }
        ints error = code_in_mode(texels, member, &fit, mode, &line);
        ints better = error < least;
        least = pick(better, error, least);
        UNROLLED_FOR (int i = 0; i < 6; i++)
            best->points.end[i / 3][i % 3] =
                pick(better, line.points.end[i / 3][i % 3], best->points.end[i / 3][i % 3]);
        UNROLLED_FOR (int i = 0; i < PAIRS; i++)
            best->indices.pair[i] = pick_pairs((pairs)better, line.indices.pair[i], best->indices.pair[i]);
    }
    return least;
}

INLINE candidate try_subsets(const plane *texels, const split *parts, int mode)
{
    coded_line lines[2];
    ints error = {0};
    for (int s = 0; s < 2; s++)
        error += settle(texels, &parts->member[s], &parts->sums[s], &parts->axis[s], mode, &lines[s]);
    return (candidate){write_subsets(parts, lines, mode), error};
}

// Gives a line of its own to the channel without which the others lie closest to one line.
static candidate try_rotation(const plane *texels, const moments *sums)
{
    ints rotation = {0};
    reals least = all_reals(INFINITY);
    UNROLLED_FOR (int apart = 0; apart < 3; apart++) {
        const int low = apart == 0 ? 1 : 0;
        const int high = apart == 2 ? 1 : 2;
        moments rest = {.count = sums->count,
                        .sum = {sums->sum[low], sums->sum[high]},
                        .product = {{sums->product[low][low]}, {sums->product[high][low], sums->product[high][high]}}};
        reals stray = principal_axis(&rest, 2).stray;
        rotation = pick(stray < least, all_ints(apart + 1), rotation);
        least = min_reals(stray, least);
    }
    plane turned[4] = {0};
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        pairs chosen = (pairs)(rotation == c + 1);
        UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
            turned[c].pair[i] = pick_pairs(chosen, all_pairs(255), texels[c].pair[i]);
            turned[ALPHA].pair[i] |= chosen & texels[c].pair[i];
        }
    }
    moments turned_sums;
    measure(turned, 3, NULL, &turned_sums);
    direction axis = principal_axis(&turned_sums, 3);
    return try_modes_4_and_5(turned, &turned_sums, &axis, rotation);
}

static void improve_batch(batch *blocks, size_t stride)
{
    plane texels[3];
    coverage alpha = load_batch(blocks, stride, 3, texels);
    moments sums;
    measure(texels, 3, NULL, &sums);
    direction axis = principal_axis(&sums, 3);
    ints wanted = alpha.opaque & (axis.spread > 0);
    if (lane_bits(wanted) == 0)
        return;

    coded_line line;
    candidate best = {.error = settle(texels, NULL, &sums, &axis, 6, &line)};
    best.bits = write_mode6(&line);
    split parts;
    choose_split(texels, &sums, &axis, &parts);
    keep_better(&best, try_subsets(texels, &parts, 1));
    keep_better(&best, try_subsets(texels, &parts, 3));
    keep_better(&best, try_rotation(texels, &sums));
    store_some(blocks, best.bits, BLOCK_BYTES, lane_bits(~wanted));
}

static void improve(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    for (cursor at = start_cursor(rgba, stride, width, height, out); at.blocks_left > 0;) {
        batch blocks;
        next_batch(&at, BLOCK_BYTES, &blocks);
        improve_batch(&blocks, stride);
    }
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc7_careful) = {improve};
