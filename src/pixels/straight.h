// Taking alpha back out of premultiplied texels.
#ifndef TXFI_STRAIGHT_H
#define TXFI_STRAIGHT_H

#include "base/numbers.h"
#include "pixels/srgb.h"

#include <stdbool.h>

// Of up to 256 texels, in linear light. It starts zeroed but for `srgb`.
typedef struct txfi_colour_sum {
    bool srgb;
    uint32_t light[3], alpha;
} txfi_colour_sum;

static inline void txfi_colour_add(txfi_colour_sum *sum, const uint8_t texel[4])
{
    for (uint32_t i = 0; i < 3 && texel[3] > 0; i++)
        sum->light[i] += sum->srgb ? txfi_srgb_to_linear(texel[i]) : texel[i] * 257U;
    sum->alpha += texel[3];
}

// Leaves `rgb` alone if every texel was clear.
static inline void txfi_colour_straight(const txfi_colour_sum *sum, uint8_t rgb[3])
{
    for (uint32_t i = 0; i < 3 && sum->alpha > 0; i++) {
        uint32_t straight = TXFI_MIN((sum->light[i] * 255 + sum->alpha / 2) / sum->alpha, TXFI_LINEAR_MAX);
        rgb[i] = sum->srgb ? txfi_linear_to_srgb((uint16_t)straight) : (uint8_t)((straight + 128) / 257);
    }
}

#endif
