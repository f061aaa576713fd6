#include "material/train/tutor.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "material/train/cholesky.h"

#include <string.h>

enum {
    GROUP = 8, // Batches in a task, and in a step of Adam.
    MOST_GROUPS = 32,
    ALIGNMENT = 64,
};

// The variance, in bytes, of noise that the decoder should bear at each input: GPUs round their blocks differently.
#define INPUT_NOISE 0.04
// Keeps the weight of a hidden unit that is seldom active from leaping.
#define HIDDEN_DAMPING 1e-3
// Adam's first rates, for inputs of unit variance, and the decay after each set of samples.
#define HIDDEN_RATE 0.02F
#define OUTPUT_RATE 0.0007F
#define HIDDEN_DECAY 0.025F

typedef struct group {
    txfi_samples batches[GROUP];
    txfi_moments moments;
} group;

struct txfi_tutor {
    txfi_fit *fit;
    const txfi_learn_kernel *kernel;
    uint64_t draws;
    uint32_t group_count, measured_groups;
    // Means over the samples, as in txfi_moments. `factor` starts as those of two features.
    double factor[TXFI_FEATURES][TXFI_FEATURES], errors[TXF_MAX_CHANNELS][TXFI_FEATURES];
    float active[TXFI_MOST_HIDDEN];
    float whitening[1 + TXFI_MOST_INPUTS][TXFI_FEATURES];
    bool started;
    txfi_adam adam;
    group *groups;
};

txfi_tutor *txfi_tutor_create(txfi_fit *fit)
{
    uint64_t texels = (uint64_t)fit->targets.width * fit->targets.height;
    uint32_t count = txfi_clamp(texels / (GROUP * TXFI_BATCH), 2, MOST_GROUPS);
    txfi_tutor *tutor = txfi_allocate_zeroed(fit->allocator, 1, sizeof *tutor + ALIGNMENT + count * sizeof(group));
    if (!tutor)
        return NULL;
    char *after = (char *)(tutor + 1);
    tutor->groups = (void *)(after + -(uintptr_t)after % ALIGNMENT);
    tutor->group_count = count;
    tutor->fit = fit;
    tutor->kernel = TXFI_KERNEL(txfi_learn, fit->isa);
    tutor->adam.mean_left = tutor->adam.square_left = 1;
    return tutor;
}

void txfi_tutor_destroy(txfi_tutor *tutor)
{
    if (tutor)
        txfi_release(tutor->fit->allocator, tutor);
}

static void draw_group(void *user, uint32_t index, uint32_t member)
{
    (void)member;
    txfi_tutor *tutor = user;
    group *own = &tutor->groups[index];
    uint64_t random = tutor->draws + index;
    random = txfi_fit_random(&random) ^ tutor->fit->seed;
    for (int i = 0; i < GROUP; i++)
        txfi_samples_draw(tutor->fit, &random, &own->batches[i]);
    if (index < tutor->measured_groups)
        tutor->kernel->measure(tutor->fit, own->batches, GROUP, &own->moments);
}

static void add_moments(txfi_tutor *tutor, const txfi_moments *moments, uint32_t features, double share)
{
    for (uint32_t i = 0; i < features; i++) {
        for (uint32_t j = 0; j <= i; j++)
            tutor->factor[i][j] += (double)moments->features[i][j] * share;
    }
    for (uint32_t c = 0; c < tutor->fit->targets.count; c++) {
        for (uint32_t j = 0; j < features; j++)
            tutor->errors[c][j] += (double)moments->errors[c][j] * share;
    }
    for (uint32_t h = 0; h < tutor->fit->plan.hidden; h++)
        tutor->active[h] += moments->active[h] * (float)share;
}

// Draws `rounds` sets of samples, and factors the moments of the first `features` features.
static void survey(txfi_tutor *tutor, uint32_t rounds, uint32_t measured_groups, uint32_t features)
{
    memset(tutor->factor, 0, sizeof tutor->factor);
    memset(tutor->errors, 0, sizeof tutor->errors);
    memset(tutor->active, 0, sizeof tutor->active);
    tutor->measured_groups = measured_groups;
    for (uint32_t round = 0; round < rounds; round++) {
        txfi_team_run(&tutor->fit->team, draw_group, tutor, tutor->group_count);
        tutor->draws += tutor->group_count;
        for (uint32_t g = 0; g < measured_groups; g++)
            add_moments(tutor, &tutor->groups[g].moments, features,
                        1.0 / (rounds * measured_groups * GROUP * TXFI_BATCH));
    }
    // Sums of floats are inexact, which must not make a singular matrix indefinite.
    for (uint32_t i = 1; i < features; i++)
        tutor->factor[i][i] +=
            tutor->factor[i][i] * 2e-5 + (i <= tutor->fit->plan.inputs ? INPUT_NOISE : HIDDEN_DAMPING);
    txfi_cholesky_factor((double *)tutor->factor, TXFI_FEATURES, features, HIDDEN_DAMPING);
}

