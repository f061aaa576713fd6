// Every kind of JPEG and PNG file gives its picture.
#include "base/numbers.h"
#include "images/files.h"
#include "support/blocks.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What a PNG file of this kind keeps of the picture.
static void reduce_to_kind(test_image image, test_png options)
{
    bool colour = options.type == PNG_COLOR_TYPE_RGB || options.type == PNG_COLOR_TYPE_RGBA;
    int bits = TXFI_MIN(options.depth, 8);
    for (size_t i = 0; i < (size_t)image.width * image.height; i++) {
        uint8_t *texel = image.rgba + 4 * i;
        if (!colour)
            memset(texel, (texel[0] >> (8 - bits)) * 255 / ((1 << bits) - 1), 3);
        if (i % 7 == 0)
            memset(texel, 0, 3);
        if (!(options.type & PNG_COLOR_MASK_ALPHA))
            texel[3] = options.clear_black && (texel[0] | texel[1] | texel[2]) == 0 ? 0 : 255;
    }
}

static void test_every_kind_of_png(void **state)
{
    const int kinds[][2] = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {2, 8}, {2, 16}, {3, 1},
                            {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {6, 8}, {6, 16}};
    uint64_t seed = 1;
    for (size_t round = 0; round < 16 * TXFI_COUNT(kinds); round++) {
        test_png options = {.type = kinds[round / 16][0], .depth = kinds[round / 16][1], .interlaced = round & 1};
        options.clear_black = round & 2 && !(options.type & PNG_COLOR_MASK_ALPHA);
        uint32_t most = round & 4 ? 9 : 150, width = 1 + test_below(&seed, most), height = 1 + test_below(&seed, most);
        test_image image = test_image_random(&seed, width, height, true);
        reduce_to_kind(image, options);
        test_texture texture = test_folder_add(*state, test_png_write(image, options));
        texture.desc.planes[0].format = TXF_FORMAT_RGBA8;
        test_image got = test_texture_level(&texture, 0);
        assert_int_equal(test_image_distance(got, image), 0);
        assert_string_equal(texture.message, "");
        free(got.rgba);
        free(image.rgba);
    }
}

static void test_a_large_interlaced_png_is_not_held_whole(void **state)
{
    test_folder *folder = *state;
    test_image image = test_image_blank(1031, 8203);
    for (uint32_t i = 0; i < image.width * image.height; i++)
        memcpy(image.rgba + 4 * i, (uint8_t[]){(uint8_t)(i * 3), (uint8_t)(i * 3), (uint8_t)(i * 3), 255}, 4);
    test_bytes file = test_png_write(image, (test_png){.depth = 16, .interlaced = true});
    assert_int_equal(test_folder_restart(folder, (txf_images_desc){.store_bytes = 1}), TXF_OK);
    test_texture texture = test_folder_add(folder, file);
    texture.wanted_size = image.height;
    test_image got = test_texture_level(&texture, 0);
    assert_memory_equal(got.rgba, image.rgba, (size_t)4 * image.width * image.height);
    assert_in_range(folder->heap.peak_bytes, 0, 4 * TXFI_MIB);

    assert_int_equal(truncate(folder->path, (off_t)file.size / 2), 0);
    texture = test_folder_describe(folder, folder->path);
    assert_int_equal(test_texture_open(&texture), TXF_OK);
    assert_non_null(strstr(texture.message, "ends early"));
    free(got.rgba);
    free(image.rgba);
}

static void test_every_kind_of_jpeg(void **state)
{
    const jpeg_coding codings[] = {
        {0},
        {.across = 2, .down = 2, .restart_interval = 5},
        {.across = 4, .optimise = true},
        {.grey = true},
        {.rgb = true},
        {.arithmetic = true},
        {.separate_scans = true},
        {.progressive = true, .across = 2, .down = 2},
        {.progressive = true, .arithmetic = true},
        {.progressive = true, .quality = 40},
    };
    for (size_t round = 0; round < 2 * TXFI_COUNT(codings); round++) {
        test_image image = test_photo(round % 2 ? 2051 : 603, 131, round);
        test_bytes file = test_jpeg_write(image, codings[round / 2]);
        jpeg_picture whole = {0};
        jpeg_decode_reference(file, 0, false, &whole);
        // A file is whole without its end marker.
        file.size -= round % 2 * 2;
        test_texture texture = test_folder_add(*state, file);
        assert_int_equal(test_texture_open(&texture), TXF_OK);
        assert_string_equal(texture.message, "");
        for (uint32_t level = 0; level <= 4; level++) {
            test_image wanted = test_image_level((test_image){whole.width, whole.height, whole.pixels}, level, true);
            test_image got = test_texture_level(&texture, level);
            double db = test_psnr(got.rgba, wanted.rgba, (size_t)got.width * got.height, 0, 4);
            // With these two, level 4 has just one colour sample for each texel.
            bool least_colour = level == 4 && (codings[round / 2].across == 4 ||
                                               (codings[round / 2].down == 2 && codings[round / 2].progressive));
            assert_in_range(db, level == 0 ? 99 : level == 1 && round % 2 == 0 ? 60 : least_colour ? 34 : 40, 99);
            assert_string_equal(texture.message, "");
            free(got.rgba);
            free(wanted.rgba);
        }
        free(whole.pixels);
        free(image.rgba);
    }
}

