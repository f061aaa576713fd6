// BC7. Opaque blocks are first written in mode 6. Blocks that need more wait until there are enough of one kind to
// fill the lanes, so easy pictures never pay for hard ones.
#include "pixels/bc7_modes.h"
#include "pixels/bc7_subsets.h"
#include "pixels/encode.h"

#define BLOCK_BYTES 16
// Each stage is a long chain of dependent operations. Doing it for several batches in turn lets the chains overlap.
#define JOBS 4
// The mean squared distance of texels from their line, above which two lines are tried. It trades speed for quality.
#define MOST_STRAY 16.0F

typedef void batch_encoder(const batch *blocks, size_t stride);

typedef struct queue {
    batch blocks;
    uint32_t count;
} queue;

// A batch on its way through mode 6.
typedef struct job {
    plane texels[3];
    coverage alpha;
    moments sums;
    direction axis;
    segment fit;
    coded_line line;
    batch blocks;
    uint32_t used; // One bit for each lane that is not spare.
} job;

// Replaces the code of the `flat` lanes, whose texels are all alike.
INLINE code keep_flat_exact(code bits, const plane *texels, ints alpha, ints flat)
{
    if (lane_bits(flat) == 0)
        return bits;
    ints colour[4] = {[ALPHA] = alpha};
    UNROLLED_FOR (int c = 0; c < 3; c++)
        colour[c] = high_half(texels[c].pair[0]);
    return pick_code(flat, write_flat(colour), bits);
}

// Writes whichever of modes 4, 5 and 6 has the least error.
static void encode_with_alpha(const batch *blocks, size_t stride)
{
    plane texels[4];
    load_batch(blocks, stride, 4, texels);
    moments sums;
    measure(texels, 4, NULL, &sums);
    direction axis = principal_axis(&sums, 3);
    candidate best = try_modes_4_and_5(texels, &sums, &axis, all_ints(0));
    keep_better(&best, try_translucent_mode6(texels, &sums));
    ints flat = axis.spread + covariance_of(&sums, ALPHA, ALPHA) == 0;
    store_batch(blocks, keep_flat_exact(best.bits, texels, high_half(texels[ALPHA].pair[0]), flat), BLOCK_BYTES);
}

// Writes mode 1 over mode 6 where it promises less error.
static void encode_two_lines(const batch *blocks, size_t stride)
{
    plane texels[3];
    load_batch(blocks, stride, 3, texels);
    moments sums;
    measure(texels, 3, NULL, &sums);
    direction axis = principal_axis(&sums, 3);
    split parts;
    choose_split(texels, &sums, &axis, &parts);
    const float coarser_ends = 16;
    uint32_t worse = lane_bits(parts.expected_error + coarser_ends > expected_error(&axis, sums.count, 4));
    store_some(blocks, write_mode1(texels, &parts), BLOCK_BYTES, worse);
}

INLINE void enqueue(queue *waiting, const batch *blocks, uint32_t lanes, size_t stride, batch_encoder *encode)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        waiting->blocks.texels[waiting->count] = blocks->texels[lane];
        waiting->blocks.out[waiting->count] = blocks->out[lane];
        if (++waiting->count == LANES) {
            encode(&waiting->blocks, stride);
            waiting->count = 0;
        }
    }
}

INLINE void drain(queue *waiting, size_t stride, batch_encoder *encode)
{
    if (waiting->count == 0)
        return;
    fill_spare_lanes(&waiting->blocks, waiting->count);
    encode(&waiting->blocks, stride);
}

// Opaque mode 6 stops one short of black.
INLINE ints reaches_black(const segment *fit)
{
    reals brightest[2];
    UNROLLED_FOR (int e = 0; e < 2; e++)
        brightest[e] = max_reals(max_reals(fit->end[e][0], fit->end[e][1]), fit->end[e][2]);
    return min_reals(brightest[0], brightest[1]) < 0.5F;
}

INLINE void finish_job(job *work, size_t stride, queue *two_lines, queue *with_alpha)
{
    const coverage *alpha = &work->alpha;
    ints flat = (work->axis.spread == 0) & (alpha->opaque | alpha->clear);
    code bits = keep_flat_exact(write_mode6(&work->line), work->texels, alpha->opaque & 255, flat);
    store_batch(&work->blocks, bits, BLOCK_BYTES);

    ints strays = alpha->opaque & (work->axis.stray > MOST_STRAY * 16 * 16);
    ints unfit = (~alpha->opaque | reaches_black(&work->fit)) & ~(flat | strays);
    enqueue(two_lines, &work->blocks, work->used & lane_bits(strays), stride, encode_two_lines);
    enqueue(with_alpha, &work->blocks, work->used & lane_bits(unfit), stride, encode_with_alpha);
}

static void encode_bc7(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    queue two_lines;
    queue with_alpha;
    two_lines.count = with_alpha.count = 0;
    for (cursor at = start_cursor(rgba, stride, width, height, out); at.blocks_left > 0;) {
        job jobs[JOBS];
        job *end = jobs;
        while (end < jobs + JOBS && at.blocks_left > 0) {
            end->used = (1U << next_batch(&at, BLOCK_BYTES, &end->blocks)) - 1;
            end->alpha = load_batch(&end->blocks, stride, 3, end->texels);
            if (lane_bits(end->alpha.opaque | end->alpha.clear) == 0) {
                enqueue(&with_alpha, &end->blocks, end->used, stride, encode_with_alpha);
                continue;
            }
            measure(end->texels, 3, NULL, &end->sums);
            end++;
        }
        for (job *each = jobs; each < end; each++)
            each->axis = principal_axis(&each->sums, 3);
        for (job *each = jobs; each < end; each++)
            each->fit = fit_along(each->texels, 3, NULL, &each->sums, &each->axis, 4);
        for (job *each = jobs; each < end; each++)
            fit_opaque_mode6(each->texels, &each->fit, &each->line);
        for (job *each = jobs; each < end; each++)
            finish_job(each, stride, &two_lines, &with_alpha);
    }
    drain(&two_lines, stride, encode_two_lines);
    drain(&with_alpha, stride, encode_with_alpha);
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc7) = {encode_bc7};
