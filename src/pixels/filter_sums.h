// The weighted sums that the kernels of both filters are made of.
#ifndef TXFI_FILTER_SUMS_H
#define TXFI_FILTER_SUMS_H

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

#ifdef X86
#define MIN_TEXEL _mm_min_ps
#define MAX_TEXEL _mm_max_ps
#else
#define MIN_TEXEL min_reals
#define MAX_TEXEL max_reals
#endif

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

#endif
