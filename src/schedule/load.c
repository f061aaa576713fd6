#include "schedule/load.h"

#include <stdarg.h>
#include <stdio.h>

txf_result txf_load_set_size(txf_load *load, uint32_t width, uint32_t height, uint32_t flags)
{
    if (width == 0 || height == 0 || width > TXF_MAX_SIZE || height > TXF_MAX_SIZE)
        return TXF_ERROR_LIMIT;
    uint32_t all_flags = load->flags | (flags & TXF_TEXTURE_PREMULTIPLIED);
    if (load->width != 0)
        return load->width == width && load->height == height && load->flags == all_flags ? TXF_OK : TXF_ERROR_CHANGED;

    load->width = width;
    load->height = height;
    load->flags = all_flags;
    uint32_t level = txf_level_fitting(width, height, ((txfi_load *)load)->base_size);
    for (txf_page *page = load->pages; page; page = page->next) {
        page->level = level;
        page->rect = txf_page_rect(width, height, level, 0, 0);
    }
    return TXF_OK;
}

txf_step txf_load_fail(txf_load *load, txf_result result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(load->message, sizeof load->message, format, arguments);
    va_end(arguments);
    load->result = result;
    return TXF_STEP_DONE;
}

bool txf_load_cancelled(const txf_load *load)
{
    return atomic_load_explicit(&((const txfi_load *)load)->cancelled, memory_order_relaxed);
}
