#include "material/train/spectrum.h"

#include "base/numbers.h"
#include "material/train/cholesky.h"

#include <string.h>

enum {
    PATCH = 16,
    PATCHES_ACROSS = 12,
    // Each axis has 8 frequencies, at odd multiples of pi / 8. Half of those along x mirror the rest.
    ACROSS = 4,
    DOWN = 8,
    STARTS = 6,
    FIRST_ROUNDS = 6,
    LAST_ROUNDS = 12,
};

#define PI 3.14159265F
// A filter of length 1 is of little use where its squared response is below this, since rounding swamps the signal.
#define FAINT 0.02F
// What bilinear magnification turns into false frequencies, of the finest band that it shows.
#define ALIASED 0.08F

// The C library's sines differ between systems in their last bits.
static float complex turn(float angle)
{
    double complex sum = 1, term = 1;
    double within = remainder((double)angle, 2 * (double)PI);
    for (int n = 1; n < 20; n++) {
        term *= (double complex)I * (within / n);
        sum += term;
    }
    return (float complex)sum;
}

static float squared(float complex value)
{
    return crealf(value) * crealf(value) + cimagf(value) * cimagf(value);
}

static float angle_of(int frequency)
{
    return ((float)frequency + 0.5F) * (PI / 4);
}

static bool is_in_band(int across, int down, bool last)
{
    return last || across >= ACROSS / 2 || down < DOWN / 4 || down >= DOWN - DOWN / 4;
}

static uint32_t bins_in(const txfi_spectrum *spectrum, uint32_t band)
{
    return band == spectrum->last_band ? TXFI_LAST_BAND_BINS : TXFI_BAND_BINS;
}

static uint32_t bin_count(const txfi_spectrum *spectrum)
{
    return spectrum->last_band * TXFI_BAND_BINS + TXFI_LAST_BAND_BINS;
}

typedef struct survey {
    const txfi_targets *targets;
    txfi_spectrum *spectrum;
    float complex waves[DOWN][PATCH]; // Under a Hann window.
} survey;

// Gives the patch's value in each bin of the band. In the last band, the last is its mean.
static void transform_patch(const survey *work, uint32_t band, uint32_t channel, const uint32_t corner[2],
                            float complex (*out)[TXF_MAX_CHANNELS])
{
    const txfi_targets *targets = work->targets;
    uint32_t width = txf_level_size(targets->width, band), height = txf_level_size(targets->height, band);
    float texels[PATCH][PATCH], mean = 0, scale = sqrtf(targets->weights[channel]) / UINT16_MAX;
    for (uint32_t y = 0; y < PATCH; y++) {
        const uint16_t *row =
            targets->channels[channel]->levels[band] + (size_t)txfi_fit_address(corner[1] + y, height, true) * width;
        for (uint32_t x = 0; x < PATCH; x++) {
            texels[y][x] = (float)row[txfi_fit_address(corner[0] + x, width, true)] * scale;
            mean += texels[y][x] / (PATCH * PATCH);
        }
    }
    for (int across = 0; across < ACROSS; across++) {
        float complex rows[PATCH] = {0};
        for (int i = 0; i < PATCH * PATCH; i++)
            rows[i % PATCH] += (texels[i % PATCH][i / PATCH] - mean) * work->waves[DOWN / 2 + across][i / PATCH];
        for (int down = 0; down < DOWN; down++) {
            if (!is_in_band(across, down, band == work->spectrum->last_band))
                continue;
            float complex sum = 0;
            for (int y = 0; y < PATCH; y++)
                sum += rows[y] * work->waves[down][y];
            // The window's squares sum to 36, and the bin is 2 of 64.
            (*out++)[channel] = sum * sqrtf(2.0F / 64 / 36);
        }
    }
    if (band == work->spectrum->last_band)
        (*out)[channel] = mean;
}

static void add_products(txfi_bin *bin, const float complex *values, uint32_t count, float weight)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < count; j++)
            bin->products[i][j] += values[i] * weight * conjf(values[j]);
    }
}

