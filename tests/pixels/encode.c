#include "base/numbers.h"
#include "pixels/wide.h"
#include "support/blocks.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <texflow/pixels.h>

#ifdef WITH_BAKE
#define ENCODE txfi_wide_encode
#else
#define ENCODE txfi_encode_with
#endif

// Two random colours, mixed at random, with `noise` added to each channel.
static void random_block(uint64_t *seed, uint8_t *rgba, size_t stride, uint32_t noise, bool opaque)
{
    uint32_t reach = 2U << test_below(seed, 8);
    int ends[2][4];
    for (int c = 0; c < 4; c++) {
        ends[0][c] = (int)test_below(seed, 296) - 20;
        ends[1][c] = ends[0][c] + (int)test_below(seed, 2 * reach) - (int)reach;
    }
    for (size_t i = 0; i < 16; i++) {
        int mix = (int)test_below(seed, 65);
        uint8_t *texel = rgba + i / 4 * stride + i % 4 * 4;
        for (int c = 0; c < 4; c++) {
            int value =
                (ends[0][c] * (64 - mix) + ends[1][c] * mix) / 64 + (int)test_below(seed, noise + 1) - (int)noise / 2;
            texel[c] = (uint8_t)(txfi_clamp((uint64_t)TXFI_MAX(value, 0), 0, 255));
        }
        texel[3] = opaque ? 255 : texel[3];
    }
}

static void round_trip(txf_format format, const uint8_t *block, uint8_t *decoded)
{
    uint8_t encoded[64];
    txf_encode(format, block, 16, 4, 4, encoded);
    txf_decode(format, encoded, 4, 4, decoded, 16);
}

static void flat_blocks_are_exact(void **state)
{
    (void)state;
    for (uint32_t n = 0; n < 512; n++) {
        uint8_t colour[4] = {(uint8_t)n, (uint8_t)(n * 7), (uint8_t)(n * 29), n < 256 ? 255 : (uint8_t)(n * 3)};
        uint8_t block[64];
        uint8_t decoded[64];
        for (int i = 0; i < 64; i++)
            block[i] = colour[i % 4];
        round_trip(TXF_FORMAT_BC7, block, decoded);
        assert_memory_equal(decoded, block, 64);
        round_trip(TXF_FORMAT_BC5, block, decoded);
        assert_true(test_psnr(block, decoded, 16, 0, 2) == 99);
    }
}

static void clear_and_opaque_texels_stay_so(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (uint32_t n = 0; n < 40000; n++) {
        uint8_t block[64];
        uint8_t decoded[64];
        random_block(&seed, block, 16, (1U << n % 9) - 1, n % 4 == 0);
        for (int i = 3; n % 4 == 1 && i < 64; i += 4)
            block[i] = 0;
        round_trip(TXF_FORMAT_BC7_SRGB, block, decoded);
        for (int i = 3; i < 64; i += 4) {
            if (block[i] == 0 || block[i] == 255)
                assert_int_equal(decoded[i], block[i]);
        }
    }
}

// The inputs are allocated to the byte, so that the address sanitizer sees any read outside them.
static void every_instruction_set_and_shape_gives_the_same_blocks(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (uint32_t n = 0; n < 600; n++) {
        txf_format format = (txf_format)(n % TXF_FORMAT_COUNT);
        format = txf_format_pool(format) == TXF_POOL_RGBA8 ? TXF_FORMAT_BC7 : format;
        size_t across = 1 + test_below(&seed, n % 3 ? 40 : 3);
        size_t down = 1 + test_below(&seed, 7);
        size_t stride = across * 16 + test_below(&seed, 9);
        size_t block_bytes = txf_format_bytes(format, 4, 4);
        size_t bytes = across * down * block_bytes;
        uint8_t *rgba = malloc((down * 4 - 1) * stride + across * 16);
        uint8_t *alone = malloc(bytes);
        uint8_t *together = malloc(bytes);
        for (size_t i = 0; i < across * down; i++) {
            uint8_t *block = rgba + i / across * 4 * stride + i % across * 16;
            random_block(&seed, block, stride, (1U << test_below(&seed, 9)) - 1, test_below(&seed, 3) > 0);
            txfi_encode_with(TXFI_ISA_BASELINE, format, block, stride, 4, 4, alone + i * block_bytes);
        }
        for (txfi_isa isa = TXFI_ISA_BASELINE; isa <= txfi_isa_best(); isa++) {
            memset(together, 0, bytes);
            ENCODE(isa, format, rgba, stride, (uint32_t)across * 4, (uint32_t)down * 4, together);
            assert_memory_equal(together, alone, bytes);
        }
        free(rgba);
        free(alone);
        free(together);
    }
}

