#include "images/jpeg/reduced_blocks.h"

#include "base/numbers.h"

// For functions that are written for any `side`, and must be compiled for each.
#define SPECIALISED __attribute__((always_inline)) static inline
// Before their loops over `side`. Given a count, Clang would unroll before `side` is known.
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

// cos(i pi / 16) times the square root of 2.
static const float cosines[9] = {1.41421356F, 1.38703985F, 1.30656296F, 1.17587560F, 1.0F,
                                 0.78569496F, 0.54119610F, 0.27589938F, 0.0F};

// Frequency `u` of the 8-point transform, at the centre of sample `x` of `side`.
SPECIALISED float basis(uint32_t side, uint32_t x, uint32_t u)
{
    uint32_t angle = (2 * x + 1) * u * (8 / side) % 32;
    angle = angle > 16 ? 32 - angle : angle;
    return angle > 8 ? -cosines[16 - angle] : cosines[angle];
}

// What is left of frequency `u` when 8 samples are averaged down to `side`, by halving.
static float averaging_gain(uint32_t side, uint32_t u)
{
    float gain = 1;
    for (uint32_t step = 1; step * side < 8; step *= 2)
        gain *= cosines[u * step] / cosines[0];
    return gain;
}

static void prepare(txfi_plane *plane, const uint16_t *quantiser, uint32_t dc_shift)
{
    uint32_t side = plane->side;
    for (size_t i = 0; i < TXFI_COUNT(plane->places); i++)
        plane->places[i] = (uint16_t)(side * side * TXFI_TERM_STRIDE);
    uint32_t term = 0;
    for (uint32_t diagonal = 0; diagonal < 2 * side - 1; diagonal++) {
        for (uint32_t i = diagonal < 8 ? 0 : diagonal - 7; i <= TXFI_MIN(diagonal, 7); i++, term++) {
            uint32_t v = diagonal % 2 ? i : diagonal - i;
            uint32_t u = diagonal - v;
            if (u >= side || v >= side)
                continue;
            plane->last_term = term;
            plane->places[term] = (uint16_t)((v * side + u) * TXFI_TERM_STRIDE);
            plane->weights[v * side + u] =
                (float)quantiser[term] / 8 * averaging_gain(side, u) * averaging_gain(side, v);
        }
    }
    // Missing bits were rounded down, so the middle of their range is the best guess.
    plane->level = 128 + plane->weights[0] * (float)((1U << dc_shift) - 1) / 2;
    plane->weights[0] *= (float)(1U << dc_shift);
}

typedef struct reader {
    const uint8_t *bytes;
    uint64_t position, bits;
    size_t term; // The last one read, in zigzag order.
} reader;

// Two of these need one peek.
static inline uint16_t read_term(reader *from, const txfi_huffman *code)
{
    const txfi_term *entry = &code->terms[from->bits >> (64 - TXFI_TERM_INDEX_BITS)];
    size_t length = entry->bits;
    size_t advance = entry->advance;
    uint32_t bias = entry->bias;
    if (__builtin_expect(length == 0, 0)) {
        from->bits = txfi_peek(from->bytes, from->position);
        txfi_term found = txfi_huffman_search(code, from->bits);
        // The index has checked the block's own symbols, so only a read past its end can find none.
        length = found.bits ? found.bits : 1;
        advance = found.bits ? found.advance : TXFI_END_OF_BLOCK;
        bias = found.bias;
    }
    uint16_t value = (uint16_t)((from->bits >> (64 - length)) + bias);
    from->bits <<= length;
    from->position += length;
    from->term += advance;
    return value;
}

// An unfinished block is one word: its place in the batch, its last term, and its position in the low half.
enum { TERM_SHIFT = 32, BLOCK_SHIFT = 48 };

// Each row of blocks has its own part of the batch, so that neighbours in the picture are neighbours there.
SPECIALISED void read_dc_terms(txfi_plane *plane, txfi_batch *batch, size_t across, size_t down)
{
    const txfi_huffman *code = &plane->tables->dc;
    const uint32_t *starts = batch->starts + plane->first_block;
    const uint8_t *bytes = batch->bytes;
    size_t mcu_blocks = batch->mcu_blocks;
    uint64_t *unfinished = batch->unfinished;
    uint32_t prediction = plane->prediction;
    for (size_t mcu = 0, mcus = batch->mcus; mcu < mcus; mcu++, starts += mcu_blocks) {
        prediction = batch->restarts[mcu] ? 0 : prediction;
#pragma GCC unroll 4
        for (size_t i = 0; i < across * down; i++) {
            size_t block = i / across * (TXFI_BATCH_BLOCKS / down) + mcu * across + i % across;
            reader from = {.bytes = bytes, .position = starts[i], .bits = txfi_peek(bytes, starts[i])};
            prediction += read_term(&from, code);
            batch->terms[block] = (int16_t)prediction;
            *unfinished++ = from.position | (uint64_t)block << BLOCK_SHIFT;
        }
    }
    plane->prediction = (uint16_t)prediction;
}

// Reads two symbols of each unfinished block, and returns how many blocks still lack terms. A loop over one block's
// symbols would end at a branch that cannot be predicted.
__attribute__((noinline)) static size_t read_ac_pass(const txfi_plane *plane, txfi_batch *batch, size_t count)
{
    const txfi_huffman *code = &plane->tables->ac;
    const uint8_t *bytes = batch->bytes;
    size_t last_term = plane->last_term;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = batch->unfinished[i];
        size_t block = word >> BLOCK_SHIFT;
        reader from = {.bytes = bytes, .position = (uint32_t)word, .term = (uint16_t)(word >> TERM_SHIFT)};
        from.bits = txfi_peek(bytes, from.position);
        for (uint32_t symbol = 0; symbol < 2; symbol++) {
            uint16_t value = read_term(&from, code);
            batch->terms[plane->places[from.term] + block] = (int16_t)value;
        }
        batch->unfinished[left] = from.position | from.term << TERM_SHIFT | (uint64_t)block << BLOCK_SHIFT;
        left += from.term < last_term;
    }
    return left;
}

