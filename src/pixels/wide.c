#include "pixels/wide.h"

void txfi_wide_page_write(const txf_load *load, txf_page *page, const uint8_t *rgba, size_t stride)
{
    if (page->rect.width <= TXF_BASE_SIZE && page->rect.height <= TXF_BASE_SIZE) // It may need its mean.
        txf_page_write(load, page, rgba, stride);
    else
        txfi_wide_encode(txfi_isa_best(), page->format, rgba, stride, page->rect.width, page->rect.height, page->data);
}
