#include "cli/png_writer.h"

#include <png.h>

static void leave_png(png_structp png, png_const_charp text)
{
    (void)text; // errno says more.
    png_longjmp(png, 1);
}

static void write_header(png_structp png, png_infop info, const png_picture *picture)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // On photographs the default settings take several times as long, for a file that is little smaller.
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(png, info, picture->width, picture->height, picture->deep ? 16 : 8, types[picture->components - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (picture->srgb)
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
    if (picture->padded)
        png_set_filler(png, 0, PNG_FILLER_AFTER);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    png_set_swap(png);
#endif
}

static bool write_rows(png_structp png, const png_picture *picture)
{
    size_t stride = (size_t)picture->width * (picture->components + picture->padded) << picture->deep;
    for (uint32_t y = 0; y < picture->height; y++) {
        const void *row = picture->pixels ? (const char *)picture->pixels + y * stride : picture->row(picture->user, y);
        if (!row)
            return false;
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    return true;
}

static bool write_file(png_structp png, png_infop info, FILE *file, const png_picture *picture)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file);
    write_header(png, info, picture);
    return write_rows(png, picture);
}

bool png_picture_write(FILE *file, void *picture)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);
    bool written = info && write_file(png, info, file, picture);
    png_destroy_write_struct(&png, &info);
    return written;
}
