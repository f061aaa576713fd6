// Each example, with no window, under the validation layer.
#include "sandbox.h"
#include "terrain/land.h"
#include "terrain/tiles.h"

#include <host.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <texflow/texflow.h>

// The loader's own messages show that the layer was there to stay silent.
#define VALIDATED(...)                                                                                                 \
    program_run(WORDS("env", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG=layer",                \
                      "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", __VA_ARGS__))

static void expect_silence(const outcome *result)
{
    assert_non_null(strstr(expect_status(result, 0)->err, "device layer \"VK_LAYER_KHRONOS_validation"));
    if (strstr(result->out, "Validation"))
        fail_msg("%s", result->out);
}

static void test_minimal_shows_a_picture_at_its_true_pixels(void **state)
{
    (void)state;
    bitmap source = bitmap_make(640, 480);
    for (uint32_t i = 0; i < 640 * 480; i++)
        source.pixels[i] = 0xff000000U | ((i + i / 640) % 2 ? distinct_colour(i / 640 / 40 * 4 + i % 640 / 160) : 0);
    bitmap_write("in.png", source);
    for (int streams = 0; streams < 2; streams++) {
        expect_silence(VALIDATED(streams ? STREAMED_PROGRAM : PLAIN_PROGRAM, "in.png", "out.png"));
        bitmap frame = bitmap_read("out.png");
        for (uint32_t i = 0; i < 640 * 480; i++)
            assert_in_range(colour_distance(frame.pixels[i], source.pixels[i]), 0, 6);
        free(frame.pixels);
    }
    free(source.pixels);
    assert_non_null(
        strstr(expect_status(program_run(WORDS(STREAMED_PROGRAM, "gone.png", "out.png")), 1)->err, "gone.png"));
}

static size_t lines_added(const char *before, const char *after)
{
    const outcome *result = program_run(
        WORDS("diff", "--unchanged-line-format=", "--old-line-format=", "--new-line-format=+", before, after));
    return strlen(expect_status(result, 1)->out);
}

static void test_streaming_adds_few_lines(void **state)
{
    (void)state;
#define MINIMAL SOURCE_FOLDER "/examples/minimal/"
    assert_in_range(lines_added(MINIMAL "plain.c", MINIMAL "streamed.c"), 1, 40);
    assert_in_range(lines_added(MINIMAL "plain.frag", MINIMAL "streamed.frag"), 1, 3);
}

// Its stripes are pure black and white only in the finest levels.
static void test_levels_shows_near_pictures_sharp(void **state)
{
    (void)state;
    bitmap source = bitmap_make(256, 256);
    for (uint32_t i = 0; i < 256 * 256; i++)
        source.pixels[i] = i / 256 / 16 % 2 ? 0xffffffffU : 0xff000000U;
    bitmap_write("in.png", source);
    expect_silence(VALIDATED(LEVELS_PROGRAM, "out.png", "in.png"));
    bitmap frame = bitmap_read("out.png");
    uint32_t black = 0, white = 0;
    for (uint32_t y = 100; y < 260; y++) {
        black += colour_distance(frame.pixels[y * 640 + 60], 0xff000000U) < 8;
        white += colour_distance(frame.pixels[y * 640 + 60], 0xffffffffU) < 8;
    }
    assert_in_range(black, 55, 90);
    assert_in_range(white, 55, 90);
    free(frame.pixels);
    free(source.pixels);
}

static void test_terrain_shows_sky_over_detailed_ground(void **state)
{
    (void)state;
    expect_silence(VALIDATED(TERRAIN_PROGRAM, "out.png", "240x135"));
    bitmap frame = bitmap_read("out.png");
    uint32_t blue = 0;
    uint32_t green = 0;
    uint32_t rough = 0;
    for (uint32_t x = 1; x < 240; x++) {
        uint32_t sky = frame.pixels[x];
        const uint32_t *ground = &frame.pixels[130 * 240 + x];
        blue += (sky & 0xff) > (sky >> 16 & 0xff) + 40;
        green += (*ground >> 8 & 0xff) > (*ground & 0xff) + 20;
        rough += colour_distance(ground[0], ground[-1]) > 3;
    }
    assert_int_equal(blue, 239);
    assert_in_range(green, 200, 239);
    // From any level but those that a view this close asks for, neighbours would be nearly equal.
    assert_in_range(rough, 100, 239);
    free(frame.pixels);
}

// Thousands of tiles are asked for, and the streamer goes while the threads are far behind.
static void test_terrain_abandons_tiles_that_nobody_wants(void **state)
{
    (void)state;
    host_device gpu;
    tile_maker maker;
    txf_vulkan *vulkan = NULL;
    txf_streamer *streamer = NULL;
    assert_true(host_device_create(&gpu, &(host_device_desc){.validate = true}) && tile_maker_start(&maker));
    const txf_vulkan_desc vulkan_desc = host_vulkan_desc(&gpu);
    assert_int_equal(txf_vulkan_create(&vulkan_desc, &vulkan), TXF_OK);
    const txf_streamer_desc desc = {.struct_size = sizeof desc,
                                    .backend = txf_vulkan_backend(vulkan),
                                    .max_loads = TILES_MAX_LOADS,
                                    .threads = TXF_NONE};
    assert_int_equal(txf_streamer_create(&desc, &streamer), TXF_OK);
    const txf_texture_desc land = {.source = &maker.source, .width = LAND_TEXELS, .height = LAND_TEXELS};
    assert_int_equal(txf_texture_add(streamer, &land, &(txf_texture){0}), TXF_OK);
    txf_streamer_warm_up(streamer, 8192);

    host_frames frames;
    assert_true(host_frames_create(&gpu, 1, &frames));
    txf_stats stats = {0};
    while (stats.loads < 16 || stats.loading < 8) {
        assert_true(host_frames_begin(&frames) && frames.index < 1000000);
        assert_int_equal(txf_streamer_update(streamer, &(txf_frame){frames.index, frames.retired, 0}), TXF_OK);
        txf_vulkan_record_uploads(vulkan, frames.commands);
        txf_vulkan_record_feedback(vulkan, frames.commands);
        assert_true(host_frames_submit(&frames, VK_NULL_HANDLE, VK_NULL_HANDLE) && host_frames_finish(&frames));
        while (txf_streamer_work(streamer))
            continue;
        txf_streamer_stats(streamer, &stats);
    }
    txf_streamer_destroy(streamer);
    tile_maker_stop(&maker);
    assert_true(maker.made > 0 && maker.abandoned > 0);
    assert_int_equal(maker.made + maker.abandoned, stats.loads);
    host_frames_destroy(&frames);
    txf_vulkan_destroy(vulkan);
    host_device_destroy(&gpu);
    assert_int_equal(gpu.validation_messages, 0);
}

static void test_painted_pictures_make_a_wall(void **state)
{
    (void)state;
    assert_int_equal(mkdir("in", 0777), 0);
    expect_status(program_run(WORDS(PAINT_PROGRAM, "in", "3")), 0);
    const outcome *result =
        program_run(WORDS(TEXFLOW_PROGRAM, "render", "in", "-o", "out.png", "--size", "96x32", "--json"));
    assert_non_null(strstr(expect_status(result, 0)->out, "\"decoded\":\t3"));
    assert_string_equal(result->err, "");
    expect_status(program_run(WORDS(PAINT_PROGRAM, "absent", "3")), 1);
}

static void test_jobs_loads_every_page(void **state)
{
    (void)state;
    // Each texture has four tiles and five smaller levels.
    assert_string_equal(expect_status(program_run(WORDS(JOBS_PROGRAM)), 0)->out, "24 textures, 216 pages\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(test_minimal_shows_a_picture_at_its_true_pixels),
        SANDBOX_TEST(test_streaming_adds_few_lines),
        SANDBOX_TEST(test_levels_shows_near_pictures_sharp),
        SANDBOX_TEST(test_terrain_shows_sky_over_detailed_ground),
        cmocka_unit_test(test_terrain_abandons_tiles_that_nobody_wants),
        SANDBOX_TEST(test_jobs_loads_every_page),
        SANDBOX_TEST(test_painted_pictures_make_a_wall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
