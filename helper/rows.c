// Sending a picture's rows, with four channels whatever it has.
#include "helper.h"

#include "base/numbers.h"

#include <string.h>
#include <sys/socket.h>

enum { BAND_BYTES = 192 << 10 };

bool send_bytes(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

txfi_layout rows_layout(VipsImage *picture)
{
    if (picture->Type == VIPS_INTERPRETATION_CMYK && picture->Bands >= 4)
        return TXFI_LAYOUT_CMYK8;
    if (picture->BandFmt == VIPS_FORMAT_FLOAT)
        return TXFI_LAYOUT_LIGHT;
    return picture->BandFmt == VIPS_FORMAT_USHORT ? TXFI_LAYOUT_RGBA16 : TXFI_LAYOUT_RGBA8;
}

// `opaque` is one sample, of `size` bytes.
static inline void widen(const uint8_t *from, size_t bands, size_t size, const void *opaque, size_t count, uint8_t *to)
{
    for (size_t i = 0; i < count; i++, from += bands * size, to += 4 * size) {
        for (size_t c = 0; c < 3; c++)
            memcpy(to + c * size, from + (bands < 3 ? 0 : c) * size, size);
        memcpy(to + 3 * size, bands == 2 || bands >= 4 ? from + (bands == 2 ? 1 : 3) * size : opaque, size);
    }
}

// The usual case. Each pixel but the last is copied with the first byte of the next, which becomes its alpha.
static void widen_rgb(const uint8_t *from, size_t count, uint8_t *to)
{
    const uint32_t alpha = GUINT32_FROM_BE(255);
    for (size_t i = 0; i + 1 < count; i++) {
        uint32_t pixel = 0;
        memcpy(&pixel, from + 3 * i, sizeof pixel);
        pixel |= alpha;
        memcpy(to + 4 * i, &pixel, sizeof pixel);
    }
    widen(from + 3 * (count - 1), 3, 1, &(uint8_t){UINT8_MAX}, 1, to + 4 * (count - 1));
}

static void invert_inks(VipsImage *picture, const uint8_t *from, uint8_t *to)
{
    for (size_t i = 0; i < (size_t)picture->Xsize * 4; i++) {
        size_t at = i / 4 * (size_t)picture->Bands + i % 4;
        to[i] = (uint8_t) ~(picture->BandFmt == VIPS_FORMAT_USHORT ? ((const uint16_t *)from)[at] >> 8 : from[at]);
    }
}

// Older versions of libvips scale an EXR file's alpha to 255.
static void divide_by_alpha(float *texel, size_t count)
{
    const float opaque = VIPS_MAJOR_VERSION == 8 && VIPS_MINOR_VERSION < 15 ? 255 : 1;
    for (; count > 0; count--, texel += 4) {
        texel[3] /= opaque;
        for (size_t c = 0; c < 3 && texel[3] > 0 && texel[3] < 1; c++)
            texel[c] /= texel[3];
    }
}

static void convert_row(VipsImage *picture, const uint8_t *from, bool premultiplied, uint8_t *to)
{
    size_t bands = (size_t)picture->Bands, count = (size_t)picture->Xsize;
    txfi_layout layout = rows_layout(picture);
    if (layout == TXFI_LAYOUT_CMYK8)
        invert_inks(picture, from, to);
    else if (bands == 4)
        memcpy(to, from, count * txfi_layout_bytes(layout));
    else if (layout == TXFI_LAYOUT_LIGHT)
        widen(from, bands, sizeof(float), &(float){1}, count, to);
    else if (layout == TXFI_LAYOUT_RGBA16)
        widen(from, bands, sizeof(uint16_t), &(uint16_t){UINT16_MAX}, count, to);
    else if (bands == 3)
        widen_rgb(from, count, to);
    else
        widen(from, bands, 1, &(uint8_t){UINT8_MAX}, count, to);
    if (premultiplied && layout == TXFI_LAYOUT_LIGHT)
        divide_by_alpha((float *)to, count);
}

bool rows_send(int socket, VipsImage *picture, bool premultiplied)
{
    size_t row_bytes = (size_t)picture->Xsize * txfi_layout_bytes(rows_layout(picture));
    int band_rows = (int)TXFI_MAX(BAND_BYTES / row_bytes, 1U);
    uint8_t *band = g_malloc((size_t)band_rows * row_bytes);
    VipsRegion *region = vips_region_new(picture);
    bool sent = region != NULL;
    for (int top = 0; sent && top < picture->Ysize; top += band_rows) {
        VipsRect rect = {0, top, picture->Xsize, TXFI_MIN(band_rows, picture->Ysize - top)};
        if (vips_region_prepare(region, &rect) != 0) {
            sent = false;
            break;
        }
        const uint8_t *first = VIPS_REGION_ADDR_TOPLEFT(region);
        for (int y = 0; y < rect.height; y++)
            convert_row(picture, first + (size_t)y * VIPS_REGION_LSKIP(region), premultiplied,
                        band + (size_t)y * row_bytes);
        size_t size = (size_t)rect.height * row_bytes;
        sent = txfi_note_send(socket, (txfi_note){.kind = TXFI_NOTE_ROWS, .bytes = (uint32_t)size}, -1) == 0 &&
               send_bytes(socket, band, size);
    }
    if (region)
        g_object_unref(region);
    g_free(band);
    return sent;
}
