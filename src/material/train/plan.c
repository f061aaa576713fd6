// Chooses how many components a material gets at each scale, by what its spectrum says that each choice would lose.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/train/spectrum.h"

#include <math.h>

enum {
    BLOCK_BYTES = 8,
    SPARE_COMPONENTS = 2, // More components than channels still help: coarse ones narrow the blocks of fine ones.
    LEAST_BYTES = 1024,
    LEAST_BYTES_A_CHANNEL = 128,
    LEAST_TAPPED_BYTES = 4096,
};

// The most of the budget that the hidden layer may take.
#define HIDDEN_SHARE 0.04

typedef struct choice {
    txfi_plan plan;
    double bytes; // Of the planes.
    float lost;   // Besides what is left in the spectrum.
    uint32_t scale;
    txfi_spectrum left;
} choice;

typedef struct planner {
    const txfi_targets *targets;
    double budget;
    bool taps;
    // Choices that are yet to be finished. Each scale adds at most one.
    choice open[TXFI_MOST_SCALE + 2];
} planner;

static double decoder_bytes(uint32_t inputs, uint32_t hidden, uint32_t outputs)
{
    return (double)sizeof(float) * (hidden * (inputs + 1) + outputs * (hidden + inputs + 1));
}

static double component_bytes(const txfi_targets *targets, uint32_t scale)
{
    return (double)BLOCK_BYTES * txfi_divide_up(txf_level_size(targets->width, scale), TXF_BLOCK_SIZE) *
           txfi_divide_up(txf_level_size(targets->height, scale), TXF_BLOCK_SIZE);
}

// Adds a component with no filter yet, unless that would pass a limit.
static bool append(const planner *work, txfi_plan *plan, double *bytes, uint32_t scale)
{
    uint32_t channels = work->targets->count;
    if (plan->count == TXFI_MIN(channels + SPARE_COMPONENTS, (uint32_t)TXFI_MOST_COMPONENTS))
        return false;
    // Taps go to the two finest scales, while that leaves an input for every channel.
    const txfi_component *last = plan->count > 0 ? &plan->components[plan->count - 1] : NULL;
    uint32_t to_come = channels > plan->count + 1 ? channels - plan->count - 1 : 0;
    bool tapped = work->taps && plan->inputs + TXFI_TAPS + to_come <= TXFI_MOST_INPUTS &&
                  (!last || (last->taps > 1 && scale <= plan->components[0].scale + 1));
    txfi_component added = {.scale = scale, .taps = tapped ? TXFI_TAPS : 1, .feature = 1 + plan->inputs};
    added.second = last && !last->second && last->scale == scale && last->taps == added.taps;
    double planes = *bytes + component_bytes(work->targets, scale);
    if (plan->planes + !added.second > TXF_MAX_PLANES || plan->inputs + added.taps > TXFI_MOST_INPUTS ||
        planes + decoder_bytes(plan->inputs + added.taps, plan->hidden, channels) > work->budget)
        return false;
    plan->components[plan->count++] = added;
    plan->planes += !added.second;
    plan->inputs += added.taps;
    *bytes = planes;
    return true;
}

static void add_component(const planner *work, choice *to)
{
    append(work, &to->plan, &to->bytes, to->scale);
    to->lost += txfi_spectrum_explain(&to->left, &to->plan.components[to->plan.count - 1]);
}

// Takes a choice past its scale, with as many components as fit there. If that is any, `fewer` gets one less.
static bool fill_scale(const planner *work, choice *most, choice *fewer)
{
    txfi_plan trial = most->plan;
    double bytes = most->bytes;
    uint32_t count = 0;
    while (append(work, &trial, &bytes, most->scale))
        count++;
    bool forks = count > 0 && most->scale < most->left.last_band;
    for (uint32_t i = 0; i < count; i++) {
        if (forks && i + 1 == count) {
            *fewer = *most;
            fewer->scale++;
        }
        add_component(work, most);
    }
    most->scale++;
    return forks;
}

static void search(planner *work, txfi_plan *best)
{
    float least = INFINITY;
    for (uint32_t count = 1; count > 0;) {
        choice *next = &work->open[count - 1];
        if (next->scale <= next->left.last_band) {
            count += fill_scale(work, next, next + 1);
            continue;
        }
        float error = next->lost + txfi_spectrum_energy(&next->left);
        if (next->plan.count > 0 && error <= least) {
            least = error;
            *best = next->plan;
        }
        count--;
    }
}

bool txfi_plan_choose(txfi_fit *fit, const txfi_train_design *design, double bytes)
{
    planner *work = txfi_allocate_zeroed(fit->allocator, 1, sizeof *work);
    if (!work)
        return false;
    const txfi_targets *targets = &fit->targets;
    work->targets = targets;
    work->budget = fmax(bytes, TXFI_MAX((uint32_t)LEAST_BYTES, LEAST_BYTES_A_CHANNEL * targets->count));
    uint32_t outputs = targets->count;
    work->taps = design->taps && bytes >= LEAST_TAPPED_BYTES;

    const uint32_t usual_inputs = 24;
    uint32_t hidden = design->hidden;
    while (hidden > 0 && decoder_bytes(usual_inputs, hidden, outputs) - decoder_bytes(usual_inputs, 0, outputs) >
                             bytes * HIDDEN_SHARE)
        hidden -= 8;
    work->open[0].plan.hidden = hidden;

    uint32_t base_level = txf_level_fitting(targets->width, targets->height, TXF_BASE_SIZE);
    txfi_spectrum_measure(fit, TXFI_MIN(base_level, (uint32_t)TXFI_MOST_SCALE), &work->open[0].left);
    search(work, &fit->plan);
    txfi_release(fit->allocator, work);
    return true;
}
