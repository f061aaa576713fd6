#include "pixels/filter_kernels.h"

#include "pixels/lanes.h"

typedef float texel __attribute__((vector_size(16)));

INLINE texel load_texel(const txfi_light *light)
{
    texel value;
    memcpy(&value, light, sizeof value);
    return value;
}

INLINE void store_texel(txfi_light *light, texel value)
{
    memcpy(light, &value, sizeof value);
}

INLINE reals load_reals(const txfi_light *light)
{
    reals value;
    memcpy(&value, light, sizeof value);
    return value;
}

#ifdef X86
#define MIN_TEXEL _mm_min_ps
#define MAX_TEXEL _mm_max_ps
#define SQUARE_ROOT X86(sqrt_ps)
#else
#define MIN_TEXEL min_reals
#define MAX_TEXEL max_reals
#define SQUARE_ROOT(value)                                                                                             \
    ((reals){__builtin_sqrtf((value)[0]), __builtin_sqrtf((value)[1]), __builtin_sqrtf((value)[2]),                    \
             __builtin_sqrtf((value)[3])})
#endif

INLINE texel decode_texel(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba)
{
    texel light = load_texel(&palette->primaries[0][rgba[0]]) + load_texel(&palette->primaries[1][rgba[1]]) +
                  load_texel(&palette->primaries[2][rgba[2]]);
    if (alpha == TXFI_ALPHA_STRAIGHT)
        light *= (float)rgba[3] * (1.0F / 255);
    else if (alpha == TXFI_ALPHA_AS_IS)
        light[3] = (float)rgba[3] * (1.0F / 255);
    return light;
}

INLINE void decode_run(const txfi_palette *palette, txfi_alpha alpha, bool halved, const uint8_t *rgba, size_t count,
                       txfi_light *out)
{
    for (size_t i = 0; i < count; i++, rgba += halved ? 8 : 4) {
        texel light = decode_texel(palette, alpha, rgba);
        store_texel(out + i, halved ? (light + decode_texel(palette, alpha, rgba + 4)) * 0.5F : light);
    }
}

// A loop for each kind of alpha.
INLINE void decode_any(const txfi_palette *palette, txfi_alpha alpha, bool halved, const uint8_t *rgba, size_t count,
                       txfi_light *out)
{
    if (alpha == TXFI_ALPHA_OPAQUE)
        decode_run(palette, TXFI_ALPHA_OPAQUE, halved, rgba, count, out);
    else if (alpha == TXFI_ALPHA_STRAIGHT)
        decode_run(palette, TXFI_ALPHA_STRAIGHT, halved, rgba, count, out);
    else
        decode_run(palette, TXFI_ALPHA_AS_IS, halved, rgba, count, out);
}

static void decode(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count, txfi_light *out)
{
    decode_any(palette, alpha, false, rgba, count, out);
}

static void decode_halve(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count,
                         txfi_light *out)
{
    decode_any(palette, alpha, true, rgba, count, out);
}

// The sRGB curve, from 0 to 255. Its power is a least-squares polynomial in the fourth root, right to 0.02.
INLINE reals srgb_curve(reals light)
{
    reals root = SQUARE_ROOT(light);
    root = SQUARE_ROOT(root);
    reals power = (((19.77667F * root - 82.83F) * root + 283.5709F) * root + 51.12978F) * root - 16.63342F;
    return pick_reals(light <= 0.0031308F, light * (12.92F * 255), power);
}

INLINE words encode_lanes(const txfi_light *light, bool srgb)
{
    const uint8_t *from[LANES];
    UNROLLED_FOR (size_t lane = 0; lane < LANES; lane++)
        from[lane] = (const uint8_t *)(light + lane);
    words channels[4];
    UNROLLED_FOR (size_t i = 0; i < 4; i++)
        channels[i] = load_quarters(from, i * sizeof *light);
    transpose(channels);

    reals alpha = clamp_reals((reals)channels[3], 0, 1);
    ints alpha_byte = rounded(alpha * 255);
    // Shaders divide by the alpha that is stored, so colour follows it through its rounding.
    reals scale = all_reals(1);
    if (srgb && lane_bits(alpha < 1) != 0)
        scale = to_reals(alpha_byte) / (max_reals(alpha, all_reals(0x1p-16F)) * 255);
    words texels = (words)alpha_byte << 24;
    UNROLLED_FOR (uint32_t i = 0; i < 3; i++) {
        reals value = min_reals(max_reals((reals)channels[i], all_reals(0)), srgb ? alpha : all_reals(1));
        texels |= (words)rounded(srgb ? srgb_curve(value * scale) : value * 255) << 8 * i;
    }
    return texels;
}

static void encode(const txfi_light *light, uint32_t count, bool srgb, uint8_t *rgba)
{
    for (size_t done = 0; done < count; done += LANES) {
        // A short end goes back over texels that are done, unless there are none.
        size_t at = done > 0 && count - done < LANES ? count - LANES : done;
        txfi_light few[LANES];
        if (count < LANES) {
            memset(few, 0, sizeof few);
            light = memcpy(few, light, count * sizeof *light);
        }
        words texels = srgb ? encode_lanes(light + at, true) : encode_lanes(light + at, false);
        if (count < LANES)
            memcpy(rgba, &texels, (size_t)4 * count);
        else
            memcpy(rgba + 4 * at, &texels, sizeof texels);
    }
}

