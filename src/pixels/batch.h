// A batch is one block for each lane: how its texels come in, and how its bits go out.
#ifndef TXFI_BATCH_H
#define TXFI_BATCH_H

#include "pixels/lanes.h"

#include <texflow/format.h>

#define PAIRS 8
#define ALPHA 3

// A number for each texel. Pair 2y holds columns 0 and 2 of row y, and pair 2y + 1 holds columns 1 and 3.
typedef struct plane {
    pairs pair[PAIRS];
} plane;

typedef struct batch {
    const uint8_t *texels[LANES];
    uint8_t *out[LANES];
} batch;

// A place in a picture that is read block by block.
typedef struct cursor {
    const uint8_t *rgba;
    size_t stride;
    size_t row_bytes, row, column; // All in bytes.
    size_t blocks_left;
    uint8_t *out;
} cursor;

// The lanes whose alpha is all 255, and all 0.
typedef struct coverage {
    ints opaque, clear;
} coverage;

// Up to 128 bits for each lane, lowest first.
typedef struct code {
    words word[4];
} code;

INLINE cursor start_cursor(const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    return (cursor){.rgba = rgba,
                    .stride = stride,
                    .row_bytes = (size_t)width * 4,
                    .blocks_left = (size_t)(width / TXF_BLOCK_SIZE) * (height / TXF_BLOCK_SIZE),
                    .out = out};
}

// Spare lanes do the last block again, so that nothing else needs to know about them.
INLINE void fill_spare_lanes(batch *blocks, uint32_t count)
{
    for (uint32_t lane = count; lane < LANES; lane++) {
        blocks->texels[lane] = blocks->texels[count - 1];
        blocks->out[lane] = blocks->out[count - 1];
    }
}

// Each row of a tile is a short run in a different place, which the processor does not foresee.
INLINE void prefetch_below(const batch *blocks, size_t stride)
{
    UNROLLED_FOR (size_t y = 0; y < TXF_BLOCK_SIZE; y++) {
        UNROLLED_FOR (int lane = 0; lane < LANES; lane += 4)
            __builtin_prefetch(blocks->texels[lane] + (TXF_BLOCK_SIZE + y) * stride, 0, 2);
    }
}

// Takes the next blocks, across the ends of rows. At least one must be left. Returns how many.
INLINE uint32_t next_batch(cursor *at, size_t block_bytes, batch *blocks)
{
    const size_t step = (size_t)TXF_BLOCK_SIZE * 4;
    uint32_t count = at->blocks_left < LANES ? (uint32_t)at->blocks_left : LANES;
    at->blocks_left -= count;
    if (at->row_bytes - at->column >= LANES * step) {
        UNROLLED_FOR (size_t lane = 0; lane < LANES; lane++) {
            blocks->texels[lane] = at->rgba + at->row + at->column + lane * step;
            blocks->out[lane] = at->out + lane * block_bytes;
        }
        at->column += LANES * step;
    } else {
        size_t lane = 0;
        do {
            if (at->column == at->row_bytes) {
                at->column = 0;
                at->row += TXF_BLOCK_SIZE * at->stride;
            }
            blocks->texels[lane] = at->rgba + at->row + at->column;
            blocks->out[lane] = at->out + lane * block_bytes;
            at->column += step;
        } while (++lane < count);
        fill_spare_lanes(blocks, count);
    }
    at->out += count * block_bytes;
    if (at->blocks_left * step >= at->row_bytes)
        prefetch_below(blocks, at->stride);
    return count;
}

// Reads the first `channels` channels.
INLINE coverage load_batch(const batch *blocks, size_t stride, int channels, plane *texels)
{
    words in_all = ~(words){0};
    words in_any = {0};
    UNROLLED_FOR (size_t y = 0; y < TXF_BLOCK_SIZE; y++) {
        words row[4];
        UNROLLED_FOR (int i = 0; i < 4; i++)
            row[i] = group_channels(load_quarters(blocks->texels + i, y * stride));
        transpose(row);
        in_all &= row[ALPHA];
        in_any |= row[ALPHA];
        UNROLLED_FOR (int c = 0; c < channels; c++) {
            texels[c].pair[2 * y] = (pairs)row[c] & 0xff;
            texels[c].pair[2 * y + 1] = (pairs)((unsigned_pairs)row[c] >> 8);
        }
    }
    return (coverage){.opaque = in_all == UINT32_MAX, .clear = in_any == 0};
}

INLINE void store_batch(const batch *blocks, code bits, size_t block_bytes)
{
    transpose(bits.word);
    UNROLLED_FOR (size_t lane = 0; lane < LANES; lane++)
        memcpy(blocks->out[lane], (const uint8_t *)&bits.word[lane % 4] + lane / 4 * 16, block_bytes);
}

// Leaves the blocks of some lanes as they are: one bit for each.
INLINE void store_some(const batch *blocks, code bits, size_t block_bytes, uint32_t left_out)
{
    uint8_t discarded[16];
    batch kept = *blocks;
    for (; left_out != 0; left_out &= left_out - 1)
        kept.out[__builtin_ctz(left_out)] = discarded;
    store_batch(&kept, bits, block_bytes);
}

// `value` has no more than `count` bits.
INLINE void put_bits(code *bits, int *position, int count, ints value)
{
    int word = *position / 32;
    int shift = *position % 32;
    bits->word[word] |= (words)value << shift;
    if (shift + count > 32)
        bits->word[word + 1] |= (words)value >> (32 - shift);
    *position += count;
}

// The eight indices of the upper (0) or lower (1) half of each block, in reading order.
INLINE words pack_indices(const plane *indices, int index_bits, int half)
{
    const pairs places = (pairs)all_ints(1 | 1 << (16 + 2 * index_bits));
    const pairs *pair = &indices->pair[4 * half];
    words first = (words)dot(pair[0] | pair[1] << index_bits, places);
    words second = (words)dot(pair[2] | pair[3] << index_bits, places);
    return first | second << 4 * index_bits;
}

INLINE code pick_code(ints mask, code yes, code no)
{
    UNROLLED_FOR (int i = 0; i < 4; i++)
        no.word[i] = (words)pick(mask, (ints)yes.word[i], (ints)no.word[i]);
    return no;
}

#endif
