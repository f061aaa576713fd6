#include "pixels/careful.h"
#include "images/files.h"
#include "support/blocks.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 100, TEXELS = SIDE * SIDE };

static void round_trip(test_image image, bool careful, uint8_t *decoded)
{
    uint8_t blocks[TEXELS];
    (careful ? txfi_encode_carefully : txfi_encode_with)(txfi_isa_best(), TXF_FORMAT_BC7, image.rgba, 4 * SIDE, SIDE,
                                                         SIDE, blocks);
    txf_decode(TXF_FORMAT_BC7, blocks, SIDE, SIDE, decoded, 4 * SIDE);
}

static void care_pays_and_opaque_stays_so(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_image image =
            seed % 2 ? test_photo(SIDE, SIDE, seed) : test_image_random(&(uint64_t){seed}, SIDE, SIDE, false);
        uint8_t fast[4 * TEXELS], careful[4 * TEXELS];
        round_trip(image, false, fast);
        round_trip(image, true, careful);
        assert_true(test_psnr(image.rgba, careful, TEXELS, 0, 3) > test_psnr(image.rgba, fast, TEXELS, 0, 3) + 0.5);
        assert_true(test_psnr(image.rgba, careful, TEXELS, 3, 1) == 99);
        free(image.rgba);
    }
}

static void black_on_white_is_exact(void **state)
{
    (void)state;
    uint64_t seed = 1;
    test_image image = test_image_blank(SIDE, SIDE);
    for (size_t i = 0; i < TEXELS; i++) {
        memset(image.rgba + 4 * i, test_below(&seed, 4) ? 255 : 0, 3);
        image.rgba[4 * i + 3] = 255;
    }
    uint8_t decoded[4 * TEXELS];
    round_trip(image, true, decoded);
    assert_memory_equal(decoded, image.rgba, sizeof decoded);
    free(image.rgba);
}

static void every_instruction_set_gives_the_same_blocks(void **state)
{
    (void)state;
    for (uint64_t seed = 0, n = 0; n < 12; n++) {
        test_image image = n % 3 ? test_image_random(&seed, SIDE, SIDE, n % 3 == 1) : test_photo(SIDE, SIDE, n);
        uint8_t first[TEXELS], other[TEXELS];
        for (txfi_isa isa = TXFI_ISA_BASELINE; isa <= txfi_isa_best(); isa++) {
            txfi_encode_carefully(isa, TXF_FORMAT_BC7, image.rgba, 4 * SIDE, SIDE, SIDE, other);
            if (isa == TXFI_ISA_BASELINE)
                memcpy(first, other, TEXELS);
            assert_memory_equal(first, other, TEXELS);
        }
        free(image.rgba);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(care_pays_and_opaque_stays_so),
        cmocka_unit_test(black_on_white_is_exact),
        cmocka_unit_test(every_instruction_set_gives_the_same_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
