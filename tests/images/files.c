#include "images/files.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void insert(test_bytes *file, size_t at, const void *data, size_t size)
{
    uint8_t *bytes = realloc(file->bytes, file->size + size + 1);
    if (!bytes)
        abort();
    memmove(bytes + at + size, bytes + at, file->size - at);
    if (size > 0)
        memcpy(bytes + at, data, size);
    *file = (test_bytes){bytes, file->size + size};
}

enum { TIFF_SIZE = 26 };

// A TIFF header, and a directory that holds only the orientation.
static void make_tiff(uint8_t out[TIFF_SIZE], uint16_t orientation, bool big_endian)
{
    const uint8_t value = (uint8_t)orientation;
    const uint8_t little[TIFF_SIZE] = {'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, value};
    const uint8_t big[TIFF_SIZE] = {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, value};
    memcpy(out, big_endian ? big : little, TIFF_SIZE);
}

static void append_png(png_structp png, png_bytep data, size_t size)
{
    test_bytes *file = png_get_io_ptr(png);
    insert(file, file->size, data, size);
}

static void add_chunks(png_structp png, png_infop info, test_png options)
{
    if (options.type == PNG_COLOR_TYPE_PALETTE) {
        png_color palette[256];
        int count = 1 << options.depth;
        for (int i = 0; i < count; i++)
            memset(&palette[i], i * 255 / (count - 1), sizeof palette[i]);
        png_set_PLTE(png, info, palette, count);
    }
    if (options.clear_black)
        png_set_tRNS(png, info, (png_byte[]){0}, 1, &(png_color_16){0});
    if (options.gamma > 0)
        png_set_gAMA(png, info, options.gamma);
    const double *xy = options.xy;
    if (xy)
        png_set_cHRM(png, info, xy[0], xy[1], xy[2], xy[3], xy[4], xy[5], xy[6], xy[7]);
    if (options.profile.bytes)
        png_set_iCCP(png, info, "profile", 0, options.profile.bytes, (png_uint_32)options.profile.size);
    if (options.orientation) {
        uint8_t tiff[TIFF_SIZE];
        make_tiff(tiff, options.orientation, options.orientation % 2);
        png_set_eXIf_1(png, info, sizeof tiff, tiff);
    }
}

static void pack_row(const uint8_t *rgba, uint32_t width, test_png options, uint8_t *out)
{
    bool colour = options.type == PNG_COLOR_TYPE_RGB || options.type == PNG_COLOR_TYPE_RGBA;
    for (size_t i = 0; i < (size_t)4 * width; i++) {
        bool stored = i % 4 == 0 || (i % 4 == 3 ? options.type & PNG_COLOR_MASK_ALPHA : colour);
        for (int bits = 0; stored && bits < options.depth; bits += 8)
            *out++ = (uint8_t)(options.depth < 8 ? rgba[i] >> (8 - options.depth) : rgba[i]);
    }
}

test_bytes test_png_write(test_image image, test_png options)
{
    test_bytes file = {0};
    options.depth = options.depth > 0 ? options.depth : 8;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_png, NULL);
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_IHDR(png, info, image.width, image.height, options.depth, options.type, options.interlaced, 0, 0);
    add_chunks(png, info, options);
    png_write_info(png, info);
    png_set_packing(png);
    test_image row = test_image_blank(image.width, 2);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--) {
        for (uint32_t y = 0; y < image.height; y++) {
            pack_row(test_texel(image, 0, y), image.width, options, row.rgba);
            png_write_row(png, row.rgba);
        }
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(row.rgba);
    return file;
}

test_bytes test_jpeg_write(test_image image, jpeg_coding coding)
{
    return jpeg_file_write(&(jpeg_picture){.pixels = image.rgba, .width = image.width, .height = image.height}, coding);
}