static void measure_band(void *user, uint32_t band, uint32_t member)
{
    (void)member;
    const survey *work = user;
    txfi_bin *bins = work->spectrum->bins + band * TXFI_BAND_BINS;
    uint32_t channels = work->targets->count, count = bins_in(work->spectrum, band), named = 0;
    for (int i = 0; i < ACROSS * DOWN; i++) {
        if (is_in_band(i / DOWN, i % DOWN, band == work->spectrum->last_band))
            bins[named++] = (txfi_bin){.band = band,
                                       .angles = {angle_of(i / DOWN) / (float)(1U << band),
                                                  angle_of(i % DOWN - DOWN / 2) / (float)(1U << band)}};
    }
    if (named < count)
        bins[named] = (txfi_bin){.band = band};

    uint32_t room[2], along[2];
    for (int axis = 0; axis < 2; axis++) {
        uint32_t size = txf_level_size(axis ? work->targets->height : work->targets->width, band);
        room[axis] = size > PATCH ? size - PATCH : 0;
        along[axis] = TXFI_MIN(room[axis] / (PATCH / 2) + 1, (uint32_t)PATCHES_ACROSS);
    }
    float complex values[TXFI_LAST_BAND_BINS][TXF_MAX_CHANNELS], means[TXF_MAX_CHANNELS] = {0};
    float share = 1 / (float)(along[0] * along[1]);
    uint64_t random = band;
    for (uint32_t patch = 0; patch < along[0] * along[1]; patch++) {
        // Anywhere in its own cell, so that a regular pattern cannot hide between the patches.
        uint32_t corner[2] = {patch % along[0], patch / along[0]};
        for (int axis = 0; axis < 2; axis++)
            corner[axis] =
                (corner[axis] * room[axis] + (uint32_t)(txfi_fit_random(&random) % (room[axis] + 1))) / along[axis];
        for (uint32_t c = 0; c < channels; c++) {
            transform_patch(work, band, c, corner, values);
            means[c] += values[count - 1][c] * share;
        }
        for (uint32_t b = 0; b < count; b++)
            add_products(&bins[b], values[b], channels, share);
    }
    if (named < count)
        add_products(&bins[named], means, channels, -1);
}

void txfi_spectrum_measure(txfi_fit *fit, uint32_t last_band, txfi_spectrum *out)
{
    survey work = {.targets = &fit->targets, .spectrum = out};
    for (int x = 0; x < PATCH; x++) {
        float window = 0.5F - 0.5F * crealf(turn(((float)x + 0.5F) * (2 * PI / PATCH)));
        for (int i = 0; i < DOWN; i++)
            work.waves[i][x] = window * turn(-angle_of(i - DOWN / 2) * (float)x);
    }
    out->channels = fit->targets.count;
    out->last_band = last_band;
    out->size = 1;
    txfi_team_run(&fit->team, measure_band, &work, last_band + 1);
}

static float bin_energy(const txfi_bin *bin, uint32_t channels)
{
    float sum = 0;
    for (uint32_t c = 0; c < channels; c++)
        sum += crealf(bin->products[c][c]);
    return sum;
}

float txfi_spectrum_energy(const txfi_spectrum *spectrum)
{
    float sum = 0;
    for (uint32_t b = 0; b < bin_count(spectrum); b++)
        sum += bin_energy(&spectrum->bins[b], spectrum->channels);
    return sum;
}

// The part of a bin's energy that is below the highest frequency of a plane at its band's scale.
static float within_reach(const txfi_spectrum *spectrum, const txfi_bin *bin)
{
    float part = 1;
    for (int axis = 0; axis < 2; axis++) {
        float room = spectrum->size * PI - fabsf(bin->angles[axis]) * (float)(1U << bin->band);
        part *= fminf(fmaxf(room / (PI / 4) + 0.5F, 0), 1);
    }
    return sqrtf(part); // Energy falls with frequency, so that part has more than its share.
}

float txfi_spectrum_beyond(const txfi_spectrum *spectrum, uint32_t band)
{
    const txfi_bin *bins = spectrum->bins + band * TXFI_BAND_BINS;
    float sum = 0;
    for (uint32_t b = 0; b < bins_in(spectrum, band); b++)
        sum += bin_energy(&bins[b], spectrum->channels) * (1 - within_reach(spectrum, &bins[b]));
    return sum;
}

void txfi_spectrum_trim(txfi_spectrum *spectrum, uint32_t band)
{
    txfi_bin *bins = spectrum->bins + band * TXFI_BAND_BINS;
    for (uint32_t b = 0; b < bins_in(spectrum, band); b++) {
        float part = within_reach(spectrum, &bins[b]);
        for (uint32_t i = 0; i < spectrum->channels * spectrum->channels; i++)
            bins[b].products[i / spectrum->channels][i % spectrum->channels] *= part;
    }
}

typedef struct phases {
    float complex of_tap[TXFI_TAPS];
} phases;

static phases phases_of(const txfi_bin *bin, float texel_side)
{
    float complex right = turn(bin->angles[0] * texel_side);
    float complex below = turn(bin->angles[1] * texel_side);
    return (phases){{1, right, below, right * below}};
}

// A filter in one bin: its response, the bin's products times that, and their squared lengths.
typedef struct response {
    float complex own[TXF_MAX_CHANNELS], signal[TXF_MAX_CHANNELS];
    float length, energy;
} response;

static void respond(const txfi_bin *bin, uint32_t channels, const txfi_component *component, const phases *shifts,
                    response *out)
{
    out->length = out->energy = 0;
    for (uint32_t c = 0; c < channels; c++) {
        out->own[c] = 0;
        for (uint32_t tap = 0; tap < component->taps; tap++)
            out->own[c] += component->filter[tap][c] * shifts->of_tap[tap];
        out->length += squared(out->own[c]);
    }
    for (uint32_t i = 0; i < channels; i++) {
        float complex sum = 0;
        for (uint32_t j = 0; j < channels; j++)
            sum += bin->products[i][j] * out->own[j];
        out->signal[i] = sum;
        out->energy += crealf(conjf(out->own[i]) * sum);
    }
}

