#include "pixels/light.h"

#include "base/numbers.h"
#include "pixels/filter_kernels.h"
#include "pixels/srgb.h"

#include <string.h>

void txfi_palette_plain(txfi_palette *palette, bool srgb)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        float value = srgb ? (float)txfi_srgb_to_linear((uint8_t)byte) / TXFI_LINEAR_MAX : (float)byte / 255;
        palette->primaries[0][byte] = (txfi_light){{value, 0, 0, 1}};
        palette->primaries[1][byte] = (txfi_light){{0, value, 0, 0}};
        palette->primaries[2][byte] = (txfi_light){{0, 0, value, 0}};
    }
}

bool txfi_texels_opaque(const uint8_t *rgba, uint32_t count)
{
    uint32_t __attribute__((vector_size(16))) all = {0}, four;
    size_t i = 0;
    for (all = ~all; i + 4 <= count; i += 4) {
        memcpy(&four, rgba + 4 * i, sizeof four);
        all &= four;
    }
    uint32_t common = UINT32_MAX;
    for (size_t lane = 0; lane < 4; lane++)
        common &= all[lane];
    for (; i < count; i++) {
        uint32_t texel = 0;
        memcpy(&texel, rgba + 4 * i, sizeof texel);
        common &= texel;
    }
    return ((const uint8_t *)&common)[3] == 255;
}

void txfi_texels_convert(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count,
                         uint8_t *out)
{
    const txfi_filter_kernels *kernels = TXFI_CORE_KERNEL(txfi_filter, txfi_isa_best());
    txfi_light light[256];
    for (size_t done = 0; done < count; done += TXFI_COUNT(light)) {
        uint32_t run = (uint32_t)TXFI_MIN(count - done, TXFI_COUNT(light));
        kernels->decode(palette, alpha, rgba + 4 * done, run, light);
        kernels->encode(light, run, true, out + 4 * done);
    }
}

void txfi_light_encode(const txfi_light *light, uint32_t count, bool srgb, uint8_t *rgba)
{
    TXFI_CORE_KERNEL(txfi_filter, txfi_isa_best())->encode(light, count, srgb, rgba);
}
