// Thumbnails of pixels that are already in memory.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/scaler.h"

#include <texflow/thumbnails.h>

uint32_t txfi_fit_side(uint32_t side, uint32_t longest, uint32_t size)
{
    return longest <= size ? side : txfi_clamp(((uint64_t)side * size + longest / 2) / longest, 1, size);
}

txfi_light txfi_light_of(const txfi_palette *palette, uint32_t rgb)
{
    txfi_light light = {{0, 0, 0, 1}};
    for (uint32_t c = 0; c < 3; c++)
        light.channels[c] = palette->primaries[c][rgb >> (16 - 8 * c) & 255].channels[c];
    return light;
}

void txf_thumbnail_fit(uint32_t width, uint32_t height, uint32_t size, txf_thumbnail *out)
{
    out->width = txfi_fit_side(width, TXFI_MAX(width, height), size);
    out->height = txfi_fit_side(height, TXFI_MAX(width, height), size);
}

txf_result txf_thumbnail_scale(const uint8_t *rgba, uint32_t width, uint32_t height, const txf_thumbnail_desc *desc,
                               const txf_allocator *allocator, const txf_thumbnail *out)
{
    const txf_allocator chosen = allocator ? *allocator : (txf_allocator){0};
    txfi_palette palette;
    txfi_palette_plain(&palette, true);
    txfi_light background = txfi_light_of(&palette, desc->background);
    const txfi_scaler_desc scaling = {
        .x = {width, 0, out->width},
        .y = {height, 0, out->height},
        .palette = &palette,
        .alpha = TXFI_ALPHA_STRAIGHT,
        .background = desc->flatten ? &background : NULL,
        .rgba = out->rgba,
    };
    txfi_scaler *scaler = txfi_scaler_create(&chosen, &scaling);
    if (!scaler)
        return TXF_ERROR_MEMORY;
    for (size_t y = 0; y < height; y++)
        txfi_scaler_push(scaler, rgba + 4 * y * width);
    txfi_release(&chosen, scaler);
    return TXF_OK;
}
