// Sums over samples for the decoder: their moments, and steps of Adam.
#include "material/train/vectors.h"

#include <math.h>

#define MEAN_KEPT 0.9F
#define SQUARE_KEPT 0.99F

_Static_assert(TXFI_FEATURES == TXFI_BATCH, "a batch's features are a square, so that its transpose is a batch too");

// One row for each sample. Then a sum over the samples is a product of matrices, and no lanes are added together.
static void by_sample(const txfi_samples *batch, float (*out)[TXFI_FEATURES])
{
    for (size_t feature = 0; feature < TXFI_FEATURES; feature += LANES) {
        for (size_t at = 0; at < TXFI_BATCH; at += LANES) {
            reals rows[LANES];
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                rows[i] = load_reals(&batch->features[feature + i][at]);
            deal(rows, LANES);
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                store_reals(&out[at + i][feature], rows[i]);
        }
    }
}

static void add_products(float (*values)[TXFI_BATCH], uint32_t count, float (*features)[TXFI_FEATURES],
                         float (*sums)[TXFI_FEATURES])
{
    multiply(as_is((float *)values, count, TXFI_BATCH), (float *)features, (float *)sums, PRODUCT_ADD);
}

static void measure(const txfi_fit *fit, txfi_samples *batches, uint32_t count, txfi_moments *out)
{
    _Alignas(64) float errors[TXF_MAX_CHANNELS][TXFI_BATCH], features[TXFI_BATCH][TXFI_FEATURES];
    uint32_t before = 1 + fit->plan.inputs;
    memset(out, 0, sizeof *out);
    for (txfi_samples *batch = batches; batch < batches + count; batch++) {
        find_errors(fit, &fit->decoder, batch, errors);
        by_sample(batch, features);
        add_products(batch->features, before + fit->plan.hidden, features, out->features);
        add_products(errors, fit->targets.count, features, out->errors);
        for (size_t h = 0; h < fit->plan.hidden; h++) {
            for (size_t at = 0; at < TXFI_BATCH; at += LANES)
                out->active[h] +=
                    (float)__builtin_popcount(lane_bits(load_reals(&batch->features[before + h][at]) > 0));
        }
    }
}

static void transform(const txfi_plan *plan, const float *weights, txfi_samples *batch)
{
    _Alignas(64) float out[1 + TXFI_MOST_INPUTS][TXFI_BATCH];
    uint32_t count = 1 + plan->inputs;
    multiply(as_is(weights, count, count), (float *)batch->features, (float *)out, PRODUCT_SET);
    memcpy(batch->features, out, count * sizeof *out);
}

static void adam_row(const txfi_adam *adam, float rate, uint32_t count, const float *restrict slopes,
                     float *restrict means, float *restrict squares, float *restrict weights)
{
    rate *= sqrtf(1 - adam->square_left) / (1 - adam->mean_left);
    for (size_t i = 0; i < count; i++) {
        // The small terms keep an idle unit's averages from becoming subnormal.
        means[i] += (slopes[i] + 1e-20F - means[i]) * (1 - MEAN_KEPT);
        squares[i] += (slopes[i] * slopes[i] + 1e-12F - squares[i]) * (1 - SQUARE_KEPT);
        weights[i] -= rate * means[i] / sqrtf(squares[i]);
    }
}

static void descend(const txfi_fit *fit, txfi_samples *batches, uint32_t count, txfi_adam *adam, txfi_decoder *decoder)
{
    _Alignas(64) float errors[TXF_MAX_CHANNELS][TXFI_BATCH], blame[TXFI_MOST_HIDDEN][TXFI_BATCH];
    _Alignas(64) float features[TXFI_BATCH][TXFI_FEATURES];
    _Alignas(64) txfi_decoder slopes = {0};
    for (txfi_samples *batch = batches; batch < batches + count; batch++) {
        find_errors(fit, decoder, batch, errors);
        blame_hidden(fit, decoder, batch, errors, blame);
        by_sample(batch, features);
        add_products(errors, fit->targets.count, features, slopes.outputs);
        add_products(blame, fit->plan.hidden, features, slopes.hidden);
    }
    adam->mean_left = adam->mean_left > 1e-9F ? adam->mean_left * MEAN_KEPT : 0;
    adam->square_left = adam->square_left > 1e-9F ? adam->square_left * SQUARE_KEPT : 0;
    uint32_t before = 1 + fit->plan.inputs;
    for (size_t h = 0; h < fit->plan.hidden; h++)
        adam_row(adam, adam->hidden_rate, before, slopes.hidden[h], adam->mean.hidden[h], adam->square.hidden[h],
                 decoder->hidden[h]);
    for (size_t c = 0; c < fit->targets.count; c++)
        adam_row(adam, adam->output_rate, before + fit->plan.hidden, slopes.outputs[c], adam->mean.outputs[c],
                 adam->square.outputs[c], decoder->outputs[c]);
}

const txfi_learn_kernel TXFI_KERNEL_NAME(txfi_learn) = {measure, transform, descend};
