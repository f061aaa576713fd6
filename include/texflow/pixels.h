/// Turning RGBA bytes into pages, and back. Every function here may run on any thread.
#ifndef TEXFLOW_PIXELS_H
#define TEXFLOW_PIXELS_H

#include <texflow/source.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Encodes `width` by `height` texels of R, G, B, A bytes, whose rows are `stride` bytes apart, into
/// txf_format_bytes(format, width, height) bytes at `out`. Both sides are multiples of TXF_BLOCK_SIZE.
/// The result is the same on every machine. An alpha of 0 or 255 is kept exactly, if the format has alpha.
TXF_API void txf_encode(txf_format format, const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height,
                        void *out);

/// The reverse: any txf_format_bytes(format, width, height) bytes become rows of R, G, B, A bytes, `stride` bytes
/// apart. Channels that the format lacks read as on a GPU: colour 0, alpha 255.
TXF_API void txf_decode(txf_format format, const void *blocks, uint32_t width, uint32_t height, uint8_t *rgba,
                        size_t stride);

/// Divides the colour of `count` such texels by their alpha, in linear light if `format` is sRGB. Clear ones stay.
TXF_API void txf_straighten(txf_format format, uint8_t *rgba, size_t count);

/// The mean of such texels, for txf_page: averaged in linear light if `format` is sRGB. Any size above 0.
TXF_API uint32_t txf_mean(txf_format format, const uint8_t *rgba, size_t stride, uint32_t width, uint32_t height);

/// Fills a page from the texels of its `rect`. For a base page it sets `mean` too, from those in its level;
/// sRGB colour that is not premultiplied is weighted by alpha there.
TXF_API void txf_page_write(const txf_load *load, txf_page *page, const uint8_t *rgba, size_t stride);

#ifdef __cplusplus
}
#endif
#endif
