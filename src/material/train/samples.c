// Samples for the decoder to learn from, filtered as a GPU filters.
#include "base/numbers.h"
#include "material/train/fit.h"

#include <string.h>

// Samples come in short runs along a row, which share their cache lines.
enum { RUN = 4 };

// The chance that a sample goes on to a coarser level.
#define PAST_LEVEL_0 0.15F
#define PAST_OTHER_LEVELS 0.4F
// The share of samples that are between texels. Half of those are between levels too.
#define FILTERED 0.15F

// The three texels along one axis that two neighbouring bilinear taps read.
typedef struct reach {
    size_t at[3];
    float part;
} reach;

// `place` is in texels of a level of `level_size`, whose centres are at halves.
static inline reach reach_of(double place, uint32_t level_size, uint32_t size, bool wrap)
{
    double after = (size == level_size ? place : place * size / level_size) + 0.5;
    int64_t first = (int64_t)after - 1;
    reach out = {.part = (float)(after - (double)(first + 1))};
    for (int i = 0; i < 3; i++)
        out.at[i] = txfi_fit_address(first + i, size, wrap);
    return out;
}

static inline float blend(float from, float to, float part)
{
    return from + (to - from) * part;
}

// Where a run lies in a level, and what that level counts for.
typedef struct run {
    uint32_t width, height;
    double x[RUN], y;
    uint32_t level;
    float weight;
} run;

static void add_component(const txfi_grid *grid, uint32_t taps, const reach *across, const reach *down, float weight,
                          float *out)
{
    const uint8_t *rows[3];
    for (int y = 0; y < 3; y++)
        rows[y] = grid->bytes + down->at[y] * grid->stride;
    for (size_t i = 0; i < RUN; i++) {
        const size_t *at = across[i].at;
        for (size_t x = 0; x < (taps == 1 ? 1U : 2U); x++) {
            float upper = blend(rows[0][at[x]], rows[0][at[x + 1]], across[i].part);
            float middle = blend(rows[1][at[x]], rows[1][at[x + 1]], across[i].part);
            out[x * TXFI_BATCH + i] += (blend(upper, middle, down->part) - TXFI_MIDDLE) * weight;
            if (taps == 1)
                break;
            float lower = blend(rows[2][at[x]], rows[2][at[x + 1]], across[i].part);
            out[(2 + x) * TXFI_BATCH + i] += (blend(middle, lower, down->part) - TXFI_MIDDLE) * weight;
        }
    }
}

static reach locate(const run *where, uint32_t width, uint32_t height, bool wrap, reach across[RUN])
{
    for (size_t i = 0; i < RUN; i++)
        across[i] = reach_of(where->x[i], where->width, width, wrap);
    return reach_of(where->y, where->height, height, wrap);
}

static void add_level(const txfi_fit *fit, const run *where, txfi_samples *out, size_t first)
{
    const txfi_targets *targets = &fit->targets;
    uint32_t level = where->level, width = txf_level_size(targets->width, level);
    reach across[RUN], down = locate(where, width, txf_level_size(targets->height, level), targets->wrap, across);
    for (uint32_t c = 0; c < targets->count; c++) {
        const uint16_t *upper = targets->channels[c]->levels[level] + down.at[0] * width;
        const uint16_t *lower = down.part > 0 ? targets->channels[c]->levels[level] + down.at[1] * width : upper;
        for (size_t i = 0; i < RUN; i++) {
            const size_t *at = across[i].at;
            float value = blend(blend(upper[at[0]], upper[at[1]], across[i].part),
                                blend(lower[at[0]], lower[at[1]], across[i].part), down.part);
            out->targets[c][first + i] += value * (1.0F / UINT16_MAX) * where->weight;
        }
    }
    for (uint32_t k = 0; k < fit->plan.count; k++) {
        const txfi_component *each = &fit->plan.components[k];
        const txfi_grid *grid = &fit->grids[k][TXFI_MAX(level, each->scale)];
        if (k == 0 || (each->scale > level && each->scale != each[-1].scale))
            down = locate(where, grid->width, grid->height, targets->wrap, across);
        add_component(grid, each->taps, across, &down, where->weight,
                      (float *)out->features + each->feature * TXFI_BATCH + first);
    }
}

// Gives `weight` the part of the way to the next level.
static run choose_run(const txfi_targets *targets, uint64_t *random)
{
    run where = {0};
    while (where.level + 1 < targets->level_count &&
           txfi_fit_uniform(random) < (where.level == 0 ? PAST_LEVEL_0 : PAST_OTHER_LEVELS))
        where.level++;
    where.width = txf_level_size(targets->width, where.level);
    where.height = txf_level_size(targets->height, where.level);
    uint64_t bits = txfi_fit_random(random);
    uint64_t x = (bits >> 32) * where.width >> 32, y = (bits & UINT32_MAX) * where.height >> 32;
    float kind = txfi_fit_uniform(random), within[2] = {0.5F, 0.5F};
    for (int axis = 0; axis < 2 && kind < FILTERED; axis++)
        within[axis] = txfi_fit_uniform(random);
    if (kind < FILTERED / 2 && where.level + 1 < targets->level_count)
        where.weight = txfi_fit_uniform(random);
    where.y = (double)y + (double)within[1];
    for (size_t i = 0; i < RUN; i++, x = x + 1 < where.width ? x + 1 : 0)
        where.x[i] = (double)x + (double)within[0];
    return where;
}

// Nearly every read of a run misses the cache, and one run's reads are too few to overlap well.
__attribute__((always_inline)) static inline void prefetch_run(const txfi_fit *fit, const run *where)
{
    size_t x = (size_t)where->x[RUN / 2], y = (size_t)where->y;
    double u = where->x[RUN / 2] / where->width, v = where->y / where->height;
    for (uint32_t c = 0; c < fit->targets.count; c++)
        __builtin_prefetch(fit->targets.channels[c]->levels[where->level] + y * where->width + x);
    for (uint32_t k = 0; k < fit->plan.count; k++) {
        uint32_t level = TXFI_MAX(where->level, fit->plan.components[k].scale);
        const txfi_grid *grid = &fit->grids[k][level];
        const uint8_t *column = grid->bytes + (size_t)(u * grid->width);
        for (int64_t row = (int64_t)(v * grid->height + 0.5) - 1, end = row + 3; row < end; row++)
            __builtin_prefetch(column + txfi_fit_address(row, grid->height, false) * grid->stride);
    }
}

void txfi_samples_draw(const txfi_fit *fit, uint64_t *random, txfi_samples *out)
{
    run runs[TXFI_BATCH / RUN];
    for (size_t i = 0; i < TXFI_COUNT(runs); i++) {
        runs[i] = choose_run(&fit->targets, random);
        prefetch_run(fit, &runs[i]);
    }
    memset(out->features, 0, sizeof out->features);
    memset(out->targets, 0, fit->targets.count * sizeof *out->targets);
    for (size_t at = 0; at < TXFI_BATCH; at++)
        out->features[0][at] = 1;
    for (size_t i = 0; i < TXFI_COUNT(runs); i++) {
        run finer = runs[i], coarser = runs[i];
        finer.weight = 1 - coarser.weight;
        coarser.level++;
        add_level(fit, &finer, out, i * RUN);
        if (coarser.weight > 0)
            add_level(fit, &coarser, out, i * RUN);
    }
}