void test_jpeg_add(test_bytes *file, uint8_t marker, const void *data, size_t size)
{
    insert(file, 2, data, size);
    insert(file, 2, (uint8_t[]){0xff, marker, (uint8_t)((size + 2) >> 8), (uint8_t)(size + 2)}, 4);
}

void test_jpeg_add_orientation(test_bytes *file, uint16_t orientation, bool big_endian)
{
    uint8_t block[6 + TIFF_SIZE] = "Exif";
    make_tiff(block + 6, orientation, big_endian);
    test_jpeg_add(file, 0xe1, block, sizeof block);
}

// In two segments, as a long profile is.
void test_jpeg_add_profile(test_bytes *file, test_bytes profile)
{
    for (size_t part = 2; part > 0; part--) {
        size_t from = profile.size * (part - 1) / 2, to = profile.size * part / 2;
        test_bytes segment = {0};
        insert(&segment, 0, profile.bytes + from, to - from);
        insert(&segment, 0, (uint8_t[]){(uint8_t)part, 2}, 2);
        insert(&segment, 0, "ICC_PROFILE", sizeof "ICC_PROFILE");
        test_jpeg_add(file, 0xe2, segment.bytes, segment.size);
        free(segment.bytes);
    }
}

test_image test_photo(uint32_t width, uint32_t height, uint64_t seed)
{
    return (test_image){width, height, jpeg_picture_paint(width, height, 4, seed).pixels};
}

static void count_message(void *user, txf_message id, const char *text)
{
    test_folder *folder = user;
    folder->storage_messages += id == TXF_MESSAGE_STORAGE && strstr(text, "temporary file");
}

txf_result test_folder_restart(test_folder *folder, txf_images_desc desc)
{
    txf_images_destroy(folder->images);
    assert_int_equal(folder->heap.live_bytes, 0);
    folder->heap.allocations = 0;
    folder->heap.peak_bytes = 0;
    folder->heap.failed = false;
    desc.struct_size = sizeof desc;
    desc.allocator = test_allocator(&folder->heap);
    desc.log = (txf_log){count_message, folder};
    desc.spill_folder = desc.spill_folder ? desc.spill_folder : folder->name;
    return txf_images_create(&desc, &folder->images);
}

int test_folder_create(void **state)
{
    test_folder *folder = calloc(1, sizeof *folder);
    *state = folder;
    if (!folder)
        return -1;
    (void)snprintf(folder->name, sizeof folder->name, "test-images-XXXXXX");
    return mkdtemp(folder->name) && test_folder_restart(folder, (txf_images_desc){0}) == TXF_OK ? 0 : -1;
}

static void name_file(test_folder *folder, uint32_t number)
{
    (void)snprintf(folder->path, sizeof folder->path, "%s/%u", folder->name, number);
}

int test_folder_destroy(void **state)
{
    test_folder *folder = *state;
    txf_images_destroy(folder->images);
    for (uint32_t i = 0; i < folder->files; i++) {
        name_file(folder, i);
        unlink(folder->path);
    }
    // This fails if a temporary file has kept its name.
    bool clean = rmdir(folder->name) == 0 && folder->heap.live_bytes == 0;
    free(folder);
    return clean ? 0 : -1;
}

void test_file_write(const char *path, test_bytes file)
{
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(file.bytes, 1, file.size, stream), file.size);
    assert_int_equal(fclose(stream), 0);
}

test_texture test_folder_describe(test_folder *folder, const char *path)
{
    test_texture texture = {.desc.planes[0].format = TXF_FORMAT_RGBA8_SRGB};
    texture.result = txf_images_describe(folder->images, path, &texture.desc);
    return texture;
}

test_texture test_folder_add(test_folder *folder, test_bytes file)
{
    name_file(folder, folder->files++);
    test_file_write(folder->path, file);
    free(file.bytes);
    return test_folder_describe(folder, folder->path);
}

txf_images_stats test_folder_stats(test_folder *folder)
{
    txf_images_stats stats;
    txf_images_get_stats(folder->images, &stats);
    return stats;
}