static int worst_miss(txf_format format, const uint8_t *block, int channels)
{
    uint8_t decoded[64];
    round_trip(format, block, decoded);
    int worst = 0;
    for (int i = 0; i < 64; i++)
        worst = TXFI_MAX(worst, i % 4 < channels ? abs(decoded[i] - block[i]) : 0);
    return worst;
}

static void two_colour_block(uint8_t *block, uint32_t pattern, const uint8_t *first, const uint8_t *second)
{
    for (size_t i = 0; i < 16; i++)
        memcpy(block + i * 4, pattern >> i & 1 ? second : first, 4);
}

static void edges_keep_their_colours(void **state)
{
    (void)state;
    // The first four are at right angles to grey, or nearly, and the last has one luminance on both sides.
    static const uint8_t edges[][2][4] = {
        {{255, 0, 0, 255}, {0, 255, 0, 255}},         {{0, 0, 255, 255}, {128, 127, 0, 255}},
        {{0, 0, 255, 255}, {255, 255, 0, 255}},       {{100, 104, 50, 255}, {104, 100, 50, 255}},
        {{200, 100, 100, 255}, {100, 130, 100, 255}},
    };
    uint64_t seed = 3;
    for (uint32_t n = 0; n < 20000; n++) {
        uint8_t colours[2][4] = {{[3] = 255}, {[3] = 255}};
        for (int i = 0; i < 6; i++)
            colours[i / 3][i % 3] = n < 1000 ? edges[n % TXFI_COUNT(edges)][i / 3][i % 3] : (uint8_t)test_random(&seed);
        uint8_t block[64];
        two_colour_block(block, (uint32_t)test_random(&seed), colours[0], colours[1]);
        assert_in_range(worst_miss(TXF_FORMAT_BC7, block, 4), 0, 2);
        assert_int_equal(worst_miss(TXF_FORMAT_BC5, block, 2), 0);
    }
}

static void black_on_white_is_exact(void **state)
{
    (void)state;
    for (uint32_t pattern = 0; pattern <= UINT16_MAX; pattern += 3) {
        uint8_t block[64];
        two_colour_block(block, pattern, (uint8_t[]){255, 255, 255, 255}, (uint8_t[]){0, 0, 0, 255});
        assert_int_equal(worst_miss(TXF_FORMAT_BC7_SRGB, block, 4), 0);
    }
}

// BC7 has a step for each texel, though not evenly spaced. BC4 may miss by half a step, and a little for rounding.
static void ramps_use_all_their_steps(void **state)
{
    (void)state;
    for (int range = 0; range < 256; range++) {
        uint8_t block[64];
        for (size_t i = 0; i < 16; i++) {
            int rise = (int)i * range / 15;
            memcpy(block + i * 4, (uint8_t[]){(uint8_t)rise, (uint8_t)(255 - rise), (uint8_t)(60 + rise / 2), 255}, 4);
        }
        assert_in_range(worst_miss(TXF_FORMAT_BC7, block, 4), 0, 4);
        assert_in_range(worst_miss(TXF_FORMAT_BC4, block, 1), 0, range < 8 ? 0 : range / 14 + 2);
        assert_in_range(worst_miss(TXF_FORMAT_BC5, block, 2), 0, range < 8 ? 0 : range / 14 + 2);
    }
}

