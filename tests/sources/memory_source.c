#include "base/numbers.h"
#include "sources/loads.h"
#include "support/sweep.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/memory_source.h>
#include <texflow/pixels.h>

static txf_memory_source_desc desc_of(test_image image, txf_format format)
{
    return (txf_memory_source_desc){.struct_size = sizeof(txf_memory_source_desc),
                                    .width = image.width,
                                    .height = image.height,
                                    .pixels = image.rgba,
                                    .format = format};
}

// Only the texture holds the source.
static txf_memory_source *open_texture(txf_memory_source_desc desc, test_texture *texture)
{
    txf_memory_source *source = NULL;
    assert_int_equal(txf_memory_source_create(&desc, &source), TXF_OK);
    *texture = (test_texture){0};
    txf_memory_source_describe(source, &texture->desc);
    txf_memory_source_release(source);
    return source;
}

static void remove_texture(const test_texture *texture)
{
    texture->desc.source->release(texture->desc.source->user, texture->desc.key);
}

static uint32_t level_count(test_image image)
{
    return txf_level_fitting(image.width, image.height, TXF_BLOCK_SIZE) + 1;
}

static double light_distance(test_image a, test_image b)
{
    double worst = 0;
    for (size_t i = 0; i < (size_t)4 * a.width * a.height; i++) {
        double one = a.rgba[i] / 255.0, other = b.rgba[i] / 255.0;
        worst = fmax(worst, fabs(i % 4 == 3 ? one - other : test_to_linear(one) - test_to_linear(other)));
    }
    return worst;
}

static void test_levels_match_the_reference(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 24; round++) {
        bool srgb = round % 3 != 0;
        test_image image = test_image_random(&seed, 1 + test_below(&seed, round % 5 ? 400 : 3),
                                             1 + test_below(&seed, round % 7 ? 300 : 3), round % 3 != 1);
        txf_memory_source_desc desc = desc_of(image, srgb ? TXF_FORMAT_RGBA8_SRGB : TXF_FORMAT_RGBA8);
        desc.flags = round % 4;
        test_texture texture;
        open_texture(desc, &texture);
        assert_int_equal(texture.desc.flags, round % 4 | (srgb ? TXF_TEXTURE_PREMULTIPLIED : 0));
        for (uint32_t level = 0; level < level_count(image); level++) {
            test_image got = test_texture_level(&texture, level), wanted = test_image_level(image, level, srgb);
            // Each level is made from the bytes of the last. Rounding alpha moves a dark byte far, but light little.
            if (level >= 2 && round % 3 == 2)
                assert_true(light_distance(got, wanted) < 0.015);
            else
                assert_in_range(test_level_distance(got, wanted, srgb), 0, level < 2 ? 1 : 2);
            free(got.rgba);
            free(wanted.rgba);
        }
        remove_texture(&texture);
        free(image.rgba);
    }
}

static void test_every_format_is_written(void **unused)
{
    (void)unused;
    uint64_t seed = 2;
    test_image image = test_image_random(&seed, 64, 32, false), wide = test_image_blank(75, 32);
    for (uint32_t y = 0; y < image.height; y++)
        memcpy(test_texel(wide, 0, y), test_texel(image, 0, y), (size_t)4 * image.width);
    for (txf_format format = 0; format < TXF_FORMAT_COUNT; format++) {
        txf_memory_source_desc desc = desc_of(image, format);
        desc.pixels = wide.rgba;
        desc.stride = (size_t)4 * wide.width;
        test_texture texture;
        open_texture(desc, &texture);
        test_load *load = test_load_pages(&texture, 0, 0, 1);
        test_load_run(load, UINT32_MAX);
        uint8_t wanted[64 * 32 * 4];
        txf_encode(format, image.rgba, (size_t)4 * image.width, image.width, image.height, wanted);
        assert_memory_equal(load->pages[0].data, wanted, txf_format_bytes(format, image.width, image.height));
        test_load_free(load);
        remove_texture(&texture);
    }
    free(image.rgba);
    free(wide.rgba);
}

static void paint(uint64_t *seed, txf_memory_source *source, test_image image)
{
    uint32_t x = test_below(seed, image.width), y = test_below(seed, image.height);
    test_image patch = test_image_random(seed, 1 + test_below(seed, TXFI_MIN(image.width - x, 150)),
                                         1 + test_below(seed, TXFI_MIN(image.height - y, 150)), true);
    for (uint32_t row = 0; row < patch.height; row++)
        memcpy(test_texel(image, x, y + row), test_texel(patch, 0, row), (size_t)4 * patch.width);
    if (txf_memory_source_update(source, &(txf_rect){(int32_t)x, (int32_t)y, patch.width, patch.height}, patch.rgba, 0))
        abort(); // This may be on any thread.
    free(patch.rgba);
}

static void assert_as_if_fresh(test_texture *texture, test_image image, uint32_t level)
{
    test_texture fresh;
    open_texture(desc_of(image, TXF_FORMAT_RGBA8_SRGB), &fresh);
    test_image got = test_texture_level(texture, level), wanted = test_texture_level(&fresh, level);
    assert_int_equal(test_image_distance(got, wanted), 0);
    free(got.rgba);
    free(wanted.rgba);
    remove_texture(&fresh);
}

