// Thumbnails, probes and embedded previews, of JPEG and PNG files.
#include "base/numbers.h"
#include "images/preview.h"
#include "images/rig.h"
#include "pixels/srgb.h"
#include "support/blocks.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// The mean light over each output pixel's share of an opaque picture.
static test_image shrink_plainly(test_image image, uint32_t width, uint32_t height)
{
    test_image small = test_image_blank(width, height);
    for (uint32_t i = 0; i < width * height; i++) {
        // In units that both sizes divide.
        uint32_t left = i % width * image.width, top = i / width * image.height;
        uint64_t sums[3] = {0};
        for (uint32_t y = top / height; y * height < top + image.height; y++) {
            for (uint32_t x = left / width; x * width < left + image.width; x++) {
                uint64_t area = TXFI_MIN((x + 1) * width, left + image.width) - TXFI_MAX(x * width, left);
                area *= TXFI_MIN((y + 1) * height, top + image.height) - TXFI_MAX(y * height, top);
                for (uint32_t c = 0; c < 3; c++)
                    sums[c] += area * txfi_srgb_to_linear(image.rgba[4 * (y * image.width + x) + c]);
            }
        }
        for (uint32_t c = 0; c < 3; c++)
            small.rgba[4 * i + c] = txfi_linear_to_srgb((uint16_t)((double)sums[c] / image.width / image.height));
        small.rgba[4 * i + 3] = 255;
    }
    return small;
}

static void test_any_shape_size_and_orientation(void **state)
{
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 160; round++) {
        uint32_t width = 1 + test_below(&seed, round % 5 ? 500 : 3),
                 height = 1 + test_below(&seed, round % 7 ? 500 : 3);
        uint32_t size = 1 + test_below(&seed, 2U << round % 9), longest = TXFI_MAX(width, height);
        uint16_t orientation = (uint16_t)(1 + round / 2 % 8);
        test_image stored = test_photo(width, height, round), upright = rig_upright(stored, orientation);
        test_bytes file =
            round % 2 ? test_jpeg_write(stored, (jpeg_coding){.quality = 100})
                      : test_png_write(stored, (test_png){.type = PNG_COLOR_TYPE_RGB, .orientation = orientation});
        if (round % 2)
            test_jpeg_add_orientation(&file, orientation, round % 3);
        rig_outcome got = rig_make_from(*state, file, size);
        assert_int_equal(got.file.width, upright.width);
        assert_int_equal(TXFI_MAX(got.image.width, got.image.height), TXFI_MIN(size, longest));
        int64_t skew = (int64_t)got.image.width * upright.height - (int64_t)got.image.height * upright.width;
        assert_in_range(llabs(skew), 0, longest);
        test_image wanted = shrink_plainly(upright, got.image.width, got.image.height);
        rig_expect(got, round % 2 ? "jpeg" : "png", wanted, round % 2 ? 32 : size >= longest ? 99 : 38);
        free(wanted.rgba);
        free(upright.rgba);
        free(stored.rgba);
    }
}

static void test_clear_pixels_lend_no_colour(void **state)
{
    test_image image = {2, 1, (uint8_t[]){255, 0, 0, 255, 0, 255, 0, 0}};
    const char *path = rig_save(*state, test_png_write(image, (test_png){.type = PNG_COLOR_TYPE_RGBA}));
    txf_thumbnailer *thumbnailer = rig_thumbnailer(*state, (txf_thumbnailer_desc){0});
    rig_expect(rig_make(thumbnailer, path, 1), "png", (test_image){1, 1, (uint8_t[]){255, 0, 0, 128}}, 99);

    txf_thumbnail flat;
    txf_thumbnail_desc desc = {.size = 1, .flatten = true, .background = 0x0000ff};
    assert_int_equal(txf_thumbnail_make(thumbnailer, path, &desc, &flat), TXF_OK);
    assert_memory_equal(flat.rgba, ((uint8_t[]){188, 0, 188, 255}), 4); // Half of the light of each.
    txf_thumbnail_release(thumbnailer, &flat);
    txf_thumbnailer_destroy(thumbnailer);
}

