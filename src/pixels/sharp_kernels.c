#include "pixels/filter_sums.h"
#include "pixels/sharp.h"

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

const txfi_sharp_kernels TXFI_KERNEL_NAME(txfi_sharpen) = {sharp_across, sharp_down};
