#include "thumbs/encode.h"

#include "cli/png_writer.h"

#include <inttypes.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

enum { JPEG_QUALITY = 85 };

const char *thumb_extension(thumb_format format)
{
    return format == THUMB_JPG ? "jpg" : format == THUMB_PNG ? "png" : "ppm";
}

// Returns the bytes that are left. Each pixel's alpha is written over by the next pixel.
static size_t drop_alpha(txf_thumbnail *thumbnail)
{
    size_t count = (size_t)thumbnail->width * thumbnail->height;
    uint8_t *bytes = thumbnail->rgba;
    for (size_t i = 1; i < count; i++)
        memmove(bytes + 3 * i, bytes + 4 * i, 4);
    return 3 * count;
}

static bool encode_ppm(FILE *file, txf_thumbnail *thumbnail)
{
    return fprintf(file, "P6\n%" PRIu32 " %" PRIu32 "\n255\n", thumbnail->width, thumbnail->height) > 0 &&
           fwrite(thumbnail->rgba, drop_alpha(thumbnail), 1, file) == 1;
}

static bool encode_png(FILE *file, const txf_thumbnail *thumbnail)
{
    bool alpha = thumbnail->file.alpha;
    png_picture picture = {thumbnail->width, thumbnail->height, .components = alpha ? 4 : 3,
                           .padded = !alpha, .srgb = true,      .pixels = thumbnail->rgba};
    return png_picture_write(file, &picture);
}

static void leave_jpeg(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static bool compress(struct jpeg_compress_struct *jpeg, FILE *file, const txf_thumbnail *thumbnail)
{
    if (setjmp(*(jmp_buf *)jpeg->client_data))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = thumbnail->width;
    jpeg->image_height = thumbnail->height;
    jpeg->input_components = 4;
    jpeg->in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, JPEG_QUALITY, TRUE);
    // A shrunken picture has detail in its colours down to the pixel.
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){thumbnail->rgba + (size_t)4 * thumbnail->width * jpeg->next_scanline},
                             1);
    jpeg_finish_compress(jpeg);
    return true;
}

static bool encode_jpeg(FILE *file, const txf_thumbnail *thumbnail)
{
    jmp_buf escape;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &escape};
    errors.error_exit = leave_jpeg;
    bool written = compress(&jpeg, file, thumbnail);
    jpeg_destroy_compress(&jpeg);
    return written;
}

bool thumb_encode(FILE *file, thumb_format format, txf_thumbnail *thumbnail)
{
    if (format == THUMB_JPG)
        return encode_jpeg(file, thumbnail);
    return format == THUMB_PNG ? encode_png(file, thumbnail) : encode_ppm(file, thumbnail);
}