static void test_a_probe_misses_damage_that_a_check_finds(void **state)
{
    test_image image = test_photo(300, 200, 1);
    txf_thumbnailer *thumbnailer = rig_thumbnailer(*state, (txf_thumbnailer_desc){0});
    for (int round = 0; round < 3; round++) {
        test_bytes file = round == 0 ? test_jpeg_write(image, (jpeg_coding){0})
                                     : test_png_write(image, (test_png){.type = PNG_COLOR_TYPE_RGB});
        if (round < 2)
            file.size /= 2;
        else
            file.bytes[file.size - 13] ^= 1; // The CRC of the last pixels.
        const char *path = rig_save(*state, file);
        txf_file_info info;
        assert_int_equal(txf_thumbnailer_probe(thumbnailer, path, &info), TXF_OK);
        assert_true(info.width == 300 && info.height == 200 && info.damage == TXF_OK);
        assert_int_equal(txf_thumbnailer_check(thumbnailer, path, &info), TXF_OK);
        assert_int_equal(info.damage, round < 2 ? TXF_ERROR_TRUNCATED : TXF_ERROR_CORRUPT);
    }
    rig_expect_failure(rig_make(thumbnailer, "/no/such/file", 8), "No such file");
    txf_thumbnailer_destroy(thumbnailer);
    free(image.rgba);
}

static void put_chunk(test_bytes *file, const char *type, const uint8_t *data, size_t size)
{
    PUT_BIG(file, 4, (uint32_t)size);
    put_bytes(file, type, 4);
    put_bytes(file, data, size);
    PUT_BIG(file, 4, (uint32_t)crc32(0, file->bytes + file->size - size - 4, (uInt)size + 4));
}

// Random bytes under random filters, cut into chunks of any size, with libpng as the judge. eXIf comes last.
static void test_png_rows_agree_with_libpng(void **state)
{
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 40; round++) {
        uint32_t width = 1 + test_below(&seed, 400), height = 1 + test_below(&seed, 300), channels = 3 + round % 2;
        uLongf size = (uLongf)(1 + width * channels) * height, packed_size = compressBound(size);
        uint8_t *rows = test_image_blank((uint32_t)(size + packed_size), 1).rgba, *packed = rows + size;
        for (size_t i = 0; i < size; i++)
            rows[i] = (uint8_t)test_below(&seed, i % (size / height) == 0 ? 5 : round % 4 < 2 ? 256 : 3);
        assert_int_equal(compress2(packed, &packed_size, rows, size, (int)round % 3), Z_OK);
        test_bytes head = {0}, file = {0};
        PUT_BIG(&head, 4, width, height);
        PUT_BIG(&head, 1, 8, channels == 4 ? 6 : 2, 0, 0, 0);
        put_bytes(&file, "\x89PNG\r\n\x1a\n", 8);
        put_chunk(&file, "IHDR", head.bytes, head.size);
        for (size_t at = 0, part = 0; at < packed_size; at += part) {
            part = test_below(&seed, at < 8 ? 3 : 50000);
            part = TXFI_MIN(part, packed_size - at);
            put_chunk(&file, "IDAT", packed + at, part);
        }
        put_chunk(&file, "eXIf", (const uint8_t *)"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0", 26);
        put_chunk(&file, "IEND", rows, 0);

        test_image stored = test_image_blank(width, height);
        png_image reference = {.version = PNG_IMAGE_VERSION};
        assert_true(png_image_begin_read_from_memory(&reference, file.bytes, file.size));
        reference.format = PNG_FORMAT_RGBA;
        assert_true(png_image_finish_read(&reference, NULL, stored.rgba, 0, NULL));
        test_texture texture = test_folder_add(*state, file);
        texture.desc.planes[0].format = TXF_FORMAT_RGBA8;
        test_image got = test_texture_level(&texture, 0), wanted = rig_upright(stored, 6);
        assert_int_equal(got.width, height);
        assert_int_equal(test_image_distance(got, wanted), 0);
        assert_string_equal(texture.message, "");
        void *const used[] = {got.rgba, wanted.rgba, stored.rgba, head.bytes, rows};
        for (size_t i = 0; i < TXFI_COUNT(used); i++)
            free(used[i]);
    }
}

static size_t find_marker(test_bytes file, size_t from, uint8_t marker)
{
    const uint8_t *found = memmem(file.bytes + from, file.size - from, (uint8_t[]){0xff, marker}, 2);
    return found ? (size_t)(found - file.bytes) : 0;
}

