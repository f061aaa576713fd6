#include "pixels/filter_kernels.h"

#include "pixels/filter_sums.h"

#ifdef X86
#define SQUARE_ROOT X86(sqrt_ps)
#else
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

static void across(const txfi_light *light, const txfi_taps *taps, uint32_t count, txfi_light *out)
{
    for (size_t i = 0; i < count; i++)
        store_texel(out + i, sum_taps(light, taps + i).value);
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

const txfi_filter_kernels TXFI_KERNEL_NAME(txfi_filter) = {decode, encode, halve, decode_halve, across, down};