// Even frequencies are the same at mirrored samples, and odd ones are opposite.
SPECIALISED void inverse_transform(uint32_t side, const float *terms, float *samples)
{
    samples[0] = terms[0];
    UNROLLED
    for (uint32_t x = 0; x < side / 2; x++) {
        float even = terms[0];
        float odd = terms[1] * basis(side, x, 1);
        UNROLLED
        for (uint32_t u = 2; u < side; u += 2) {
            even += terms[u] * basis(side, x, u);
            odd += terms[u + 1] * basis(side, x, u + 1);
        }
        samples[x] = even + odd;
        samples[side - 1 - x] = even - odd;
    }
}

// Adding 1.5 * 2^23 leaves the rounded value in a float's low bits, and is defined for any value, as a cast is not.
static inline uint32_t to_byte(float value)
{
    enum { ZERO = 0x4b400000 };
    float shifted = value + 0x1.8p23F;
    int32_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    bits = TXFI_MAX(bits, ZERO);
    return (uint32_t)TXFI_MIN(bits, ZERO + 255) & 255;
}

typedef float tile_row[8][TXFI_TILE_BLOCKS];

SPECIALISED void transform_column(uint32_t side, uint32_t u, const txfi_plane *restrict plane,
                                  const int16_t *restrict terms, tile_row *restrict rows)
{
    float level = u ? 0 : plane->level;
    for (size_t block = 0; block < TXFI_TILE_BLOCKS; block++) {
        float in[8] = {0};
        float out[8] = {0};
        UNROLLED
        for (size_t v = 0; v < side; v++)
            in[v] = (float)terms[(v * side + u) * TXFI_TERM_STRIDE + block] * plane->weights[v * side + u];
        in[0] += level;
        inverse_transform(side, in, out);
        UNROLLED
        for (size_t y = 0; y < side; y++)
            rows[y][u][block] = out[y];
    }
}

SPECIALISED void transform_row(uint32_t side, tile_row *restrict row, uint8_t *restrict samples)
{
    for (size_t block = 0; block < TXFI_TILE_BLOCKS; block++) {
        float in[8] = {0};
        float out[8] = {0};
        UNROLLED
        for (size_t u = 0; u < side; u++)
            in[u] = (*row)[u][block];
        inverse_transform(side, in, out);
        uint32_t words[2] = {0};
        UNROLLED
        for (size_t x = 0; x < side; x++)
            words[x / 4] |= to_byte(out[x]) << x % 4 * 8;
        uint16_t half = (uint16_t)words[0];
        if (side == 1)
            samples[block] = (uint8_t)words[0];
        if (side == 2)
            memcpy(samples + block * side, &half, sizeof half);
        if (side >= 4)
            memcpy(samples + block * side, &words[0], sizeof words[0]);
        if (side == 8)
            memcpy(samples + block * side + 4, &words[1], sizeof words[1]);
    }
}

SPECIALISED void transform(uint32_t side, const txfi_plane *plane, const txfi_batch *batch)
{
    for (size_t row = 0; row < plane->down; row++) {
        const int16_t *terms = batch->terms + row * (TXFI_BATCH_BLOCKS / plane->down);
        uint8_t *samples = plane->samples + (row * plane->stride + (size_t)batch->column * plane->across) * side;
        for (size_t block = 0; block < (size_t)batch->mcus * plane->across; block += TXFI_TILE_BLOCKS) {
            _Alignas(64) tile_row rows[8];
            for (uint32_t u = 0; u < side; u++)
                transform_column(side, u, plane, terms + block, rows);
            for (size_t y = 0; y < side; y++)
                transform_row(side, &rows[y], samples + y * plane->stride + block * side);
        }
    }
}

static void clear_terms(const txfi_plane *plane, txfi_batch *batch)
{
    size_t blocks = (size_t)batch->mcus * plane->across + (plane->down - 1) * (TXFI_BATCH_BLOCKS / plane->down);
    for (size_t block = 0; block < blocks; block += TXFI_TILE_BLOCKS) {
        for (size_t term = 0; term < (size_t)plane->side * plane->side; term++)
            memset(batch->terms + term * TXFI_TERM_STRIDE + block, 0, TXFI_TILE_BLOCKS * sizeof *batch->terms);
    }
}

static void decode(txfi_plane *plane, txfi_batch *batch)
{
    clear_terms(plane, batch);
    uint32_t mcu_share = plane->across * plane->down;
    if (mcu_share == 1)
        read_dc_terms(plane, batch, 1, 1);
    else if (plane->across == 2 && plane->down == 1)
        read_dc_terms(plane, batch, 2, 1);
    else if (plane->across == 2 && plane->down == 2)
        read_dc_terms(plane, batch, 2, 2);
    else
        read_dc_terms(plane, batch, plane->across, plane->down);
    for (size_t count = plane->last_term ? batch->mcus * mcu_share : 0; count;)
        count = read_ac_pass(plane, batch, count);
    switch (plane->side) {
    case 1: transform(1, plane, batch); break;
    case 2: transform(2, plane, batch); break;
    case 4: transform(4, plane, batch); break;
    default: transform(8, plane, batch); break;
    }
}

const txfi_blocks_kernel TXFI_KERNEL_NAME(txfi_blocks_kernel) = {.prepare = prepare, .decode = decode};