static void test_updates_equal_starting_afresh(void **unused)
{
    (void)unused;
    uint64_t seed = 3;
    for (int round = 0; round < 6; round++) {
        test_image image = test_image_blank(200 + test_below(&seed, 500), 200 + test_below(&seed, 500));
        txf_memory_source_desc desc = desc_of(image, TXF_FORMAT_RGBA8_SRGB);
        desc.pixels = NULL;
        test_texture texture;
        txf_memory_source *source = open_texture(desc, &texture);
        for (int turn = 0; turn < 12; turn++) {
            paint(&seed, source, image);
            test_load *cancelled = test_load_base(&texture);
            test_load_run(cancelled, test_below(&seed, 4));
            test_load_free(cancelled);
            paint(&seed, source, image);
            assert_as_if_fresh(&texture, image, test_below(&seed, level_count(image)));
        }
        remove_texture(&texture);
        free(image.rgba);
    }
}

static uint32_t steps_to_base(test_texture *texture)
{
    test_load *load = test_load_base(texture);
    uint32_t steps = test_load_run(load, UINT32_MAX);
    test_load_free(load);
    return steps;
}

static void test_a_small_update_is_little_work(void **unused)
{
    (void)unused;
    test_image image = test_image_blank(2048, 2048);
    test_texture texture;
    txf_memory_source *source = open_texture(desc_of(image, TXF_FORMAT_BC7_SRGB), &texture);
    // A step remakes one tile. Levels 1 to 8 have 64, 16, 4 and then one each. The last step writes the page.
    assert_int_equal(steps_to_base(&texture), 64 + 16 + 4 + 5 + 1);
    assert_int_equal(steps_to_base(&texture), 1);
    assert_int_equal(txf_memory_source_update(source, &(txf_rect){700, 900, 8, 8}, image.rgba, 0), TXF_OK);
    assert_int_equal(steps_to_base(&texture), 8 + 1);
    remove_texture(&texture);
    free(image.rgba);
}

typedef struct painter {
    txf_memory_source *source;
    test_image image;
    atomic_bool stop;
} painter;

static void *keep_painting(void *user)
{
    painter *self = user;
    for (uint64_t seed = 4; !self->stop;)
        paint(&seed, self->source, self->image);
    return NULL;
}

static void test_loads_end_while_updates_keep_coming(void **unused)
{
    (void)unused;
    painter self = {.image = test_image_blank(611, 533)};
    test_texture texture;
    self.source = open_texture(desc_of(self.image, TXF_FORMAT_RGBA8_SRGB), &texture);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_painting, &self), 0);
    for (int round = 0; round < 10; round++) {
        test_load *loads[6];
        for (uint32_t i = 0; i < TXFI_COUNT(loads); i++)
            loads[i] = test_load_pages(&texture, i, 0, 8);
        test_loads_run(loads, TXFI_COUNT(loads), 3);
        for (uint32_t i = 0; i < TXFI_COUNT(loads); i++)
            test_load_free(loads[i]);
    }
    self.stop = true;
    pthread_join(thread, NULL);
    for (uint32_t level = 0; level < level_count(self.image); level++)
        assert_as_if_fresh(&texture, self.image, level);
    remove_texture(&texture);
    free(self.image.rgba);
}

static void test_bad_arguments_are_refused(void **unused)
{
    (void)unused;
    test_image image = test_image_blank(10, 10);
    txf_memory_source_desc descs[4];
    for (size_t i = 0; i < TXFI_COUNT(descs); i++)
        descs[i] = desc_of(image, TXF_FORMAT_BC7);
    descs[0].stride = 39;
    descs[1].format = TXF_FORMAT_COUNT;
    descs[2].width = 0;
    descs[3].height = TXF_MAX_SIZE + 1;
    txf_memory_source *source = NULL;
    for (size_t i = 0; i < TXFI_COUNT(descs); i++) {
        assert_int_equal(txf_memory_source_create(&descs[i], &source), i < 2 ? TXF_ERROR_ARGUMENT : TXF_ERROR_LIMIT);
        assert_null(source);
    }
    test_texture texture;
    source = open_texture(desc_of(image, TXF_FORMAT_BC7), &texture);
    const txf_rect outside[] = {{-1, 0, 2, 2}, {0, -1, 2, 2}, {9, 0, 2, 1}, {0, 9, 1, 2}, {1, 0, UINT32_MAX, 1}};
    for (size_t i = 0; i < TXFI_COUNT(outside); i++)
        assert_int_equal(txf_memory_source_update(source, &outside[i], image.rgba, 0), TXF_ERROR_ARGUMENT);
    assert_int_equal(txf_memory_source_update(source, &(txf_rect){10, 10, 0, 0}, image.rgba, 0), TXF_OK);
    remove_texture(&texture);
    free(image.rgba);
}

static void test_survives_out_of_memory(void **unused)
{
    (void)unused;
    test_image image = test_image_blank(300, 200);
    for (test_sweep sweep = {0}; test_sweep_next(&sweep);) {
        txf_memory_source_desc desc = desc_of(image, TXF_FORMAT_BC7_SRGB);
        desc.allocator = test_sweep_allocator(&sweep);
        txf_memory_source *source = NULL;
        txf_result result = txf_memory_source_create(&desc, &source);
        if (result == TXF_OK) {
            test_texture texture = {0};
            txf_memory_source_describe(source, &texture.desc);
            result = test_texture_open(&texture);
            remove_texture(&texture);
        }
        txf_memory_source_release(source);
        test_sweep_expect(&sweep, result, TXF_ERROR_MEMORY);
    }
    free(image.rgba);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_levels_match_the_reference),
        cmocka_unit_test(test_every_format_is_written),
        cmocka_unit_test(test_updates_equal_starting_afresh),
        cmocka_unit_test(test_a_small_update_is_little_work),
        cmocka_unit_test(test_loads_end_while_updates_keep_coming),
        cmocka_unit_test(test_bad_arguments_are_refused),
        cmocka_unit_test(test_survives_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
