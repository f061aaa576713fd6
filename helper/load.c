// Opening pictures with libvips. The host has chosen the loader, so no other ever sees a file.
#include "helper.h"

#include "base/numbers.h"
#include "images/date.h"

#include <stdio.h>
#include <unistd.h>

typedef struct loader {
    const char *operation;
    uint32_t pixel_bytes; // About what it holds for each pixel, besides the picture itself.
} loader;

static const loader loaders[TXFI_HELPER_FORMATS] = {
    [TXFI_HELPER_WEBP] = {"webpload_source", 6}, [TXFI_HELPER_TIFF] = {"tiffload_source", 0},
    [TXFI_HELPER_GIF] = {"gifload_source", 1},   [TXFI_HELPER_HEIC] = {"heifload_source", 6},
    [TXFI_HELPER_AVIF] = {"heifload_source", 6}, [TXFI_HELPER_JXL] = {"jxlload_source", 20},
    [TXFI_HELPER_EXR] = {"openexrload", 0},
};

bool load_is_possible(txfi_helper_format format)
{
    return vips_type_find("VipsOperation", loaders[format].operation) != 0;
}

#define IN_ORDER "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR

static VipsImage *run_loader(int file, txfi_helper_format format, double scale)
{
    VipsImage *picture = NULL;
    const char *operation = loaders[format].operation;
    if (format == TXFI_HELPER_EXR) { // This loader takes only a name.
        char name[32];
        (void)snprintf(name, sizeof name, "/dev/fd/%d", file);
        return vips_call(operation, name, &picture, IN_ORDER, NULL) == 0 ? picture : NULL;
    }
    VipsSource *source = lseek(file, 0, SEEK_SET) == 0 ? vips_source_new_from_descriptor(file) : NULL;
    if (!source)
        return NULL;
    int failed = scale < 1 ? vips_call(operation, source, &picture, IN_ORDER, "scale", scale, NULL)
                           : vips_call(operation, source, &picture, IN_ORDER, NULL);
    g_object_unref(source);
    return failed ? NULL : picture;
}

// Puts the result of an operation in the place of its input.
static VipsImage *replace(VipsImage *input, int failed, VipsImage *const *output)
{
    g_object_unref(input);
    return failed ? NULL : *output;
}

static bool is_plain(VipsImage *picture)
{
    VipsInterpretation space = picture->Type;
    return picture->Coding == VIPS_CODING_NONE && space != VIPS_INTERPRETATION_LAB &&
           space != VIPS_INTERPRETATION_LABS && space != VIPS_INTERPRETATION_XYZ;
}

// Leaves grey, RGB or CMYK in bytes, 16-bit words or floats. Floats are linear light.
static VipsImage *make_plain(VipsImage *picture)
{
    VipsImage *next = NULL;
    if (!is_plain(picture))
        return replace(picture, vips_colourspace(picture, &next, VIPS_INTERPRETATION_sRGB, NULL), &next);
    VipsBandFormat format = picture->BandFmt;
    if (format == VIPS_FORMAT_UCHAR || format == VIPS_FORMAT_USHORT)
        return picture;
    if (vips_band_format_isint(format))
        return replace(picture, vips_cast_ushort(picture, &next, "shift", TRUE, NULL), &next);
    if (!vips_image_get_typeof(picture, VIPS_META_ICC_NAME) && picture->Type != VIPS_INTERPRETATION_CMYK)
        return replace(picture, vips_cast_float(picture, &next, NULL), &next);
    // The profile says what these mean.
    picture = replace(picture, vips_linear1(picture, &next, UINT16_MAX, 0.5, NULL), &next);
    return picture ? replace(picture, vips_cast_ushort(picture, &next, NULL), &next) : NULL;
}

VipsImage *load_picture(int file, txfi_helper_format format, const txfi_note *order)
{
    tiff_plan plan = format == TXFI_HELPER_TIFF ? tiff_examine(file) : (tiff_plan){0};
    if (plan.loaded)
        return plan.picture;
    VipsImage *picture = run_loader(file, format, order ? order->scale : 1), *next = NULL;
    if (picture && plan.other_channels > 0 && plan.other_channels < picture->Bands)
        picture = replace(picture,
                          vips_extract_band(picture, &next, 0, "n", picture->Bands - plan.other_channels, NULL), &next);
    // libvips may have rounded a side the other way.
    if (picture && order && (picture->Xsize != (int)order->width || picture->Ysize != (int)order->height))
        picture = replace(
            picture,
            vips_embed(picture, &next, 0, 0, (int)order->width, (int)order->height, "extend", VIPS_EXTEND_COPY, NULL),
            &next);
    return picture ? make_plain(picture) : NULL;
}

txfi_note load_describe(VipsImage *picture, txfi_helper_format format, const void **profile)
{
    size_t profile_size = 0;
    if (vips_image_get_typeof(picture, VIPS_META_ICC_NAME))
        vips_image_get_blob(picture, VIPS_META_ICC_NAME, profile, &profile_size);
    txfi_layout layout = rows_layout(picture);
    txfi_note note = {
        .kind = TXFI_NOTE_HEADER,
        .format = format,
        .bytes = profile_size <= TXFI_MAX_PROFILE_BYTES ? (uint32_t)profile_size : 0,
        .width = (uint32_t)picture->Xsize,
        .height = (uint32_t)picture->Ysize,
        .layout = layout,
        .grey = picture->Bands < 3,
        .alpha = layout != TXFI_LAYOUT_CMYK8 && (picture->Bands == 2 || picture->Bands >= 4),
    };
    // libheif has already turned the picture, as the container says. Its EXIF data only repeats that.
    if (format != TXFI_HELPER_HEIC && format != TXFI_HELPER_AVIF)
        note.orientation = (uint32_t)vips_image_get_orientation(picture);

    const char *taken = NULL;
    if (vips_image_get_typeof(picture, META_TAKEN) && vips_image_get_string(picture, META_TAKEN, &taken) == 0)
        note.taken = txfi_exif_date(taken);

    // TIFF is read in strips or tiles, and the rest whole.
    const uint32_t tiff_rows = 1024;
    uint64_t pixels =
        (uint64_t)note.width * (format == TXFI_HELPER_TIFF ? TXFI_MIN(note.height, tiff_rows) : note.height);
    uint64_t pixel_bytes = vips_format_sizeof(picture->BandFmt) * (uint64_t)picture->Bands;
    note.memory = note.least_memory = pixels * (pixel_bytes + loaders[format].pixel_bytes);
    // An animation's first frame may be a part of the canvas, which shrinking would move.
    if (format == TXFI_HELPER_WEBP && TXFI_MIN(note.width, note.height) >= 64 && vips_image_get_n_pages(picture) == 1) {
        note.max_shift = 3;
        note.least_memory = pixels * 4; // Lossless data is still decoded whole.
    }
    return note;
}
