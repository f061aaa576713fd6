// libpng writes the chunks, and ISA-L deflates the rows, which it does several times faster than zlib.
#include "cli/png_writer.h"

#include <isa-l/igzip_lib.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

typedef struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_SMALL], chunk[CHUNK_BYTES];
    uint8_t rows[]; // That above, as PNG stores it. Then a filter's number, and the differences from that row.
} deflater;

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
    png_set_IHDR(png, info, picture->width, picture->height, picture->deep ? 16 : 8, types[picture->components - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (picture->srgb)
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
}

static size_t stored_bytes(const png_picture *picture)
{
    return (size_t)picture->width * picture->components << picture->deep;
}

// Without padding, and with the high byte first.
static void store_row(const png_picture *picture, const uint8_t *restrict row, uint8_t *restrict out)
{
    size_t samples = (size_t)picture->width * picture->components;
    if (picture->deep) {
        for (size_t i = 0; i < samples; i++) {
            uint16_t sample = 0;
            memcpy(&sample, row + 2 * (picture->padded ? i + i / 3 : i), sizeof sample);
            png_save_uint_16(out + 2 * i, sample);
        }
    } else if (picture->padded) {
        for (size_t x = 0; x < picture->width; x++)
            memcpy(out + 3 * x, row + 4 * x, 4); // The next pixel covers the fourth byte.
    } else {
        memcpy(out, row, samples);
    }
}

// Choosing a filter for each row takes several times as long, for a file that is little smaller.
static void filter_up(uint8_t *restrict row, uint8_t *restrict above, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = row[i];
        row[i] = (uint8_t)(byte - above[i]);
        above[i] = byte;
    }
}

static bool deflate_input(png_structp png, deflater *self)
{
    struct isal_zstream *stream = &self->stream;
    for (bool more = true; more;) {
        if (isal_deflate(stream) != COMP_OK)
            return false;
        bool ended = stream->internal_state.state == ZSTATE_END;
        if (ended || stream->avail_out == 0) {
            png_write_chunk(png, (png_const_bytep) "IDAT", self->chunk, CHUNK_BYTES - stream->avail_out);
            stream->next_out = self->chunk;
            stream->avail_out = CHUNK_BYTES;
        }
        more = stream->end_of_stream ? !ended : stream->avail_in > 0;
    }
    return true;
}

static bool write_rows(png_structp png, const png_picture *picture, deflater *self)
{
    size_t stride = (size_t)picture->width * (picture->components + picture->padded) << picture->deep;
    size_t size = stored_bytes(picture);
    uint8_t *line = self->rows + size;
    for (uint32_t y = 0; y < picture->height; y++) {
        const void *row = picture->pixels ? (const char *)picture->pixels + y * stride : picture->row(picture->user, y);
        if (!row)
            return false;
        line[0] = PNG_FILTER_VALUE_UP;
        store_row(picture, row, line + 1);
        filter_up(line + 1, self->rows, size);
        self->stream.next_in = line;
        self->stream.avail_in = (uint32_t)size + 1;
        self->stream.end_of_stream = y + 1 == picture->height;
        if (!deflate_input(png, self))
            return false;
    }
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
    return true;
}

static bool write_file(png_structp png, png_infop info, FILE *file, const png_picture *picture, deflater *rows)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file);
    write_header(png, info, picture);
    return write_rows(png, picture, rows);
}

static deflater *deflater_create(size_t row_bytes)
{
    deflater *self = malloc(sizeof *self + 2 * row_bytes + 2);
    if (!self)
        return NULL;
    memset(self->rows, 0, row_bytes);
    isal_deflate_init(&self->stream);
    self->stream.gzip_flag = IGZIP_ZLIB;
    self->stream.level = 1;
    self->stream.level_buf = self->tables;
    self->stream.level_buf_size = sizeof self->tables;
    self->stream.next_out = self->chunk;
    self->stream.avail_out = CHUNK_BYTES;
    return self;
}

bool png_picture_write(FILE *file, void *picture)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);
    deflater *rows = deflater_create(stored_bytes(picture));
    bool written = info && rows && write_file(png, info, file, picture, rows);
    free(rows);
    png_destroy_write_struct(&png, &info);
    return written;
}
