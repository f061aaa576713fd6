// The thumbnail in a JPEG file's EXIF data: a quick likeness, which may be stale.
#ifndef TXFI_PREVIEW_H
#define TXFI_PREVIEW_H

#include "images/picture.h"

// `picture` is open and not started, so its true size is known and only its header has been read. This reads no more,
// and the picture can still be started. Fills `rgba`, with no padding, with the likeness at `width` by `height`, such
// as a level's size: upright, opaque sRGB, and without the bars that fit it to another shape.
// False if the file has none that can be used.
bool txfi_preview_make(const txfi_picture *picture, txfi_colours *colours, uint32_t width, uint32_t height,
                       uint8_t *rgba);

#endif