static void test_odd_but_usual_jpeg_files(void **state)
{
    enum { NO_TABLES, STRAY_BYTES, ONE_SCAN, KINDS };
    test_image image = test_photo(640, 480, 4);
    for (uint32_t round = 0; round < 4 * KINDS; round++) {
        uint32_t kind = round % KINDS, size = (const uint32_t[]){20, 160, 320, 640}[round / KINDS];
        test_bytes sound = test_jpeg_write(image, (jpeg_coding){.across = 2,
                                                                .restart_interval = kind == STRAY_BYTES ? 7 : 0,
                                                                .progressive = kind == ONE_SCAN});
        size_t scan = find_marker(sound, 0, 0xda);
        size_t cut =
            kind == NO_TABLES ? find_marker(sound, 0, 0xc4) : find_marker(sound, scan, kind == ONE_SCAN ? 0xc4 : 0xd5);
        assert_int_not_equal(cut, 0);
        size_t resume = kind == NO_TABLES ? scan : kind == ONE_SCAN ? sound.size : cut;
        test_bytes odd = {0};
        put_bytes(&odd, sound.bytes, cut);
        put_bytes(&odd, "\x12\x34\x56", kind == STRAY_BYTES ? 3 : 0);
        put_bytes(&odd, sound.bytes + resume, sound.size - resume);

        rig_outcome wanted = rig_make_from(*state, sound, size), got = rig_make_from(*state, odd, size);
        if (kind == ONE_SCAN && size > 20) {
            assert_int_equal(got.file.damage, TXF_ERROR_TRUNCATED);
            got.file.cause[0] = '\0';
        }
        rig_expect(got, "jpeg", wanted.image, kind == ONE_SCAN && size > 20 ? 22 : 38);
        free(wanted.image.rgba);
    }
    free(image.rgba);
}

// A second frame header, of another kind, size and number of channels, is refused only after libjpeg has stored it.
static void test_a_stray_frame_header_costs_only_the_later_scans(void **state)
{
    test_image image = test_photo(64, 48, 4);
    for (uint8_t marker = 0xc0; marker <= 0xca; marker = marker == 0xc2 ? 0xc9 : marker + 1) {
        test_bytes sound = test_jpeg_write(image, (jpeg_coding){.progressive = true});
        size_t cut = find_marker(sound, find_marker(sound, 0, 0xda), 0xc4);
        test_bytes ended = {0};
        test_bytes odd = {0};
        put_bytes(&ended, sound.bytes, cut);
        put_bytes(&odd, sound.bytes, cut);
        put_bytes(&odd, (uint8_t[]){0xff, marker, 0, 22, 17, 1, 1, 1, 0, 200}, 10);
        put_bytes(&odd, sound.bytes + cut, sound.size - cut);
        free(sound.bytes);
        rig_outcome wanted = rig_make_from(*state, ended, 64), got = rig_make_from(*state, odd, 64);
        assert_int_equal(got.file.damage, TXF_ERROR_CORRUPT);
        got.file.cause[0] = '\0';
        rig_expect(got, "jpeg", wanted.image, 99);
        free(wanted.image.rgba);
    }
    free(image.rgba);
}

static void test_running_out_of_memory_leaks_nothing(void **state)
{
    test_folder *folder = *state;
    test_image image = test_photo(90, 70, 1);
    for (int kind = 0; kind < 2; kind++) {
        const char *path = rig_save(folder, kind ? test_jpeg_write(image, (jpeg_coding){0})
                                                 : test_png_write(image, (test_png){.type = PNG_COLOR_TYPE_RGB}));
        for (uint32_t n = 1, failed = true; failed; n++) {
            txf_thumbnailer *thumbnailer = rig_thumbnailer(folder, (txf_thumbnailer_desc){0});
            folder->heap.failed = false;
            folder->heap.fail_at = folder->heap.allocations + n;
            rig_outcome got = rig_make(thumbnailer, path, 20);
            failed = folder->heap.failed;
            folder->heap.fail_at = 0;
            assert_int_equal(got.result, failed ? TXF_ERROR_MEMORY : TXF_OK);
            free(got.image.rgba);
            txf_thumbnailer_destroy(thumbnailer);
        }
    }
    free(image.rgba);
}

typedef struct worker {
    pthread_t thread;
    txf_thumbnailer *thumbnailer;
    const char *path;
    txf_result result;
} worker;

