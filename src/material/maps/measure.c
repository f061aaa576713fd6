// How near a material comes to its targets. Errors are summed as whole numbers, so threads do not change them.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/maps/targets.h"
#include "material/train/train.h"

#include <stdatomic.h>

enum { BAND_TEXELS = 8192, POINT_RUN = 2048, POINT_RUNS = 8, BLENDED_LEVELS = 4 };

typedef struct tally {
    atomic_uint_least64_t squares[TXF_MAX_CHANNELS];
    uint64_t count;
} tally;

typedef struct meter {
    const txf_targets *targets;
    const txf_material *material;
    uint32_t level; // For points: the highest.
    tally *sums;
} meter;

static uint64_t squared_error(const uint16_t *got, const uint16_t *wanted, size_t count, bool as_bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t error = (as_bytes ? txfi_plane_byte(got[i]) * 257 : got[i]) - wanted[i];
        sum += (uint32_t)error * (uint32_t)error;
    }
    return sum;
}

static uint32_t band_rows(uint32_t width)
{
    return txfi_divide_up(BAND_TEXELS, width);
}

static txf_result measure_band(void *user, uint32_t band)
{
    const meter *self = user;
    const txf_targets *targets = self->targets;
    uint32_t width = txf_level_size(targets->info.width, self->level), channels = targets->info.channel_count;
    uint32_t height = txf_level_size(targets->info.height, self->level), top = band * band_rows(width);
    uint32_t rows = TXFI_MIN(band_rows(width), height - top);
    size_t count = (size_t)width * rows;
    float *values = txfi_allocate(&targets->shop.allocator, count, channels * sizeof *values + sizeof(uint16_t));
    if (!values)
        return TXF_ERROR_MEMORY;
    uint16_t *restored = (uint16_t *)(values + count * channels);
    txf_batch_image(&(txf_batch){self->material, TXF_BATCH_CHANNELS, .lod = (float)self->level}, width, height, top,
                    rows, values);
    for (uint32_t c = 0; c < channels; c++) {
        const txfi_target *target = &targets->channels[c];
        txfi_channel_restore(&targets->curve, target->channel, values + c, channels, count, restored);
        // Level 0 is judged as it would be written out.
        self->sums->squares[c] += squared_error(restored, target->levels[self->level] + (size_t)top * width, count,
                                                self->level == 0 && !target->deep);
    }
    txfi_release(&targets->shop.allocator, values);
    return TXF_OK;
}

static txf_result measure_level(const txf_targets *targets, const txf_material *material, uint32_t level, tally *sums)
{
    uint32_t width = txf_level_size(targets->info.width, level), height = txf_level_size(targets->info.height, level);
    *sums = (tally){.count = (uint64_t)width * height};
    return txfi_for_each(&targets->shop, txfi_divide_up(height, band_rows(width)), measure_band,
                         &(meter){targets, material, level, sums});
}

typedef struct taps {
    size_t at[2];
    float weight; // Of the second.
} taps;

static taps taps_at(float coordinate, uint32_t size, bool wrap)
{
    float place = coordinate * (float)size + 0.5F; // One too many, so that it is not negative.
    uint32_t next = (uint32_t)place, last = size - 1;
    return (taps){{next > 0 ? next - 1 : wrap ? last : 0, next <= last ? next : wrap ? 0 : last}, place - (float)next};
}

static void add_bilinear(const txf_targets *targets, const float *uv, uint32_t level, float share, float *sums)
{
    uint32_t width = txf_level_size(targets->info.width, level);
    taps x = taps_at(uv[0], width, targets->wrap);
    taps y = taps_at(uv[1], txf_level_size(targets->info.height, level), targets->wrap);
    for (int tap = 0; tap < 4; tap++) {
        float weight = share * (tap & 1 ? x.weight : 1 - x.weight) * (tap & 2 ? y.weight : 1 - y.weight);
        for (uint32_t c = 0; c < targets->info.channel_count; c++)
            sums[c] += weight * (float)targets->channels[c].levels[level][y.at[tap >> 1] * width + x.at[tap & 1]];
    }
}

typedef struct point_run {
    float uv[2 * POINT_RUN], lods[POINT_RUN], values[POINT_RUN * TXF_MAX_CHANNELS];
    uint16_t got[POINT_RUN], wanted[TXF_MAX_CHANNELS][POINT_RUN];
} point_run;

// Multiples of three unrelated fractions spread evenly over the cube.
static float spread(uint32_t number, int axis)
{
    static const uint32_t fractions[] = {0xd1b54a33U, 0xabc98389U, 0x8cb92ba7U};
    return (float)(number * fractions[axis] >> 8) / (1 << 24);
}

