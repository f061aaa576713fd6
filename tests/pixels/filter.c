#include "pixels/filter.h"
#include "base/numbers.h"
#include "pixels/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_BAKE
#define KERNEL TXFI_KERNEL
#else
#define KERNEL TXFI_CORE_KERNEL
#endif

enum { MOST = 96 };

typedef struct plane {
    txfi_light at[MOST][MOST];
} plane;

static uint32_t inputs(txfi_axis axis)
{
    return txfi_divide_up(axis.extent, 1U << axis.shift);
}

// Halving, trimming a decoder's last texel, or any ratio from a half to four.
static txfi_axis random_axis(uint64_t *seed)
{
    uint32_t kind = test_below(seed, 3), size = 1 + test_below(seed, MOST);
    if (kind == 0)
        return txfi_axis_halving(size, 1);
    if (kind == 1) {
        uint32_t shift = 1 + test_below(seed, 3), extent = 1 + test_below(seed, (uint32_t)MOST << shift);
        return (txfi_axis){extent, shift, txf_level_size(extent, shift)};
    }
    return (txfi_axis){txfi_clamp(size / 2 + test_below(seed, size * 7 / 2), 1, MOST), 0, size};
}

static txf_rect random_rect(uint64_t *seed, uint32_t width, uint32_t height)
{
    uint32_t x = test_below(seed, width), y = test_below(seed, height);
    return (txf_rect){(int32_t)x, (int32_t)y, 1 + test_below(seed, width - x), 1 + test_below(seed, height - y)};
}

static void randomise(uint64_t *seed, plane *light, txf_rect rect)
{
    for (uint32_t y = 0; y < rect.height; y++)
        for (uint32_t i = 0; i < 4 * rect.width; i++)
            light->at[(uint32_t)rect.y + y][(uint32_t)rect.x + i / 4].channels[i % 4] =
                (float)test_below(seed, 1025) / 1024;
}

static void run(txfi_axis x, txfi_axis y, txf_rect part, txfi_isa isa, const plane *in, plane *out)
{
    void *memory = malloc(txfi_filter_bytes(x, y, part.width));
    txfi_filter filter;
    txfi_filter_start(&filter, x, y, part, memory);
    filter.kernels = KERNEL(txfi_filter, isa);
    uint32_t made = 0;
    for (uint32_t row = 0; row < filter.input.height; row++) {
        txfi_filter_push(&filter, &in->at[(uint32_t)filter.input.y + row][filter.input.x]);
        for (const txfi_light *light; (light = txfi_filter_pull(&filter)); made++)
            memcpy(&out->at[(uint32_t)part.y + made][part.x], light, part.width * sizeof *light);
    }
    free(memory);
    assert_int_equal(made, part.height);
}

static void test_matches_the_reference_at_any_ratio(void **unused)
{
    (void)unused;
    static plane in, out;
    static double across[MOST][MOST];
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        txfi_axis x = random_axis(&seed), y = random_axis(&seed);
        uint32_t channel = test_below(&seed, 4);
        randomise(&seed, &in, (txf_rect){0, 0, inputs(x), inputs(y)});
        run(x, y, (txf_rect){0, 0, x.size, y.size}, txfi_isa_best(), &in, &out);
        double line[MOST], result[MOST];
        for (uint32_t row = 0; row < inputs(y); row++) {
            for (uint32_t i = 0; i < inputs(x); i++)
                line[i] = (double)in.at[row][i].channels[channel];
            test_resample(line, inputs(x), ldexp(x.extent, -(int)x.shift), across[row], x.size);
        }
        for (uint32_t column = 0; column < x.size; column++) {
            for (uint32_t i = 0; i < inputs(y); i++)
                line[i] = across[i][column];
            test_resample(line, inputs(y), ldexp(y.extent, -(int)y.shift), result, y.size);
            for (uint32_t i = 0; i < y.size; i++)
                assert_true(fabs(result[i] - (double)out.at[i][column].channels[channel]) < 1e-5);
        }
    }
}

// Remaking only the reach of a change, on any instruction set, gives the bits of remaking everything.
static void test_a_part_equals_the_whole(void **unused)
{
    (void)unused;
    static plane in, patched, whole;
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 600; round++) {
        txfi_axis x = random_axis(&seed), y = random_axis(&seed);
        txf_rect all = {0, 0, x.size, y.size}, changed = random_rect(&seed, inputs(x), inputs(y));
        randomise(&seed, &in, (txf_rect){0, 0, inputs(x), inputs(y)});
        run(x, y, all, txfi_isa_best(), &in, &patched);
        randomise(&seed, &in, changed);
        run(x, y, txfi_filter_reach(x, y, changed), (txfi_isa)(round % (txfi_isa_best() + 1)), &in, &patched);
        run(x, y, all, txfi_isa_best(), &in, &whole);
        for (uint32_t row = 0; row < y.size; row++)
            assert_memory_equal(patched.at[row], whole.at[row], x.size * sizeof(txfi_light));
    }
}

