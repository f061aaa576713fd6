// A cache must be made again whenever texels change, so its recipe holds a hash of those of some samples.
#include "base/numbers.h"
#include "catalog/runs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_sample(uint32_t number, test_bytes file)
{
    char path[32];
    (void)snprintf(path, sizeof path, "in/%u.png", number);
    write_text(path, "");
    test_file_write(path, file);
    free(file.bytes);
}

static void write_samples(void)
{
    write_photos(6);
    write_photo("in/wide.jpg", 2100, 70, 1);
    test_image image = test_photo(531, 133, 2);
    test_bytes turned = test_jpeg_write(image, (jpeg_coding){.progressive = true});
    test_jpeg_add_orientation(&turned, 6, false);
    write_sample(0, turned);
    write_sample(1, test_png_write(image, (test_png){.type = 2}));
    write_sample(2, test_png_write(image, (test_png){.type = 0, .depth = 16}));
    for (uint32_t i = 0; i < image.width * image.height; i++)
        image.rgba[4 * i + 3] = (uint8_t)TXFI_MIN(i % image.width, 255U);
    write_sample(3, test_png_write(image, (test_png){.type = 6}));
    free(image.rgba);
}

static void test_the_recipe_names_the_texels(void **state)
{
    (void)state;
    write_samples();
    test_run run = {0};
    assert_int_equal(run_start(&run, NULL, (txf_catalog_desc){0}), TXF_OK);
    char hash[16];
    (void)snprintf(hash, sizeof hash, "-%08x", (uint32_t)run_pixels(&run, 2048));
    run_end(&run);
    txf_cache_info info;
    assert_int_equal(txf_cache_trim("cache", UINT64_MAX, NULL, &info), TXF_OK);
    if (!strstr(info.made_with, hash))
        fail_msg("The texels have changed. If that is meant, end RECIPE in src/catalog/blocks.c with %s", hash);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(test_the_recipe_names_the_texels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
