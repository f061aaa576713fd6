// The command and the example, as a user runs them.
#include "../app/sandbox.h"

#include <stdlib.h>
#include <string.h>

enum { RED = 0xc02818, BLUE = 0x2040b0 };

static void encode(const char *map, const char *output)
{
    bool drft = strstr(output, ".drft");
    expect_status(
        program_run(WORDS(TEXFLOW_PROGRAM, "material", "encode", map, "-o", output, drft ? "--quality=1" : "--fast")),
        0);
}

// Red above blue, over several pages.
static void write_halves(const char *path)
{
    bitmap map = bitmap_make(256, 256);
    for (uint32_t i = 0; i < 256 * 256; i++)
        map.pixels[i] = 0xff000000U | (i < 128 * 256 ? RED : BLUE);
    bitmap_write(path, map);
    free(map.pixels);
}

static void test_render_shows_a_material_upright(void **state)
{
    (void)state;
    write_halves("flag_albedo.png");
    const char *const files[] = {"flag.drft", "flag.txf"};
    for (int i = 0; i < 2; i++) {
        encode("flag_albedo.png", files[i]);
        const outcome *result =
            program_run(WORDS(TEXFLOW_PROGRAM, "render", files[i], "-o", "out.png", "--size", "64x64", "--eye", "0,0,4",
                              "--target", "0,0,0", "--show", "albedo", "--budget", "2", "--validate", "--json"));
        assert_non_null(strstr(expect_status(result, 0)->out, "\"ready\":\ttrue"));
        bitmap frame = bitmap_read("out.png");
        assert_in_range(colour_distance(frame.pixels[22 * 64 + 32], RED), 0, 6);
        assert_in_range(colour_distance(frame.pixels[42 * 64 + 32], BLUE), 0, 6);
        assert_int_equal(frame.pixels[0], frame.pixels[64 * 64 - 1]);
        free(frame.pixels);
    }
}

static void test_render_shows_every_material_or_the_one_in_focus(void **state)
{
    (void)state;
    write_flat("tree/brick/brick_albedo.png", 16, 16, RED);
    write_flat("tree/slate/slate_albedo.png", 16, 16, BLUE);
    encode("tree", "both.txf");
    const char *const choices[] = {"--hold=0", "--focus=slate"};
    for (int i = 0; i < 2; i++) {
        expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "render", "both.txf", "-o", "out.png", "--size", "96x48",
                                        "--show", "albedo", choices[i])),
                      0);
        bitmap frame = bitmap_read("out.png");
        assert_int_equal(bitmap_find(frame, RED).count > 100, i == 0);
        assert_true(bitmap_find(frame, BLUE).count > 100);
        free(frame.pixels);
    }
    write_text("bad.drft", "DRFT, and no more");
    assert_non_null(strstr(
        expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "render", "bad.drft", "-o", "out.png")), 1)->err, "bad.drft"));
    expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "render", "both.txf", "-o", "out.png", "--demand", "all")), 2);
}

// It has more pixels than one dispatch takes.
static void test_decode_on_the_gpu_gives_the_same_maps(void **state)
{
    (void)state;
    uint64_t random = 1;
    bitmap map = bitmap_make(330, 210);
    for (uint32_t i = 0; i < map.width * map.height; i++)
        map.pixels[i] = 0xff000000U | (uint32_t)test_random(&random);
    bitmap_write("noise_albedo.png", map);
    free(map.pixels);
    const char *const files[][2] = {{"noise.drft", "0"}, {"noise.txf", "1"}};
    for (int i = 0; i < 2; i++) {
        encode("noise_albedo.png", files[i][0]);
        expect_status(
            program_run(WORDS(TEXFLOW_PROGRAM, "material", "decode", files[i][0], "--level", files[i][1], "-o", "cpu")),
            0);
        expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "material", "decode", files[i][0], "--level", files[i][1],
                                        "-o", "gpu", "--gpu", "--validate")),
                      0);
        bitmap cpu = bitmap_read("cpu/noise_albedo.png");
        bitmap gpu = bitmap_read("gpu/noise_albedo.png");
        assert_int_equal(gpu.width * gpu.height, cpu.width * cpu.height);
        for (uint32_t at = 0; at < cpu.width * cpu.height; at++)
            assert_in_range(colour_distance(cpu.pixels[at], gpu.pixels[at]), 0, 1);
        free(cpu.pixels);
        free(gpu.pixels);
    }
}

static void test_the_example_changes_only_its_glow_with_the_clock(void **state)
{
    (void)state;
    expect_status(program_run(WORDS(MATERIALS_PROGRAM, "amber.png", "0")), 0);
    expect_status(program_run(WORDS(MATERIALS_PROGRAM, "blue.png", "1000.95")), 0);
    bitmap amber = bitmap_read("amber.png");
    bitmap blue = bitmap_read("blue.png");
    uint32_t brick = 0;
    uint32_t glowing = 0;
    for (uint32_t i = 0; i < amber.width * amber.height; i++) {
        uint32_t pixel = amber.pixels[i];
        bool changed = colour_distance(pixel, blue.pixels[i]) > 2;
        assert_true(!changed || i % amber.width > amber.width * 3 / 4);
        glowing += changed && (pixel >> 16 & 0xff) > (pixel & 0xff) && (blue.pixels[i] & 0xff) == 0xff;
        brick += i % amber.width < amber.width / 4 && (pixel >> 16 & 0xff) > (pixel & 0xff) + 50;
    }
    assert_in_range(glowing, 20000, 40000);
    assert_in_range(brick, 5000, 20000);
    free(amber.pixels);
    free(blue.pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(test_render_shows_a_material_upright),
        SANDBOX_TEST(test_render_shows_every_material_or_the_one_in_focus),
        SANDBOX_TEST(test_decode_on_the_gpu_gives_the_same_maps),
        SANDBOX_TEST(test_the_example_changes_only_its_glow_with_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
