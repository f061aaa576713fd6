// The decoders, and the encoders of the formats that come from other tools' files.
#include "base/numbers.h"
#include "pixels/decode.h"
#include "pixels/encode.h"
#include "support/blocks.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void round_trip(txf_format format, const void *texels, void *decoded)
{
    uint8_t block[16];
    size_t stride = 4 * txfi_texel_bytes(format);
    txfi_encode_texels(format, texels, stride, 4, 4, block);
    txfi_decode_texels(format, block, 4, 4, decoded, stride);
}

// The hashes are of texels that agree with other decoders': exactly in BC6H and BC7, and elsewhere within rounding.
static void random_blocks_decode_as_they_always_have(void **state)
{
    (void)state;
    static const struct {
        txf_format format;
        uint32_t hash;
    } cases[] = {
        {TXF_FORMAT_BC1, 0x877b79fd},  {TXF_FORMAT_BC2, 0xaef52c96},         {TXF_FORMAT_BC3, 0x83cc534e},
        {TXF_FORMAT_BC4, 0x53daeb3b},  {TXF_FORMAT_BC5, 0xd78f9db9},         {TXF_FORMAT_BC5_SIGNED, 0x5826c1f9},
        {TXF_FORMAT_BC6H, 0x31e9b680}, {TXF_FORMAT_BC6H_SIGNED, 0xc6787101}, {TXF_FORMAT_BC7, 0x7632cc72},
    };
    for (size_t n = 0; n < TXFI_COUNT(cases); n++) {
        uint64_t seed = 1;
        uint32_t hash = 0;
        for (int i = 0; i < 50000; i++) {
            uint64_t block[2] = {test_random(&seed)};
            block[1] = test_random(&seed);
            uint32_t texels[16 * 4] = {0};
            txfi_decode_texels(cases[n].format, block, 4, 4, texels, 4 * txfi_texel_bytes(cases[n].format));
            for (size_t word = 0; word < TXFI_COUNT(texels); word++)
                hash = (hash ^ hash >> 15 ^ texels[word]) * 0x01000193U;
        }
        assert_int_equal(hash, cases[n].hash);
    }
}

static void flat_blocks_stay_within_a_third_of_a_step(void **state)
{
    (void)state;
    for (uint32_t n = 0; n < 3 * 256; n++) {
        txf_format format = (txf_format[]){TXF_FORMAT_BC1, TXF_FORMAT_BC2, TXF_FORMAT_BC3}[n / 256];
        uint8_t colour[4] = {(uint8_t)n, (uint8_t)(n * 7), (uint8_t)(n * 29), n < 256 ? 255 : (uint8_t)(n * 3)};
        uint8_t block[64];
        uint8_t decoded[64];
        for (int i = 0; i < 64; i++)
            block[i] = colour[i % 4];
        round_trip(format, block, decoded);
        for (int i = 0; i < 64; i++)
            assert_in_range(abs(decoded[i] - block[i]), 0, i % 4 < 3 ? 2 : 8 * (format == TXF_FORMAT_BC2));
    }
}

static void bc1_keeps_two_colours_and_what_is_clear(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (uint32_t n = 0; n < 20000; n++) {
        uint64_t colours = test_random(&seed);
        uint32_t clear = n % 3 == 0 ? 0 : (uint32_t)test_random(&seed) | (n % 7 == 0 ? 0xffff : 0);
        uint8_t block[16][4];
        uint8_t decoded[16][4];
        for (uint32_t i = 0; i < 16; i++) {
            uint32_t colour = (uint32_t)(clear >> i & 1 ? test_random(&seed) : colours >> 32 * test_below(&seed, 2));
            colour = clear >> i & 1 ? colour & 0x7fffffffU : colour | 0x80000000U;
            memcpy(block[i], &colour, 4);
        }
        round_trip(TXF_FORMAT_BC1, block, decoded);
        for (uint32_t i = 0; i < 16; i++) {
            assert_int_equal(decoded[i][3], clear >> i & 1 ? 0 : 255);
            for (int c = 0; c < 3 && !(clear >> i & 1); c++)
                assert_in_range(abs(decoded[i][c] - block[i][c]), 0, 9);
        }
    }
}

static void signed_channels_run_from_minus_one_to_one(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint32_t n = 0; n < 4000; n++) {
        uint8_t block[16][4];
        uint8_t decoded[16][4];
        uint32_t reach = 1U << n % 6;
        uint32_t least = n % 5 ? test_below(&seed, 257 - reach) : 0;
        for (int i = 0; i < 64; i++)
            block[i / 4][i % 4] = (uint8_t)(least + test_below(&seed, reach));
        round_trip(TXF_FORMAT_BC5_SIGNED, block, decoded);
        for (int i = 0; i < 32; i++)
            assert_in_range(abs(decoded[i / 2][i % 2] - TXFI_MAX(block[i / 2][i % 2], 1)), 0,
                            (reach + 2) / 7 + (reach > 1));
    }
    uint8_t texels[16][4];
    txf_decode(TXF_FORMAT_BC4_SIGNED, (const uint8_t[8]){0x80, 0x7f, 1 << 3}, 4, 4, (uint8_t *)texels, 16);
    assert_memory_equal(texels, ((uint8_t[]){1, 128, 128, 255, 255, 128, 128, 255}), 8);
}

static void bc6h_errors_are_relative_to_brightness(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (uint32_t n = 0; n < 8000; n++) {
        bool is_signed = n % 2;
        float contrast = n % 16 < 2 ? 0 : ldexpf(1, -(int)test_below(&seed, 10));
        float colour[3];
        for (int c = 0; c < 3; c++) {
            colour[c] = ldexpf(1 + (float)test_below(&seed, 1000) / 1000, (int)test_below(&seed, 26) - 12);
            colour[c] *= is_signed && test_below(&seed, 2) ? -1.0F : 1.0F;
        }
        txfi_light block[16];
        txfi_light decoded[16];
        for (int i = 0; i < 16; i++) {
            float shade = 1 + contrast * (float)test_below(&seed, 100) / 100;
            block[i] = (txfi_light){{colour[0] * shade, colour[1] * shade, colour[2] * shade, 1}};
        }
        round_trip(is_signed ? TXF_FORMAT_BC6H_SIGNED : TXF_FORMAT_BC6H, block, decoded);
        for (int i = 0; i < 64; i++)
            assert_float_equal((decoded[i / 4].channels[i % 4] / block[i / 4].channels[i % 4]), 1,
                               (contrast == 0 ? 0.002F : fminf(0.012F + contrast, 0.04F + contrast / 8)));
    }
}

static void an_hdr_mean_keeps_its_size_and_signs(void **state)
{
    (void)state;
    txfi_light block[16];
    for (int i = 0; i < 16; i++)
        block[i] = (txfi_light){{3, -0.8F, 0, 1}};
    uint8_t data[16];
    txfi_encode_bc6h(block, true, data);
    txf_page page = {.format = TXF_FORMAT_BC6H_SIGNED, .rect = {0, 0, 4, 4}, .data = data};
    txfi_page_measure(&(txf_load){.width = 3, .height = 2}, &page);
    assert_int_equal(page.mean, 0xbd0033bfU);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_blocks_decode_as_they_always_have),
        cmocka_unit_test(flat_blocks_stay_within_a_third_of_a_step),
        cmocka_unit_test(bc1_keeps_two_colours_and_what_is_clear),
        cmocka_unit_test(signed_channels_run_from_minus_one_to_one),
        cmocka_unit_test(bc6h_errors_are_relative_to_brightness),
        cmocka_unit_test(an_hdr_mean_keeps_its_size_and_signs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