static void *make_large(void *user)
{
    worker *self = user;
    txf_thumbnail thumbnail;
    self->result = txf_thumbnail_make(self->thumbnailer, self->path, &(txf_thumbnail_desc){.size = 64}, &thumbnail);
    txf_thumbnail_release(self->thumbnailer, &thumbnail);
    return NULL;
}

static void test_large_decoders_take_turns(void **state)
{
    test_folder *folder = *state;
    test_image image = test_image_blank(2048, 2560); // Interlaced, its decoder holds 10 MiB.
    const char *path = rig_save(folder, test_png_write(image, (test_png){.depth = 1, .interlaced = true}));
    txf_thumbnailer *thumbnailer = rig_thumbnailer(folder, (txf_thumbnailer_desc){.decoder_bytes = 16 * TXFI_MIB});
    worker workers[5];
    for (size_t i = 0; i < TXFI_COUNT(workers); i++) {
        workers[i] = (worker){.thumbnailer = thumbnailer, .path = path};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, make_large, &workers[i]), 0);
    }
    for (size_t i = 0; i < TXFI_COUNT(workers); i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].result, TXF_OK);
    }
    assert_in_range(folder->heap.peak_bytes, 10 * TXFI_MIB, 16 * TXFI_MIB);
    txf_thumbnailer_destroy(thumbnailer);
    free(image.rgba);
}

static void test_an_embedded_thumbnail_is_upright_and_has_no_bars(void **unused)
{
    (void)unused;
    enum { BARS, SQUEEZED, OTHER_SHAPE, NONE, KINDS };
    const txf_allocator allocator = {0};
    txfi_spares spares = {0};
    txfi_colours colours;
    txfi_colours_init(&colours, &allocator);
    test_image image = test_photo(600, 400, 2);
    for (uint32_t round = 0; round < 8 * KINDS; round++) {
        uint32_t kind = round % KINDS, orientation = 1 + round / KINDS;
        test_image framed = kind == OTHER_SHAPE ? test_image_blank(120, 160) : test_image_blank(160, 120);
        test_image inner = shrink_plainly(image, framed.width, kind == BARS ? 106 : framed.height);
        memset(framed.rgba, 0, (size_t)4 * 160 * 120);
        memcpy(framed.rgba + 2 * framed.width * (framed.height - inner.height), inner.rgba,
               (size_t)4 * inner.width * inner.height);
        test_bytes file = test_jpeg_write(image, (jpeg_coding){0});
        size_t plain_size = file.size;
        if (kind != NONE)
            rig_embed(&file, framed, orientation);

        txfi_bytes start = {file.bytes, file.size - plain_size + 1024};
        txfi_picture picture;
        assert_int_equal(txfi_picture_open(&picture, txfi_bytes_input(&start), &spares, &allocator), TXF_OK);
        test_image small = shrink_plainly(image, 37, 25), wanted = rig_upright(small, orientation);
        assert_int_equal(txfi_preview_make(&picture, &colours, wanted.width, wanted.height, small.rgba),
                         kind < OTHER_SHAPE);
        if (kind < OTHER_SHAPE)
            assert_in_range(test_psnr(small.rgba, wanted.rgba, (size_t)37 * 25, 0, 4), 36, 99);
        txfi_picture_close(&picture);
        void *const used[] = {small.rgba, wanted.rgba, file.bytes, inner.rgba, framed.rgba};
        for (size_t i = 0; i < TXFI_COUNT(used); i++)
            free(used[i]);
    }
    txfi_colours_finish(&colours);
    txfi_spares_finish(&spares);
    free(image.rgba);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(test_any_shape_size_and_orientation),
        FOLDER_TEST(test_clear_pixels_lend_no_colour),
        FOLDER_TEST(test_a_probe_misses_damage_that_a_check_finds),
        FOLDER_TEST(test_png_rows_agree_with_libpng),
        FOLDER_TEST(test_odd_but_usual_jpeg_files),
        FOLDER_TEST(test_a_stray_frame_header_costs_only_the_later_scans),
        FOLDER_TEST(test_running_out_of_memory_leaks_nothing),
        FOLDER_TEST(test_large_decoders_take_turns),
        cmocka_unit_test(test_an_embedded_thumbnail_is_upright_and_has_no_bars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