// That is an MPO file, or a phone's photograph with a video after it.
static void test_only_the_first_picture_is_read(void **state)
{
    test_image image = test_photo(300, 200, 1), other = test_photo(200, 300, 2);
    test_texture alone = test_folder_add(*state, test_jpeg_write(image, (jpeg_coding){0}));
    test_bytes first = test_jpeg_write(image, (jpeg_coding){0}), second = test_jpeg_write(other, (jpeg_coding){0});
    test_bytes both = {test_image_blank(1, (uint32_t)(first.size + second.size)).rgba, first.size + second.size};
    memcpy(both.bytes, first.bytes, first.size);
    memcpy(both.bytes + first.size, second.bytes, second.size);
    test_jpeg_add(&both, 0xe2, "MPF\0II*\0", 8);
    test_texture texture = test_folder_add(*state, both);
    for (uint32_t level = 0; level < 3; level++) {
        test_image got = test_texture_level(&texture, level), wanted = test_texture_level(&alone, level);
        assert_int_equal(test_image_distance(got, wanted), 0);
        free(got.rgba);
        free(wanted.rgba);
    }
    free(first.bytes);
    free(second.bytes);
    free(image.rgba);
    free(other.rgba);
}

static void test_bad_exif_stops_nothing(void **state)
{
    uint64_t seed = 2;
    test_image image = test_photo(24, 16, 1);
    for (int round = 0; round < 300; round++) {
        test_bytes file = test_jpeg_write(image, (jpeg_coding){0});
        test_jpeg_add_orientation(&file, round == 0 ? 9 : 6, round % 2);
        for (int i = 0; round > 0 && i < 3; i++)
            file.bytes[6 + test_below(&seed, 32)] = (uint8_t)test_random(&seed);
        test_texture texture = test_folder_add(*state, file);
        assert_int_equal(test_texture_open(&texture), TXF_OK);
        assert_true(texture.desc.width == 24 || (round > 0 && texture.desc.height == 24));
    }
    free(image.rgba);
}

static void test_exif_is_found_behind_other_segments(void **state)
{
    static const char xmp[60000] = "http://ns.adobe.com/xap/1.0/";
    test_image image = test_photo(24, 16, 1);
    test_bytes file = test_jpeg_write(image, (jpeg_coding){0});
    test_jpeg_add_orientation(&file, 8, false);
    test_jpeg_add(&file, 0xe1, xmp, sizeof xmp);
    test_jpeg_add(&file, 0xed, xmp, sizeof xmp);
    test_texture texture = test_folder_add(*state, file);
    assert_int_equal(test_texture_open(&texture), TXF_OK);
    assert_int_equal(texture.desc.width, 16);
    free(image.rgba);
}

static void test_extensions(void **unused)
{
    (void)unused;
    const char *const images[] = {"a.jpg", "b.JPEG", "two.dots.Png", "x/y.mpo", "a.HEIC", "a.exr", "a.Cr3"};
    const char *const others[] = {"", "jpg", "a.jpg.xmp", "album.jpg/notes", "a.", "a.jp", "a.jpg jpeg"};
    for (size_t i = 0; i < TXFI_COUNT(images); i++) {
        assert_true(txf_images_has_extension(images[i]));
        assert_false(txf_images_has_extension(others[i]));
        assert_int_equal(txf_images_has_raw_extension(images[i]), i + 1 == TXFI_COUNT(images));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(test_every_kind_of_png),      FOLDER_TEST(test_a_large_interlaced_png_is_not_held_whole),
        FOLDER_TEST(test_every_kind_of_jpeg),     FOLDER_TEST(test_only_the_first_picture_is_read),
        FOLDER_TEST(test_bad_exif_stops_nothing), FOLDER_TEST(test_exif_is_found_behind_other_segments),
        cmocka_unit_test(test_extensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
