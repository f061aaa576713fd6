#include "pixels/encode.h"

#include "base/numbers.h"
#include "pixels/decode.h"
#include "pixels/srgb.h"

#include <math.h>
#include <string.h>
#include <texflow/pixels.h>

static void encode_hdr(txf_format format, const uint8_t *texels, size_t texel_bytes, size_t stride, uint32_t width,
                       uint32_t height, uint8_t *out)
{
    for (size_t y = 0; y < height; y += TXF_BLOCK_SIZE) {
        for (size_t x = 0; x < width; x += TXF_BLOCK_SIZE, out += txf_pool_block_bytes(TXF_POOL_BC6H)) {
            txfi_light block[16];
            for (size_t i = 0; i < 16; i++) {
                const uint8_t *texel = texels + (y + i / 4) * stride + (x + i % 4) * texel_bytes;
                if (texel_bytes == sizeof *block)
                    memcpy(&block[i], texel, sizeof *block);
                else
                    block[i] = (txfi_light){{(float)texel[0] / 255, (float)texel[1] / 255, (float)texel[2] / 255, 1}};
            }
            txfi_encode_bc6h(block, txf_format_is_signed(format), out);
        }
    }
}

void txfi_encode_with(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride, uint32_t width,
                      uint32_t height, void *out)
{
    bool is_signed = txf_format_is_signed(format);
    switch (txf_format_pool(format)) {
    case TXF_POOL_BC7: TXFI_CORE_KERNEL(txfi_bc7, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC1: TXFI_CORE_KERNEL(txfi_bc1, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC2: TXFI_CORE_KERNEL(txfi_bc2, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC3: TXFI_CORE_KERNEL(txfi_bc3, isa)->encode(rgba, stride, width, height, out); break;
    case TXF_POOL_BC4:
        (is_signed ? TXFI_CORE_KERNEL(txfi_bc4_signed, isa) : TXFI_CORE_KERNEL(txfi_bc4, isa))
            ->encode(rgba, stride, width, height, out);
        break;
    case TXF_POOL_BC5:
        (is_signed ? TXFI_CORE_KERNEL(txfi_bc5_signed, isa) : TXFI_CORE_KERNEL(txfi_bc5, isa))
            ->encode(rgba, stride, width, height, out);
        break;
    case TXF_POOL_BC6H: encode_hdr(format, rgba, 4, stride, width, height, out); break;
    default:
        for (size_t y = 0; y < height; y++)
            memcpy((uint8_t *)out + y * width * 4, rgba + y * stride, (size_t)width * 4);
    }
}

void txf_encode(txf_format format, const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height, void *out)
{
    txfi_encode_with(txfi_isa_best(), format, rgba, stride, width, height, out);
}

void txfi_encode_texels(txf_format format, const void *texels, size_t stride, uint32_t width, uint32_t height,
                        void *out)
{
    if (txf_format_pool(format) == TXF_POOL_BC6H)
        encode_hdr(format, texels, sizeof(txfi_light), stride, width, height, out);
    else
        txf_encode(format, texels, stride, width, height, out);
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
    uint32_t mean = mean_of(txf_format_is_srgb(format), false, rgba, stride, width, height);
    return txf_format_pool(format) == TXF_POOL_BC6H ? mean | 0xff000000U : mean;
}

// The top byte, inverted, holds a power of two from -15 to 16 in five bits, and then the three signs.
static uint32_t hdr_mean(const txfi_light *texels, uint32_t width, uint32_t height)
{
    float sums[3] = {0};
    for (uint32_t i = 0; i < width * height; i++) {
        for (int c = 0; c < 3; c++)
            sums[c] += texels[i / width * TXF_BASE_SIZE + i % width].channels[c] / (float)(width * height);
    }
    int power = 0;
    (void)frexpf(fmaxf(fmaxf(fabsf(sums[0]), fabsf(sums[1])), fmaxf(fabsf(sums[2]), 0x1p-16F)), &power);
    uint32_t mean = ((uint32_t)power & 31) << 24;
    for (uint32_t c = 0; c < 3; c++)
        mean |= (uint32_t)lrintf(ldexpf(fabsf(sums[c]), -power) * 255) << 8 * c | (uint32_t)(sums[c] < 0) << (29 + c);
    return mean ^ 0xff000000U;
}

// The texels of its level that a base page holds. Empty for any other page.
static txf_rect base_texels(const txf_load *load, const txf_page *page)
{
    txf_rect rect = page->rect;
    if (rect.width > TXF_BASE_SIZE || rect.height > TXF_BASE_SIZE || rect.x != 0 || rect.y != 0)
        return (txf_rect){0};
    return (txf_rect){.width = TXFI_MIN(txf_level_size(load->width, page->level), rect.width),
                      .height = TXFI_MIN(txf_level_size(load->height, page->level), rect.height)};
}

static void set_mean(const txf_load *load, txf_page *page, txf_rect own, const uint8_t *rgba, size_t stride)
{
    if (txf_format_is_srgb(page->format) && !(load->flags & (TXF_TEXTURE_PREMULTIPLIED | TXF_TEXTURE_OPAQUE)))
        page->mean = mean_of(true, true, rgba, stride, own.width, own.height);
    else
        page->mean = txf_mean(page->format, rgba, stride, own.width, own.height);
}

void txf_page_write(const txf_load *load, txf_page *page, const uint8_t *rgba, size_t stride)
{
    txf_encode(page->format, rgba, stride, page->rect.width, page->rect.height, page->data);
    txf_rect own = base_texels(load, page);
    if (own.width > 0)
        set_mean(load, page, own, rgba, stride);
}

void txfi_page_measure(const txf_load *load, txf_page *page)
{
    txf_rect own = base_texels(load, page);
    if (own.width == 0)
        return;
    txfi_light texels[TXF_BASE_SIZE * TXF_BASE_SIZE];
    size_t stride = TXF_BASE_SIZE * txfi_texel_bytes(page->format);
    txfi_decode_texels(page->format, page->data, page->rect.width, page->rect.height, texels, stride);
    if (txf_format_pool(page->format) == TXF_POOL_BC6H)
        page->mean = hdr_mean(texels, own.width, own.height);
    else
        set_mean(load, page, own, (const uint8_t *)texels, stride);
}
