// BC7. Every block is first written in mode 6, as if opaque. Those that need more wait until there are enough of one
// kind to fill the lanes, so easy pictures never pay for hard ones.
#include "pixels/bc7_modes.h"
#include "pixels/encode.h"

#define BLOCK_BYTES 16

typedef void batch_encoder(const batch *blocks, size_t stride);

typedef struct queue {
    batch blocks;
    uint32_t count;
} queue;

// Replaces the blocks whose `channels` channels are each one value.
INLINE code keep_flat_exact(code bits, const plane *texels, int channels, ints flat)
{
    if (lane_bits(flat) == 0)
        return bits;
    ints colour[4];
    UNROLLED_FOR (int c = 0; c < 4; c++)
        colour[c] = c < channels ? high_half(texels[c].pair[0]) : all_ints(255);
    return pick_code(flat, write_flat(colour), bits);
}

static void encode_translucent(const batch *blocks, size_t stride)
{
    plane texels[4];
    load_batch(blocks, stride, 4, texels);
    moments sums;
    measure(texels, 4, NULL, &sums);
    direction axis = principal_axis(&sums, 3);
    segment colour4 = fit_along(texels, 3, NULL, &sums, &axis, 2);
    segment colour8 = fit_along(texels, 3, NULL, &sums, &axis, 3);
    segment alpha4 = fit_channel(&texels[ALPHA], 2);
    segment alpha8 = fit_channel(&texels[ALPHA], 3);

    candidate best = try_two_lines(texels, &colour4, 2, &alpha4, 2, all_ints(0));
    keep_better(&best, try_two_lines(texels, &colour8, 3, &alpha4, 2, all_ints(0)));
    keep_better(&best, try_two_lines(texels, &colour4, 2, &alpha8, 3, all_ints(0)));
    keep_better(&best, try_translucent_mode6(texels, &sums));
    extent alpha = extent_of(&texels[ALPHA], NULL);
    ints flat = (axis.spread == 0) & (alpha.least == alpha.most);
    store_batch(blocks, keep_flat_exact(best.bits, texels, 4, flat), BLOCK_BYTES);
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

static void encode_bc7(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    queue translucent;
    translucent.count = 0;
    for (cursor at = start_cursor(rgba, stride, width, height, out); at.blocks_left > 0;) {
        batch blocks;
        plane texels[3];
        uint32_t used = (1U << next_batch(&at, BLOCK_BYTES, &blocks)) - 1;
        uint32_t opaque = lane_bits(load_batch(&blocks, stride, 3, texels));
        if (opaque != 0) {
            moments sums;
            measure(texels, 3, NULL, &sums);
            direction axis = principal_axis(&sums, 3);
            segment fit = fit_along(texels, 3, NULL, &sums, &axis, 4);
            coded_line line;
            fit_opaque_mode6(texels, &fit, &line);
            store_batch(&blocks, keep_flat_exact(write_mode6(&line), texels, 3, axis.spread == 0), BLOCK_BYTES);
        }
        enqueue(&translucent, &blocks, used & ~opaque, stride, encode_translucent);
    }
    drain(&translucent, stride, encode_translucent);
}

const txfi_block_encoder TXFI_KERNEL_NAME(txfi_bc7) = {encode_bc7};
