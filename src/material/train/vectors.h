// What the trainer's kernels share: shuffles across lanes, and the decoder on a batch.
#ifndef TXFI_TRAIN_VECTORS_H
#define TXFI_TRAIN_VECTORS_H

#include "material/train/fit.h"
#include "pixels/lanes.h"

// NOLINTBEGIN(bugprone-macro-parentheses): lists of lanes, from a plain number.
#if LANES == 16
#define EVERY_OTHER(n)                                                                                                 \
    n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14, n + 16, n + 18, n + 20, n + 22, n + 24, n + 26, n + 28,     \
        n + 30
#define IN_TURN(n)                                                                                                     \
    n, n + 16, n + 1, n + 17, n + 2, n + 18, n + 3, n + 19, n + 4, n + 20, n + 5, n + 21, n + 6, n + 22, n + 7, n + 23
#define ABREAST 4 // Vectors of each of four rows that the registers hold.
#elif LANES == 8
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#define IN_TURN(n) n, n + 8, n + 1, n + 9, n + 2, n + 10, n + 3, n + 11
#define ABREAST 2
#else
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6
#define IN_TURN(n) n, n + 4, n + 1, n + 5
#define ABREAST 2
#endif
// NOLINTEND(bugprone-macro-parentheses)

INLINE reals blend(reals from, reals to, float part)
{
    return from + (to - from) * part;
}

// Deals the lanes of `count` vectors out among them, like cards. With LANES vectors, that transposes them.
INLINE void deal(reals *vectors, int count)
{
    UNROLLED_FOR (int round = 0; round < __builtin_ctz((unsigned)count); round++) {
        reals dealt[LANES];
        UNROLLED_FOR (int i = 0; i < count / 2; i++) {
            dealt[i] = __builtin_shufflevector(vectors[2 * i], vectors[2 * i + 1], EVERY_OTHER(0));
            dealt[count / 2 + i] = __builtin_shufflevector(vectors[2 * i], vectors[2 * i + 1], EVERY_OTHER(1));
        }
        UNROLLED_FOR (int i = 0; i < count; i++)
            vectors[i] = dealt[i];
    }
}

// The reverse, for four vectors.
INLINE void collect(reals vectors[4])
{
    UNROLLED_FOR (int round = 0; round < 2; round++) {
        reals joined[4];
        UNROLLED_FOR (int i = 0; i < 2; i++) {
            joined[2 * i] = __builtin_shufflevector(vectors[i], vectors[2 + i], IN_TURN(0));
            joined[2 * i + 1] = __builtin_shufflevector(vectors[i], vectors[2 + i], IN_TURN(LANES / 2));
        }
        UNROLLED_FOR (int i = 0; i < 4; i++)
            vectors[i] = joined[i];
    }
}

// A matrix of weights, or its transpose.
typedef struct matrix {
    const float *first;
    size_t row_step, column_step;
    uint32_t rows, columns;
} matrix;

INLINE matrix as_is(const float *first, uint32_t rows, uint32_t columns)
{
    return (matrix){first, TXFI_FEATURES, 1, rows, columns};
}

INLINE matrix turned(const float *first, uint32_t rows, uint32_t columns)
{
    return (matrix){first, 1, TXFI_FEATURES, rows, columns};
}

typedef enum product_use { PRODUCT_SET, PRODUCT_ADD, PRODUCT_RECTIFY } product_use;

INLINE void multiply_four_rows(matrix weights, const float *in, float *out, product_use use)
{
    reals sums[4][ABREAST];
    UNROLLED_FOR (size_t i = 0; i < 4 * ABREAST; i++)
        sums[i / ABREAST][i % ABREAST] =
            use == PRODUCT_ADD ? load_reals(out + i / ABREAST * TXFI_BATCH + i % ABREAST * LANES) : all_reals(0);
    for (size_t column = 0; column < weights.columns; column++) {
        reals values[ABREAST];
        UNROLLED_FOR (size_t v = 0; v < ABREAST; v++)
            values[v] = load_reals(in + column * TXFI_BATCH + v * LANES);
        UNROLLED_FOR (size_t i = 0; i < 4 * ABREAST; i++)
            sums[i / ABREAST][i % ABREAST] +=
                values[i % ABREAST] * weights.first[i / ABREAST * weights.row_step + column * weights.column_step];
    }
    UNROLLED_FOR (size_t i = 0; i < 4 * ABREAST; i++) {
        reals sum = sums[i / ABREAST][i % ABREAST];
        store_reals(out + i / ABREAST * TXFI_BATCH + i % ABREAST * LANES,
                    use == PRODUCT_RECTIFY ? max_reals(sum, all_reals(0)) : sum);
    }
}

// `in` and `out` are rows of TXFI_BATCH. The matrix's rows are rounded up to a multiple of 4.
INLINE void multiply(matrix weights, const float *in, float *out, product_use use)
{
    for (size_t row = 0; row < weights.rows; row += 4, weights.first += 4 * weights.row_step) {
        for (size_t at = 0; at < TXFI_BATCH; at += ABREAST * LANES)
            multiply_four_rows(weights, in + at, out + row * TXFI_BATCH + at, use);
    }
}

// Fills in the hidden units, and gives each output less its target. Outputs are clamped when they are used, so going
// past a target of 0 or 1 is no error: that keeps masks and cut-outs sharp.
static inline void find_errors(const txfi_fit *fit, const txfi_decoder *decoder, txfi_samples *batch,
                               float (*errors)[TXFI_BATCH])
{
    uint32_t before = 1 + fit->plan.inputs, hidden = fit->plan.hidden;
    float *features = (float *)batch->features;
    multiply(as_is((const float *)decoder->hidden, hidden, before), features, features + before * TXFI_BATCH,
             PRODUCT_RECTIFY);
    multiply(as_is((const float *)decoder->outputs, fit->targets.count, before + hidden), features, (float *)errors,
             PRODUCT_SET);
    for (size_t c = 0; c < fit->targets.count; c++) {
        for (size_t at = 0; at < TXFI_BATCH; at += LANES) {
            reals target = load_reals(&batch->targets[c][at]), error = load_reals(&errors[c][at]) - target;
            ints excused = ((target <= 0) & (error < 0)) | ((target >= 1) & (error > 0));
            store_reals(&errors[c][at], (reals)((ints)error & ~excused));
        }
    }
}

// Weights the errors, and gives the gradient at each hidden unit before its ReLU.
static inline void blame_hidden(const txfi_fit *fit, const txfi_decoder *decoder, const txfi_samples *batch,
                                float (*errors)[TXFI_BATCH], float (*slopes)[TXFI_BATCH])
{
    uint32_t before = 1 + fit->plan.inputs;
    for (size_t c = 0; c < fit->targets.count; c++) {
        for (size_t at = 0; at < TXFI_BATCH; at += LANES)
            store_reals(&errors[c][at], load_reals(&errors[c][at]) * fit->targets.weights[c]);
    }
    multiply(turned((const float *)decoder->outputs + before, fit->plan.hidden, fit->targets.count), (float *)errors,
             (float *)slopes, PRODUCT_SET);
    for (size_t h = 0; h < fit->plan.hidden; h++) {
        for (size_t at = 0; at < TXFI_BATCH; at += LANES)
            store_reals(&slopes[h][at],
                        (reals)((ints)load_reals(&slopes[h][at]) & (load_reals(&batch->features[before + h][at]) > 0)));
    }
}

#endif