static txf_result measure_points(void *user, uint32_t number)
{
    const meter *self = user;
    const txf_targets *targets = self->targets;
    uint32_t channels = targets->info.channel_count;
    point_run *run = txfi_allocate(&targets->shop.allocator, 1, sizeof *run);
    if (!run)
        return TXF_ERROR_MEMORY;
    for (size_t i = 0; i < POINT_RUN; i++) {
        uint32_t point = number * POINT_RUN + (uint32_t)i;
        float *uv = run->uv + 2 * i, lod = run->lods[i] = spread(point, 2) * (float)self->level;
        uv[0] = spread(point, 0);
        uv[1] = spread(point, 1);
        float sums[TXF_MAX_CHANNELS] = {0}, fraction = lod - floorf(lod);
        add_bilinear(targets, uv, (uint32_t)lod, 1 - fraction, sums);
        if (fraction > 0)
            add_bilinear(targets, uv, (uint32_t)lod + 1, fraction, sums);
        for (uint32_t c = 0; c < channels; c++)
            run->wanted[c][i] = txfi_plane_value(sums[c] / TXFI_PLANE_MAX);
    }
    txf_batch_points(&(txf_batch){self->material, .program = TXF_BATCH_CHANNELS}, run->uv, run->lods, POINT_RUN,
                     run->values);
    for (uint32_t c = 0; c < channels; c++) {
        txfi_channel_restore(&targets->curve, targets->channels[c].channel, run->values + c, channels, POINT_RUN,
                             run->got);
        self->sums->squares[c] += squared_error(run->got, run->wanted[c], POINT_RUN, false);
    }
    txfi_release(&targets->shop.allocator, run);
    return TXF_OK;
}

// `channels` has a bit for each.
static float psnr_of(const txf_targets *targets, const tally *sums, uint32_t channels)
{
    uint32_t varying = 0;
    channels &= (1U << targets->info.channel_count) - 1;
    for (uint32_t c = 0; c < targets->info.channel_count; c++)
        varying |= (uint32_t)!targets->channels[c].constant << c;
    channels = channels & varying ? channels & varying : channels;
    double squares = 0;
    for (uint32_t c = 0; c < targets->info.channel_count; c++)
        squares += channels >> c & 1 ? (double)sums->squares[c] : 0;
    double peak = 65535.0 * 65535 * (double)sums->count * __builtin_popcount(channels);
    return squares > 0 ? TXFI_MIN((float)(10 * log10(peak / squares)), TXF_PSNR_EXACT) : TXF_PSNR_EXACT;
}

static txf_result measure_between(const txf_targets *targets, const txf_material *material, uint32_t levels,
                                  float *psnr)
{
    tally sums = {.count = (uint64_t)POINT_RUN * POINT_RUNS};
    meter self = {targets, material, TXFI_MIN(levels, targets->info.level_count - 1), &sums};
    txf_result result = txfi_for_each(&targets->shop, POINT_RUNS, measure_points, &self);
    *psnr = psnr_of(targets, &sums, UINT32_MAX);
    return result;
}

txf_result txfi_targets_psnr(const txf_targets *targets, const txf_material *material, float *psnr)
{
    tally sums;
    txf_result result = measure_level(targets, material, 0, &sums);
    *psnr = psnr_of(targets, &sums, UINT32_MAX);
    return result;
}

static uint32_t channels_of(const txf_material_map *map)
{
    uint32_t channels = 0;
    for (uint32_t c = 0; c < map->components; c++)
        channels |= map->channels[c] < TXF_MAX_CHANNELS ? 1U << map->channels[c] : 0;
    return channels;
}

txf_result txf_material_measure(const txf_targets *targets, const txf_material *material, txf_material_quality *out)
{
    *out = (txf_material_quality){0};
    if (material->channel_count != targets->info.channel_count)
        return TXF_ERROR_ARGUMENT;
    out->bits_per_texel = (float)txfi_train_bits(material, targets->info.width, targets->info.height);
    out->bytes = txf_material_bytes(material);
    txf_result result = TXF_OK;
    for (uint32_t level = 0; level < targets->info.level_count && result == TXF_OK; level++) {
        tally sums;
        result = measure_level(targets, material, level, &sums);
        out->levels[level] = psnr_of(targets, &sums, UINT32_MAX);
        for (uint32_t i = 0; i < targets->map_count; i++)
            out->maps[i][level] = psnr_of(targets, &sums, channels_of(&targets->maps[i]));
    }
    out->psnr = out->levels[0];
    if (result == TXF_OK)
        result = measure_between(targets, material, 0, &out->between_texels);
    return result == TXF_OK ? measure_between(targets, material, BLENDED_LEVELS, &out->between_levels) : result;
}