void txfi_tutor_solve(txfi_tutor *tutor, uint32_t rounds, float part)
{
    txfi_fit *fit = tutor->fit;
    uint32_t features = 1 + fit->plan.inputs + (tutor->started ? fit->plan.hidden : 0);
    survey(tutor, rounds, tutor->group_count, features);
    for (uint32_t c = 0; c < fit->targets.count; c++) {
        double *change = tutor->errors[c];
        for (uint32_t i = 1; i <= fit->plan.inputs; i++)
            change[i] += INPUT_NOISE * (double)fit->decoder.outputs[c][i];
        txfi_cholesky_lower((double *)tutor->factor, TXFI_FEATURES, features, change);
        txfi_cholesky_upper((double *)tutor->factor, TXFI_FEATURES, features, change);
        for (uint32_t i = 0; i < features; i++)
            fit->decoder.outputs[c][i] -= part * (float)change[i];
    }
}

static void whiten_group(void *user, uint32_t index, uint32_t member)
{
    (void)member;
    txfi_tutor *tutor = user;
    for (int i = 0; i < GROUP; i++)
        tutor->kernel->transform(&tutor->fit->plan, (float *)tutor->whitening, &tutor->groups[index].batches[i]);
}

// Taps differ little from each other, and Adam crawls along such valleys. So it works on uncorrelated inputs.
static void whiten_samples(txfi_tutor *tutor, uint32_t count)
{
    for (uint32_t j = 0; j < count; j++) {
        double column[TXFI_FEATURES] = {0};
        column[j] = 1;
        txfi_cholesky_lower((double *)tutor->factor, TXFI_FEATURES, count, column);
        for (uint32_t i = 0; i < count; i++)
            tutor->whitening[i][j] = (float)column[i];
    }
    txfi_team_run(&tutor->fit->team, whiten_group, tutor, tutor->group_count);
}

static void convert_row(const txfi_tutor *tutor, float *weights, uint32_t count, bool to_white)
{
    for (uint32_t j = 0; j < count; j++) {
        double sum = 0;
        for (uint32_t i = j; i < count; i++)
            sum += (double)weights[i] * (to_white ? tutor->factor[i][j] : (double)tutor->whitening[i][j]);
        weights[j] = (float)sum;
    }
}

static void convert_decoder(const txfi_tutor *tutor, bool to_white)
{
    txfi_fit *fit = tutor->fit;
    for (uint32_t h = 0; h < fit->plan.hidden; h++)
        convert_row(tutor, fit->decoder.hidden[h], 1 + fit->plan.inputs, to_white);
    for (uint32_t c = 0; c < fit->targets.count; c++)
        convert_row(tutor, fit->decoder.outputs[c], 1 + fit->plan.inputs, to_white);
}

// Their outputs' weights are still 0, so the decoder goes on from the linear fit.
static void start_hidden(txfi_fit *fit)
{
    uint64_t random = ~fit->seed;
    float spread = sqrtf(12 / (float)fit->plan.inputs);
    for (uint32_t h = 0; h < fit->plan.hidden; h++) {
        for (uint32_t i = 0; i <= fit->plan.inputs; i++)
            fit->decoder.hidden[h][i] = (txfi_fit_uniform(&random) - 0.5F) * (i == 0 ? 2 : spread);
    }
}

void txfi_tutor_descend(txfi_tutor *tutor, float rate)
{
    txfi_fit *fit = tutor->fit;
    survey(tutor, 1, txfi_divide_up(tutor->group_count, 2), 1 + fit->plan.inputs);
    whiten_samples(tutor, 1 + fit->plan.inputs);
    convert_decoder(tutor, true);
    if (!tutor->started)
        start_hidden(fit);
    tutor->started = true;
    tutor->adam.hidden_rate = rate * HIDDEN_RATE;
    tutor->adam.output_rate = rate * OUTPUT_RATE;
    for (uint32_t g = 0; g < tutor->group_count; g++)
        tutor->kernel->descend(fit, tutor->groups[g].batches, GROUP, &tutor->adam, &fit->decoder);
    // Inputs that a unit does not need would otherwise keep the noise of its steps.
    for (uint32_t i = 0; i < fit->plan.hidden * fit->plan.inputs; i++)
        fit->decoder.hidden[i / fit->plan.inputs][1 + i % fit->plan.inputs] *= 1 - rate * HIDDEN_DECAY;
    convert_decoder(tutor, false);
}

// As if the hidden units were active independently of each other.
float txfi_tutor_curvature(const txfi_tutor *tutor, uint32_t first, uint32_t second)
{
    const txfi_fit *fit = tutor->fit;
    float sum = 0;
    for (uint32_t c = 0; c < fit->targets.count; c++) {
        const float *weights = fit->decoder.outputs[c];
        float means[2] = {weights[first], weights[second]}, spread = 0;
        for (uint32_t h = 0; h < fit->plan.hidden; h++) {
            float through = weights[1 + fit->plan.inputs + h], active = tutor->active[h];
            float slopes[2] = {through * fit->decoder.hidden[h][first], through * fit->decoder.hidden[h][second]};
            means[0] += active * slopes[0];
            means[1] += active * slopes[1];
            spread += active * (1 - active) * slopes[0] * slopes[1];
        }
        sum += fit->targets.weights[c] * (means[0] * means[1] + spread);
    }
    return sum;
}