// One line through such a block would miss by about 40.
static void two_shaded_objects_get_a_line_each(void **state)
{
    (void)state;
    static const uint16_t shapes[] = {0xcccc, 0x8888, 0xff00, 0xfff0, 0xc800, 0xfec8, 0x008e, 0x7310, 0x0ff0, 0x6666};
    uint64_t seed = 4;
    for (uint32_t n = 0; n < 2000; n++) {
        uint8_t block[64];
        for (size_t i = 0; i < 16; i++) {
            uint8_t shade = (uint8_t)test_below(&seed, 80);
            bool second = shapes[n % TXFI_COUNT(shapes)] >> i & 1;
            memcpy(block + i * 4, second ? (uint8_t[]){230, shade, 20, 255} : (uint8_t[]){20, 40, 150 + shade, 255}, 4);
        }
        assert_in_range(worst_miss(TXF_FORMAT_BC7, block, 4), 0, 10);
    }
}

static void alpha_need_not_follow_colour(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (uint32_t n = 0; n < 4000; n++) {
        uint8_t block[64];
        two_colour_block(block, (uint32_t)test_random(&seed), (uint8_t[]){250, 30, 30, 0}, (uint8_t[]){20, 200, 90, 0});
        for (size_t i = 0; i < 16; i++)
            block[i * 4 + 3] = (uint8_t)(n % 2 ? 255 * test_below(&seed, 2) : 60 + 40 * (i / 4));
        assert_in_range(worst_miss(TXF_FORMAT_BC7, block, 4), 0, 2);
    }
}

static void random_blocks_stay_close(void **state)
{
    (void)state;
    static const struct {
        txf_format format;
        bool opaque;
        int channels;
        double least_psnr;
    } cases[] = {{TXF_FORMAT_BC7, true, 3, 42.4}, {TXF_FORMAT_BC7, false, 4, 41}, {TXF_FORMAT_BC5, true, 2, 44.9}};
    const size_t blocks = 8192;
    uint8_t *source = malloc(blocks * 64);
    uint8_t *decoded = malloc(blocks * 64);
    uint64_t seed = 6;
    for (size_t n = 0; n < TXFI_COUNT(cases); n++) {
        for (size_t i = 0; i < blocks; i++) {
            random_block(&seed, source + i * 64, 16, test_below(&seed, 8), cases[n].opaque);
            round_trip(cases[n].format, source + i * 64, decoded + i * 64);
        }
        assert_true(test_psnr(source, decoded, blocks * 16, 0, cases[n].channels) > cases[n].least_psnr);
    }
    free(source);
    free(decoded);
}

static void rgba8_is_a_copy_without_the_padding(void **state)
{
    (void)state;
    uint8_t rows[4][37];
    uint8_t copy[4][32];
    for (size_t i = 0; i < sizeof rows; i++)
        rows[i / 37][i % 37] = (uint8_t)i;
    txf_encode(TXF_FORMAT_RGBA8, (const uint8_t *)rows, sizeof rows[0], 8, 4, copy);
    for (int y = 0; y < 4; y++)
        assert_memory_equal(copy[y], rows[y], sizeof copy[y]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_blocks_are_exact),
        cmocka_unit_test(clear_and_opaque_texels_stay_so),
        cmocka_unit_test(every_instruction_set_and_shape_gives_the_same_blocks),
        cmocka_unit_test(edges_keep_their_colours),
        cmocka_unit_test(black_on_white_is_exact),
        cmocka_unit_test(ramps_use_all_their_steps),
        cmocka_unit_test(two_shaded_objects_get_a_line_each),
        cmocka_unit_test(alpha_need_not_follow_colour),
        cmocka_unit_test(random_blocks_stay_close),
        cmocka_unit_test(rgba8_is_a_copy_without_the_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
