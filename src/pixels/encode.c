#include "pixels/encode.h"

#include "base/numbers.h"
#include "pixels/srgb.h"

#include <string.h>
#include <texflow/pixels.h>

void txfi_encode_with(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride, uint32_t width,
                      uint32_t height, void *out)
{
    switch (txf_format_pool(format)) {
    case TXF_POOL_BC7: TXFI_KERNEL(txfi_bc7, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC4: TXFI_KERNEL(txfi_bc4, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC5: TXFI_KERNEL(txfi_bc5, isa)->encode(rgba, stride, width, height, out); break;
    default:
        for (size_t y = 0; y < height; y++)
            memcpy((uint8_t *)out + y * width * 4, rgba + y * stride, (size_t)width * 4);
    }
}

void txf_encode(txf_format format, const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    txfi_encode_with(txfi_isa_best(), format, rgba, stride, width, height, out);
}

static uint64_t divide_to_nearest(uint64_t value, uint64_t divisor)
{
    return (value + divisor / 2) / divisor;
}

// Colour that is weighted by alpha counts for nothing where it is clear, unless all of it is.
static inline uint32_t mean_of(bool srgb, bool by_alpha, const uint8_t *rgba, size_t stride, uint32_t width,
                               uint32_t height)
{
    uint64_t plain[3] = {0};
    uint64_t weighted[3] = {0};
    uint64_t alpha = 0;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            const uint8_t *texel = rgba + y * stride + x * 4;
            for (int c = 0; c < 3; c++) {
                uint64_t value = srgb ? txfi_srgb_to_linear(texel[c]) : texel[c];
                plain[c] += value;
                weighted[c] += by_alpha ? value * texel[3] : 0;
            }
            alpha += texel[3];
        }
    }
    uint64_t count = TXFI_MAX((uint64_t)width * height, 1);
    uint32_t mean = (uint32_t)divide_to_nearest(alpha, count) << 24;
    for (int c = 0; c < 3; c++) {
        uint64_t value =
            by_alpha && alpha > 0 ? divide_to_nearest(weighted[c], alpha) : divide_to_nearest(plain[c], count);
        mean |= (srgb ? txfi_linear_to_srgb((uint16_t)value) : (uint32_t)value) << 8 * c;
    }
    return mean;
}

uint32_t txf_mean(txf_format format, const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height)
{
    return mean_of(txf_format_is_srgb(format), false, rgba, stride, width, height);
}

void txf_page_write(const txf_load *load, txf_page *page, const uint8_t *rgba, size_t stride)
{
    txf_rect rect = page->rect;
    txf_encode(page->format, rgba, stride, rect.width, rect.height, page->data);
    if (rect.width > TXF_BASE_SIZE || rect.height > TXF_BASE_SIZE || rect.x != 0 || rect.y != 0)
        return;
    uint32_t width = TXFI_MIN(txf_level_size(load->width, page->level), rect.width);
    uint32_t height = TXFI_MIN(txf_level_size(load->height, page->level), rect.height);
    if (txf_format_is_srgb(page->format) && !(load->flags & TXF_TEXTURE_PREMULTIPLIED))
        page->mean = mean_of(true, true, rgba, stride, width, height);
    else
        page->mean = txf_mean(page->format, rgba, stride, width, height);
}
