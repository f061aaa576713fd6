#include "pixels/srgb.h"
#include "support/test.h"

#include <math.h>
#include <string.h>
#include <texflow/pixels.h>
#include <texflow/program.h>

#define UNSET 0x12345678U

static void srgb_tables_follow_the_curve(void **state)
{
    (void)state;
    for (uint32_t byte = 0; byte < 256; byte++) {
        double encoded = byte / 255.0;
        double light = encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
        assert_int_equal(txfi_srgb_to_linear((uint8_t)byte), lround(light * TXFI_LINEAR_MAX));
        assert_int_equal(txfi_linear_to_srgb(txfi_srgb_to_linear((uint8_t)byte)), byte);
    }
    for (uint32_t linear = 0; linear <= TXFI_LINEAR_MAX; linear++) {
        double light = (double)linear / TXFI_LINEAR_MAX;
        double encoded = light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
        assert_int_equal(txfi_linear_to_srgb((uint16_t)linear), lround(encoded * 255));
    }
}

static void colour_is_averaged_in_linear_light(void **state)
{
    (void)state;
    static const uint8_t column[] = {255, 0, 10, 255, 99, 99, 0, 0, 10, 0};
    assert_int_equal(txf_mean(TXF_FORMAT_BC7_SRGB, column, 6, 1, 2), 0x800a00bc);
    assert_int_equal(txf_mean(TXF_FORMAT_RGBA8_SRGB, column, 6, 1, 2), 0x800a00bc);
    assert_int_equal(txf_mean(TXF_FORMAT_BC7, column, 6, 1, 2), 0x800a0080);
}

static void large_pictures_do_not_overflow(void **state)
{
    (void)state;
    uint8_t row[4096];
    memset(row, 255, sizeof row);
    assert_int_equal(txf_mean(TXF_FORMAT_BC7_SRGB, row, 0, 1024, 1024), 0xffffffff);
}

// The mean that the last page of a level gets. The level's first two texels are given, and all else is white.
static uint32_t page_mean(txf_load load, txf_format format, uint32_t level, const uint8_t first_two[8])
{
    static uint8_t rgba[TXF_PAGE_SIZE * TXF_PAGE_SIZE * 4];
    static uint8_t written[sizeof rgba];
    static uint8_t expected[sizeof rgba];
    memset(rgba, 255, sizeof rgba);
    memcpy(rgba, first_two, 8);
    txf_page page = {.level = level, .format = format, .data = written, .mean = UNSET};
    page.rect = txf_page_rect(load.width, load.height, level, txf_level_tiles(load.width, level) - 1, 0);
    txf_page_write(&load, &page, rgba, sizeof rgba / TXF_PAGE_SIZE);
    txf_encode(format, rgba, sizeof rgba / TXF_PAGE_SIZE, page.rect.width, page.rect.height, expected);
    assert_memory_equal(written, expected, txf_format_bytes(format, page.rect.width, page.rect.height));
    return page.mean;
}

static void only_base_pages_get_a_mean_and_padding_is_left_out(void **state)
{
    (void)state;
    static const uint8_t texels[] = {10, 20, 30, 40, 30, 40, 50, 60};
    assert_int_equal(page_mean((txf_load){.width = 2, .height = 1}, TXF_FORMAT_BC7, 0, texels), 0x32281e14);
    assert_int_equal(page_mean((txf_load){.width = 11, .height = 2}, TXF_FORMAT_RGBA8, 2, texels), 0x32281e14);
    assert_int_equal(page_mean((txf_load){.width = 9, .height = 1}, TXF_FORMAT_BC7, 0, texels), UNSET);
    assert_int_equal(page_mean((txf_load){.width = 129, .height = 1}, TXF_FORMAT_BC4, 0, texels), UNSET);
}

static void straight_colour_is_weighted_by_alpha(void **state)
{
    (void)state;
    static const uint8_t half_clear[] = {255, 0, 0, 255, 0, 255, 0, 0};
    static const uint8_t all_clear[] = {255, 0, 0, 0, 0, 255, 0, 0};
    txf_load load = {.width = 2, .height = 1};
    assert_int_equal(page_mean(load, TXF_FORMAT_BC7_SRGB, 0, half_clear), 0x800000ff);
    assert_int_equal(page_mean(load, TXF_FORMAT_BC7_SRGB, 0, all_clear), 0x0000bcbc);
    assert_int_equal(page_mean(load, TXF_FORMAT_BC7, 0, half_clear), 0x80008080);
    load.flags = TXF_TEXTURE_PREMULTIPLIED;
    assert_int_equal(page_mean(load, TXF_FORMAT_BC7_SRGB, 0, half_clear), 0x8000bcbc);
}

static void straightening_divides_light_by_alpha(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 1U << 16; i++) {
        const uint8_t byte = (uint8_t)i, alpha = (uint8_t)(i >> 8);
        uint8_t data[4] = {byte, 0, 0, alpha}, colour[4] = {0, 0, byte, alpha};
        txf_straighten(TXF_FORMAT_BC7, data, 1);
        txf_straighten(TXF_FORMAT_BC7_SRGB, colour, 1);
        double scale = alpha > 0 ? 255.0 / alpha : 1;
        double light = fmin(txf_srgb_to_linear(byte / 255.0) * scale, 1);
        assert_true(fabs(data[0] - fmin(byte * scale, 255)) < 0.51);
        assert_true(fabs(colour[2] - 255 * txf_linear_to_srgb(light)) < 1.5);
        assert_true(data[3] == alpha && colour[3] == alpha && colour[0] == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(srgb_tables_follow_the_curve),
        cmocka_unit_test(colour_is_averaged_in_linear_light),
        cmocka_unit_test(large_pictures_do_not_overflow),
        cmocka_unit_test(only_base_pages_get_a_mean_and_padding_is_left_out),
        cmocka_unit_test(straight_colour_is_weighted_by_alpha),
        cmocka_unit_test(straightening_divides_light_by_alpha),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
