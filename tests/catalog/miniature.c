#include "catalog/miniature.h"

#include "base/numbers.h"
#include "images/files.h"
#include "support/blocks.h"

#include <stdlib.h>
#include <string.h>

// What a level needs, besides the other things that are kept for an image, to stay within 537 bytes.
enum { MOST_BYTES = 368 };

// `level` is the picture's level of that name.
static size_t pack(test_image level, uint32_t width, uint32_t height, bool alpha, uint8_t *bytes)
{
    txfi_miniature miniature = {.width = width, .height = height, .flags = alpha ? TXF_TEXTURE_PREMULTIPLIED : 0};
    for (uint32_t y = 0; y < level.height; y++)
        memcpy(miniature.texels + y * TXFI_GATHER_STRIDE, test_texel(level, 0, y), (size_t)4 * level.width);
    return txfi_miniature_pack(&miniature, bytes);
}

static test_image read_level(const txfi_miniature *miniature, uint32_t level)
{
    static txfi_palette srgb;
    txfi_palette_plain(&srgb, true);
    uint8_t texels[4 * TXF_MINIATURE_SIZE * TXF_MINIATURE_SIZE];
    txf_page page = {.level = level, .format = TXF_FORMAT_RGBA8_SRGB, .data = texels};
    page.rect = txf_page_rect(miniature->width, miniature->height, level, 0, 0);
    txfi_miniature_write(miniature, &srgb, &page);
    test_image out =
        test_image_blank(txf_level_size(miniature->width, level), txf_level_size(miniature->height, level));
    for (uint32_t y = 0; y < out.height; y++)
        memcpy(test_texel(out, 0, y), texels + (size_t)4 * y * page.rect.width, (size_t)4 * out.width);
    return out;
}

// Through a miniature, and back at this many levels below it. Frees `image`.
static double round_trip_db(test_image image, bool alpha, uint32_t below)
{
    uint32_t level = txfi_miniature_level(image.width, image.height);
    test_image small = test_image_level(image, level, true);
    uint8_t bytes[TXFI_MINIATURE_BYTES];
    size_t size = pack(small, image.width, image.height, alpha, bytes);
    assert_in_range(size, 1, MOST_BYTES);
    txfi_miniature back;
    assert_true(txfi_miniature_unpack(bytes, size, &back));
    assert_true(back.width == image.width && back.height == image.height);
    test_image got = read_level(&back, level + below), wanted = test_image_level(image, level + below, true);
    double db = test_psnr(got.rgba, wanted.rgba, (size_t)got.width * got.height, 0, 4);
    void *const used[] = {small.rgba, got.rgba, wanted.rgba, image.rgba};
    for (size_t i = 0; i < TXFI_COUNT(used); i++)
        free(used[i]);
    return db;
}

static void test_a_photograph_loses_little_at_each_level(void **state)
{
    (void)state;
    for (uint32_t below = 0; below < 3; below++)
        assert_in_range(round_trip_db(test_photo(250, 187, 3), false, below), 30 + 4 * below, 99);
}

static void test_any_shape_fits_and_keeps_its_colours(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (uint32_t round = 0; round < 150; round++) {
        uint32_t width = 1 + test_below(&seed, round % 3 ? 70 : 6), height = 1 + test_below(&seed, 140);
        uint32_t below = txf_level_fitting(width, height, 4) - txfi_miniature_level(width, height);
        bool alpha = round % 2;
        assert_in_range(round_trip_db(test_image_random(&seed, width, height, alpha), alpha, below), 28, 99);
    }
}

static void test_level_0_is_never_lossy(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (uint32_t side = 1; side <= 40; side++) {
        if (txfi_miniature_level(side, side) == 0)
            assert_int_equal(round_trip_db(test_image_random(&seed, side, side, false), false, 0), 99);
        assert_true(txfi_miniature_level(side, side) <= txf_level_fitting(side, side, TXF_BASE_SIZE));
    }
}

static void test_noise_fits_and_a_cut_one_is_refused(void **state)
{
    (void)state;
    uint64_t seed = 7;
    test_image noise = test_image_blank(32, 32);
    for (uint32_t i = 0; i < 4 * 32 * 32; i++)
        noise.rgba[i] = i % 4 == 3 ? 255 : (uint8_t)test_random(&seed);
    uint8_t bytes[TXFI_MINIATURE_BYTES];
    size_t size = pack(noise, 64, 64, false, bytes);
    assert_in_range(size, 1, MOST_BYTES);
    txfi_miniature back;
    for (size_t cut = 0; cut < size; cut++)
        assert_false(txfi_miniature_unpack(bytes, cut, &back));
    free(noise.rgba);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_photograph_loses_little_at_each_level),
        cmocka_unit_test(test_any_shape_fits_and_keeps_its_colours),
        cmocka_unit_test(test_level_0_is_never_lossy),
        cmocka_unit_test(test_noise_fits_and_a_cut_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
