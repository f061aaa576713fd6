// The command's PNG writer, which takes a row at a time.
#ifndef PNG_WRITER_H
#define PNG_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct png_picture {
    uint32_t width, height;
    uint32_t components; // Grey, grey and alpha, RGB, or RGBA.
    bool deep;           // Samples are 16-bit numbers in the machine's byte order, and not bytes.
    bool padded;         // Each RGB pixel is followed by a sample that is dropped.
    bool srgb;
    const void *pixels; // With no gaps between rows. NULL selects `row`.
    // Asked for each row in turn. NULL ends the writing, as a failure.
    const void *(*row)(void *user, uint32_t y);
    void *user;
} png_picture;

// `picture` is a png_picture, so that this can be the `fill` of folder_write. errno says why it failed.
bool png_picture_write(FILE *file, void *picture);

#endif
