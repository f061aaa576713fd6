// The AVX-512 builds of BC7 and of the filter, for which the core has no room. Only texflow-bake links them. They give
// the same bytes as the core's.
#ifndef TXFI_WIDE_H
#define TXFI_WIDE_H

#include "pixels/encode.h"
#include "pixels/filter.h"

#include <texflow/pixels.h>

// As txfi_filter_start, for the whole of the result.
static inline void txfi_wide_filter_start(txfi_filter *filter, txfi_axis x, txfi_axis y, void *memory)
{
    txfi_filter_start(filter, x, y, (txf_rect){0, 0, x.size, y.size}, memory);
    filter->kernels = TXFI_KERNEL(txfi_filter, txfi_isa_best());
}

// As txfi_encode_with. A few blocks would leave most lanes empty.
static inline void txfi_wide_encode(txfi_isa isa, txf_format format, const uint8_t *rgba, size_t stride, uint32_t width,
                                    uint32_t height, void *out)
{
    if (txf_format_pool(format) == TXF_POOL_BC7 && (uint64_t)width * height > UINT64_C(8) * 16)
        TXFI_KERNEL(txfi_bc7, isa)->encode(rgba, stride, width, height, out);
    else
        txfi_encode_with(isa, format, rgba, stride, width, height, out);
}

// As txf_page_write.
void txfi_wide_page_write(const txf_load *load, txf_page *page, const uint8_t *rgba, size_t stride);

#endif
