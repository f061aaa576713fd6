// texflow-decode: the program that runs libvips and LibRaw for the library. images/helper/protocol.h says how they
// talk.
#ifndef HELPER_H
#define HELPER_H

#include "images/decoder.h"
#include "images/helper/protocol.h"

#include <vips/vips.h>

// Where libvips keeps the date, as text that starts as in EXIF.
#define META_TAKEN "exif-ifd2-DateTimeOriginal"

// The first frame or page, at the size of a START note, or at its own if `order` is NULL. Its rows are to be read in
// order. NULL on failure, with the cause in libvips' error buffer.
VipsImage *load_picture(int file, txfi_helper_format format, const txfi_note *order);
// Whether this libvips has the format's loader.
bool load_is_possible(txfi_helper_format format);
// The HEADER note for a picture at full size. Sets `*profile` if it has bytes.
txfi_note load_describe(VipsImage *picture, txfi_helper_format format, const void **profile);

typedef struct tiff_plan {
    int other_channels; // At the end of each pixel. They are saved selections or infrared, and not alpha.
    bool loaded;        // libvips cannot read it, so libtiff has been asked,
    VipsImage *picture; // with this result, as from load_picture.
} tiff_plan;

tiff_plan tiff_examine(int file);
// As from txfi_exif_date. libvips reads no EXIF data from TIFF.
int64_t tiff_date(int file);

typedef struct raw_preview {
    bool is_raw;
    uint32_t orientation; // As in EXIF.
    int64_t taken;        // As from txfi_exif_date.
    int jpeg;             // A descriptor, or negative.
    VipsImage *bitmap;    // The preview of a camera that stores it uncompressed, or NULL.
} raw_preview;

// The largest preview in a camera RAW file.
raw_preview raw_find_preview(int file);

txfi_layout rows_layout(VipsImage *picture);
// Sends every row. False on failure, with the cause in libvips' error buffer.
bool rows_send(int socket, VipsImage *picture, bool premultiplied);
bool send_bytes(int socket, const void *bytes, size_t size);

#endif