// Leaves the component alone if the filter is all zero.
static void set_filter(txfi_component *component, double (*filter)[TXFI_TAPS], uint32_t channels)
{
    double length = 0;
    for (uint32_t i = 0; i < channels * component->taps; i++)
        length += filter[i % channels][i / channels] * filter[i % channels][i / channels];
    for (uint32_t i = 0; i < channels * component->taps && length > 0; i++)
        component->filter[i / channels][i % channels] = (float)(filter[i % channels][i / channels] / sqrt(length));
}

// Alternating least squares: the best latent for the filter, then the best filter for that latent. Returns what the
// filter explained before.
static float improve(const txfi_spectrum *spectrum, const phases *shifts, txfi_component *component)
{
    double system[TXFI_TAPS][TXFI_TAPS] = {{0}}, filter[TXF_MAX_CHANNELS][TXFI_TAPS] = {{0}};
    uint32_t taps = component->taps, channels = spectrum->channels;
    float explained = 0;
    for (uint32_t b = 0; b < bins_in(spectrum, component->scale); b++) {
        response at;
        respond(&spectrum->bins[component->scale * TXFI_BAND_BINS + b], channels, component, &shifts[b], &at);
        float gain = 1 / (at.length + FAINT), power = fmaxf(at.energy, 0) * gain * gain;
        explained += at.energy * gain;
        for (uint32_t i = 0; i < taps; i++) {
            float complex back = conjf(shifts[b].of_tap[i]);
            for (uint32_t j = 0; j <= i; j++)
                system[i][j] += (double)(power * (crealf(back * shifts[b].of_tap[j]) + (i == j ? FAINT : 0)));
            for (uint32_t c = 0; c < channels; c++)
                filter[c][i] += (double)(crealf(back * at.signal[c]) * gain);
        }
    }
    txfi_cholesky_factor((double *)system, TXFI_TAPS, taps, 1e-20);
    for (uint32_t c = 0; c < channels; c++) {
        txfi_cholesky_lower((double *)system, TXFI_TAPS, taps, filter[c]);
        txfi_cholesky_upper((double *)system, TXFI_TAPS, taps, filter[c]);
    }
    set_filter(component, filter, channels);
    return explained;
}

// There are several local optima: a filter may copy a channel, or take a normal's x and y as the slopes of a height.
static void find_filter(const txfi_spectrum *spectrum, const phases *shifts, txfi_component *best)
{
    float most = 0;
    uint64_t random = best->feature;
    for (uint32_t start = 0; start < (best->taps == 1 ? 1U : STARTS); start++) {
        txfi_component trial = *best;
        double filter[TXF_MAX_CHANNELS][TXFI_TAPS] = {{0}};
        for (uint32_t i = 0; i < spectrum->channels * TXFI_TAPS; i++)
            filter[i / TXFI_TAPS][i % TXFI_TAPS] =
                start > 0 || i % TXFI_TAPS == 0 ? (double)txfi_fit_uniform(&random) - 0.5 : 0;
        set_filter(&trial, filter, spectrum->channels);
        float explained = 0;
        for (int round = 0; round < FIRST_ROUNDS; round++)
            explained = improve(spectrum, shifts, &trial);
        if (start == 0 || explained > most) {
            most = explained;
            *best = trial;
        }
    }
    for (int round = 0; round < LAST_ROUNDS; round++)
        improve(spectrum, shifts, best);
}

float txfi_spectrum_explain(txfi_spectrum *spectrum, txfi_component *component)
{
    // What survives BC4 of a wave's height, by how many bands below the component's own it is.
    static const float kept[TXFI_MOST_SCALE + 1] = {0.88F, 0.9F, 0.94F, 0.97F, 0.99F};
    txfi_bin *bins = spectrum->bins + component->scale * TXFI_BAND_BINS;
    uint32_t count = bin_count(spectrum) - component->scale * TXFI_BAND_BINS, channels = spectrum->channels;
    phases shifts[TXFI_COUNT(spectrum->bins)] = {0};
    for (uint32_t b = 0; b < count; b++)
        shifts[b] = phases_of(&bins[b], (float)(1U << component->scale) / spectrum->size);
    find_filter(spectrum, shifts, component);

    float in_own_band = 0;
    for (uint32_t b = 0; b < count; b++) {
        response at;
        respond(&bins[b], channels, component, &shifts[b], &at);
        uint32_t below = b + 1 == count ? TXFI_MOST_SCALE : bins[b].band - component->scale;
        float gain = kept[below] / (at.length + FAINT), before = bin_energy(&bins[b], channels);
        for (uint32_t i = 0; i < channels; i++) {
            for (uint32_t j = 0; j < channels; j++)
                bins[b].products[i][j] += gain * (at.own[i] * conjf(gain * at.energy * at.own[j] - at.signal[j]) -
                                                  at.signal[i] * conjf(at.own[j]));
        }
        in_own_band += below == 0 ? before - bin_energy(&bins[b], channels) : 0;
    }
    return component->scale > 0 || spectrum->size < 1 ? ALIASED * in_own_band : 0;
}