// txf_texture_invalidate counts on this.
static void test_a_change_spreads_two_texels_at_most(void **unused)
{
    (void)unused;
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        uint32_t size = 1 + test_below(&seed, 5000);
        txf_rect changed = random_rect(&seed, size, 1), reach = changed;
        for (uint32_t level = 1; size >> level > 0; level++) {
            reach = txfi_filter_reach(txfi_axis_halving(size, level), txfi_axis_halving(1, level), reach);
            double scale = (double)(size >> level) / size;
            assert_true(reach.x >= floor(changed.x * scale) - 2);
            assert_true((double)reach.x + reach.width <= ceil(((double)changed.x + changed.width) * scale) + 2);
        }
    }
}

// The centre of each output texel's weights is the centre of its share of the picture, so a ramp stays in place.
static void test_nothing_shifts(void **unused)
{
    (void)unused;
    const txfi_axis axes[] = {
        {1023, 0, 511}, {1025, 0, 512}, {4007, 3, 500}, {TXF_MAX_SIZE - 1, 0, TXF_MAX_SIZE / 2 - 1}};
    for (size_t a = 0; a < TXFI_COUNT(axes); a++) {
        txfi_axis axis = axes[a];
        for (uint32_t i = 2; i + 2 < axis.size; i += 1 + axis.size / 1000) {
            txfi_taps taps = txfi_axis_taps(axis, i);
            double centre = taps.first;
            for (uint32_t tap = 0; tap < taps.count; tap++)
                centre += (double)taps.weights[tap] * (tap + 0.5);
            assert_true(fabs(centre - (i + 0.5) * ldexp(axis.extent, -(int)axis.shift) / axis.size) < 1e-4);
        }
    }
}

static void test_bytes_survive_the_round_trip(void **unused)
{
    (void)unused;
    static txfi_palette palette;
    uint8_t texels[256][4], back[256][4];
    txfi_light light[256];
    for (int srgb = 0; srgb < 2; srgb++) {
        for (int i = 0; i < 256; i++)
            memcpy(texels[i], (uint8_t[]){(uint8_t)i, (uint8_t)~i, (uint8_t)(i * 7), srgb ? 255 : (uint8_t)(i * 3)}, 4);
        txfi_palette_plain(&palette, srgb);
        TXFI_CORE_KERNEL(txfi_filter, txfi_isa_best())->decode(&palette, TXFI_ALPHA_AS_IS, texels[0], 256, light);
        txfi_light_encode(light, 256, srgb, back[0]);
        assert_memory_equal(texels, back, sizeof texels);
    }
}

static void test_light_is_rounded_to_the_nearest_byte(void **unused)
{
    (void)unused;
    for (int i = -100; i < 66000; i++) {
        txfi_light light = {{(float)i / 65535, 0, 0, 1}};
        uint8_t texel[4];
        txfi_light_encode(&light, 1, true, texel);
        assert_true(fabs(texel[0] - 255 * test_to_srgb(fmin(fmax(i / 65535.0, 0), 1))) < 0.53);
    }
}

static void test_instruction_sets_convert_alike(void **unused)
{
    (void)unused;
    static txfi_palette palette;
    txfi_palette_plain(&palette, true);
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 6 * MOST; round++) {
        uint32_t count = 1 + round / 6;
        txfi_alpha alpha = (txfi_alpha)(round % 3);
        test_image image = test_image_random(&seed, 2 * count, 1, alpha != TXFI_ALPHA_OPAQUE);
        test_image first = test_image_blank(count, 1), other = test_image_blank(count, 1);
        for (uint32_t isa = 0; isa <= txfi_isa_best(); isa++) {
            const txfi_filter_kernels *kernels = KERNEL(txfi_filter, (txfi_isa)isa);
            txfi_light light[2 * MOST], halved[MOST], fused[MOST];
            kernels->decode(&palette, alpha, image.rgba, 2 * count, light);
            kernels->halve(light, count, halved);
            kernels->decode_halve(&palette, alpha, image.rgba, count, fused);
            assert_memory_equal(halved, fused, count * sizeof *fused);
            kernels->encode(fused, count, round % 6 < 3, isa == 0 ? first.rgba : other.rgba);
            assert_true(isa == 0 || test_image_distance(first, other) == 0);
        }
        free(image.rgba);
        free(first.rgba);
        free(other.rgba);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_matches_the_reference_at_any_ratio),
        cmocka_unit_test(test_a_part_equals_the_whole),
        cmocka_unit_test(test_a_change_spreads_two_texels_at_most),
        cmocka_unit_test(test_nothing_shifts),
        cmocka_unit_test(test_bytes_survive_the_round_trip),
        cmocka_unit_test(test_light_is_rounded_to_the_nearest_byte),
        cmocka_unit_test(test_instruction_sets_convert_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
