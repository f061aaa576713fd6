#include "pixels/encode.h"
#include "support/blocks.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <texflow/pixels.h>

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
            texel[c] = (uint8_t)(value < 0 ? 0 : value > 255 || (opaque && c == 3) ? 255 : value);
        }
        texel[3] = opaque ? 255 : texel[3];
    }
}

static void round_trip(txf_format format, const uint8_t *block, uint8_t *decoded)
{
    uint8_t encoded[64];
    txf_encode(format, block, 16, 4, 4, encoded);
    assert_true(test_decode(format, encoded, 4, 4, decoded));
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
    for (uint32_t n = 0; n < 300; n++) {
        txf_format format = (txf_format[]){TXF_FORMAT_BC7, TXF_FORMAT_BC7_SRGB, TXF_FORMAT_BC4, TXF_FORMAT_BC5}[n % 4];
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
            txfi_encode_with(isa, format, rgba, stride, (uint32_t)across * 4, (uint32_t)down * 4, together);
            assert_memory_equal(together, alone, bytes);
        }
        free(rgba);
        free(alone);
        free(together);
    }
}

static void blocks_on_a_line_stay_close(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint32_t n = 0; n < 20000; n++) {
        uint8_t block[64];
        uint8_t decoded[64];
        random_block(&seed, block, 16, 0, n % 2 == 0);
        round_trip(TXF_FORMAT_BC7, block, decoded);
        assert_true(test_psnr(block, decoded, 16, 0, 4) > 22);
        round_trip(TXF_FORMAT_BC5, block, decoded);
        assert_true(test_psnr(block, decoded, 16, 0, 2) > 26);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_blocks_are_exact),
        cmocka_unit_test(clear_and_opaque_texels_stay_so),
        cmocka_unit_test(every_instruction_set_and_shape_gives_the_same_blocks),
        cmocka_unit_test(blocks_on_a_line_stay_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
