#include "pixels/straight.h"

#include <texflow/pixels.h>

void txf_straighten(txf_format format, uint8_t *rgba, size_t count)
{
    for (uint8_t *texel = rgba; texel < rgba + 4 * count; texel += 4) {
        if (texel[3] == UINT8_MAX)
            continue;
        txfi_colour_sum sum = {.srgb = txf_format_is_srgb(format)};
        txfi_colour_add(&sum, texel);
        txfi_colour_straight(&sum, texel);
    }
}