static void halve(const txfi_light *light, uint32_t count, txfi_light *out)
{
    for (size_t i = 0; i < count; i++)
        store_texel(out + i, (load_texel(light + 2 * i) + load_texel(light + 2 * i + 1)) * 0.5F);
}

// A weighted sum, held between the least and the greatest of its terms.
typedef struct texel_sum {
    texel value, least, most;
} texel_sum;

typedef struct reals_sum {
    reals value, least, most;
} reals_sum;

INLINE texel_sum sum_across(const txfi_light *light, const float *weights, uint32_t count)
{
    texel least = load_texel(light), most = least, sum = least * weights[0];
    UNROLLED_FOR (uint32_t tap = 1; tap < count; tap++) {
        texel value = load_texel(light + tap);
        sum += value * weights[tap];
        least = MIN_TEXEL(least, value);
        most = MAX_TEXEL(most, value);
    }
    return (texel_sum){MIN_TEXEL(MAX_TEXEL(sum, least), most), least, most};
}

// Halving an odd size takes five taps nearly everywhere, and trimming a fraction of a texel four.
INLINE texel_sum sum_taps(const txfi_light *light, const txfi_taps *taps)
{
    if (taps->count == 5)
        return sum_across(light + taps->first, taps->weights, 5);
    if (taps->count == 4)
        return sum_across(light + taps->first, taps->weights, 4);
    return sum_across(light + taps->first, taps->weights, taps->count);
}

static void across(const txfi_light *light, const txfi_taps *taps, uint32_t count, txfi_light *out)
{
    for (size_t i = 0; i < count; i++)
        store_texel(out + i, sum_taps(light, taps + i).value);
}

INLINE reals_sum sum_down(const txfi_light *const *rows, size_t at, const float *weights, uint32_t count)
{
    reals least = load_reals(rows[0] + at), most = least, sum = least * weights[0];
    for (uint32_t tap = 1; tap < count; tap++) {
        reals value = load_reals(rows[tap] + at);
        sum += value * weights[tap];
        least = min_reals(least, value);
        most = max_reals(most, value);
    }
    return (reals_sum){min_reals(max_reals(sum, least), most), least, most};
}

INLINE void down_run(const txfi_light *const *rows, txfi_taps taps, uint32_t tap_count, size_t count, txfi_light *out)
{
    const txfi_light *from[TXFI_MAX_TAPS];
    memcpy(from, rows, sizeof from);
    for (size_t i = 0; i < count; i += LANES / 4) {
        reals sum = sum_down(from, i, taps.weights, tap_count).value;
        memcpy(out + i, &sum, sizeof sum);
    }
}

static void down(const txfi_light *const *rows, const txfi_taps *taps, uint32_t count, txfi_light *out)
{
    if (taps->count == 2)
        down_run(rows, *taps, 2, count, out);
    else if (taps->count == 4)
        down_run(rows, *taps, 4, count, out);
    else if (taps->count == 5)
        down_run(rows, *taps, 5, count, out);
    else
        down_run(rows, *taps, taps->count, count, out);
}

// The light that sharpening moves from sum `a` to its neighbour `b`. Each has two neighbours, so it may use half of the
// room that is left in its range.
#define SHARPNESS 0.15625F
#define FLOW(a, b, min, max)                                                                                           \
    min(max(((b).value - (a).value) * SHARPNESS, max((a).value - (a).most, (b).least - (b).value) * 0.5F),             \
        min((a).value - (a).least, (b).most - (b).value) * 0.5F)

static void sharp_across(const txfi_light *light, const txfi_taps *taps, uint32_t count, txfi_light *out)
{
    texel_sum before = sum_taps(light, taps), here = sum_taps(light, taps + 1);
    texel gained = FLOW(before, here, MIN_TEXEL, MAX_TEXEL);
    for (size_t i = 0; i < count; i++) {
        texel_sum after = sum_taps(light, taps + i + 2);
        texel lost = FLOW(here, after, MIN_TEXEL, MAX_TEXEL);
        store_texel(out + i, here.value + (gained - lost));
        here = after;
        gained = lost;
    }
}

// A `tap_count` of 0 stands for those of `taps`.
INLINE void sharp_down_run(const txfi_light *const *rows, const txfi_taps *taps, uint32_t tap_count, size_t count,
                           txfi_light *out)
{
    for (size_t i = 0; i < count; i += LANES / 4) {
        reals_sum sums[3];
        UNROLLED_FOR (int s = 0; s < 3; s++)
            sums[s] = sum_down(rows + taps[s].first, i, taps[s].weights, tap_count ? tap_count : taps[s].count);
        reals value = sums[1].value +
                      (FLOW(sums[0], sums[1], min_reals, max_reals) - FLOW(sums[1], sums[2], min_reals, max_reals));
        memcpy(out + i, &value, sizeof value);
    }
}

static void sharp_down(const txfi_light *const *rows, const txfi_taps *taps, uint32_t count, txfi_light *out)
{
    if (taps[0].count == 4 && taps[1].count == 4 && taps[2].count == 4)
        sharp_down_run(rows, taps, 4, count, out);
    else
        sharp_down_run(rows, taps, 0, count, out);
}

const txfi_filter_kernels TXFI_KERNEL_NAME(txfi_filter) = {decode, encode, halve,        decode_halve,
                                                           across, down,   sharp_across, sharp_down};
