#include "images/preview.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "images/scaler.h"

#include <string.h>

enum {
    MAX_PIXELS = 1 << 18, // Cameras write 160x120, and phones up to 512x384.
    BAR_BRIGHTNESS = 24,
};

static uint8_t *decode_whole(txfi_picture *small, txfi_colours *colours)
{
    if (txfi_picture_start(small, colours, 0, false) != TXF_OK)
        return NULL;
    size_t stride = (size_t)4 * small->row_width;
    uint8_t *rgba = txfi_allocate(small->decoder.allocator, small->row_count, stride);
    while (rgba && small->rows_read < small->row_count) {
        const uint8_t *row = NULL;
        if (txfi_picture_read(small, &row) != TXF_OK || small->decoder.damage.result != TXF_OK) {
            txfi_release(small->decoder.allocator, rgba);
            return NULL;
        }
        if (row)
            memcpy(rgba + (small->rows_read - 1) * stride, row, stride);
    }
    return rgba;
}

static bool dark_outside(const uint8_t *rgba, uint32_t width, uint32_t height, txf_rect inner)
{
    uint64_t sum = 0, count = 0;
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++, rgba += 4) {
            if (x - (uint32_t)inner.x >= inner.width || y - (uint32_t)inner.y >= inner.height) {
                sum += TXFI_MAX(TXFI_MAX(rgba[0], rgba[1]), rgba[2]);
                count++;
            }
        }
    }
    return sum <= count * BAR_BRIGHTNESS;
}

// The part that shows the picture. Empty if it cannot be of this picture, as after a turn that left it behind.
static txf_rect find_content(const uint8_t *rgba, uint32_t width, uint32_t height, const txfi_header *whole)
{
    // Bars are rounded up, so that none of them stays.
    uint32_t fit_width = txfi_clamp((uint64_t)height * whole->width / whole->height, 1, width);
    uint32_t fit_height = txfi_clamp((uint64_t)width * whole->height / whole->width, 1, height);
    uint32_t left = TXFI_MIN(width - fit_width + 1, width - 1) / 2;
    uint32_t top = TXFI_MIN(height - fit_height + 1, height - 1) / 2;
    txf_rect inner = {(int32_t)left, (int32_t)top, width - 2 * left, height - 2 * top};
    if (dark_outside(rgba, width, height, inner))
        return inner;
    // Some cameras squeeze the picture instead.
    bool near = 5 * fit_width >= 4 * width && 5 * fit_height >= 4 * height;
    return near ? (txf_rect){0, 0, width, height} : (txf_rect){0};
}

static bool scale(const txfi_picture *picture, const txfi_picture *small, const uint8_t *stored, txfi_scaler_desc desc)
{
    txf_rect content = find_content(stored, small->row_width, small->row_count, &picture->decoder.header);
    desc.x.extent = content.width;
    desc.y.extent = content.height;
    desc.palette = &small->colour->palette;
    txfi_scaler *scaler = content.width > 0 ? txfi_scaler_create(small->decoder.allocator, &desc) : NULL;
    if (!scaler)
        return false;
    for (size_t y = (size_t)content.y; y < (size_t)content.y + content.height; y++)
        txfi_scaler_push(scaler, stored + 4 * (y * small->row_width + (size_t)content.x));
    txfi_release(small->decoder.allocator, scaler);
    return true;
}

bool txfi_preview_make(const txfi_picture *picture, txfi_colours *colours, uint32_t width, uint32_t height,
                       uint8_t *rgba)
{
    const txfi_decoder *decoder = &picture->decoder;
    txfi_bytes file = decoder->header.preview;
    if (!txfi_jpeg_codec.recognise(file.data, file.size))
        return false;
    txfi_picture small;
    txfi_header *header = &small.decoder.header;
    uint8_t *stored = NULL;
    if (txfi_picture_open(&small, txfi_bytes_input(&file), decoder->spares, decoder->allocator) == TXF_OK &&
        (uint64_t)header->width * header->height <= MAX_PIXELS) {
        // It lies as the picture does, and is in the picture's colours without saying so.
        if (!header->colour.profile && header->layout == decoder->header.layout)
            header->colour = decoder->header.colour;
        stored = decode_whole(&small, colours);
    }
    bool transposed = picture->orientation.transposed;
    txfi_scaler_desc desc = {
        .x.size = transposed ? height : width,
        .y.size = transposed ? width : height,
        .orientation = picture->orientation,
    };
    desc.rgba = rgba;
    bool made = stored && scale(picture, &small, stored, desc);
    txfi_release(decoder->allocator, stored);
    txfi_picture_close(&small);
    return made;
}
