// KTX2 and DDS files in the command, named directly and found in a folder.
#include "app/sandbox.h"
#include "files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/pixels.h>

#define RUN(status, ...) expect_status(program_run(WORDS(TEXFLOW_PROGRAM, __VA_ARGS__, "--cache", "cache")), status)

enum { RED = 0xff0000, BLUE = 0x0000ff };

// Red above blue, as stored. `cut` bytes are left off its end.
static void write_file(const char *path, stored texture, txf_format format, size_t cut)
{
    test_image image = test_image_blank(texture.width, texture.height);
    for (size_t i = 0, count = (size_t)image.width * image.height; i < count; i++)
        memcpy(image.rgba + 4 * i, i < count / 2 ? (uint8_t[]){255, 0, 0, 255} : (uint8_t[]){0, 0, 255, 255}, 4);
    texture.data[0] = malloc(stored_bytes(&texture, 0));
    txf_encode(format, image.rgba, (size_t)4 * image.width, image.width, image.height, texture.data[0]);
    memory_file file = strstr(path, ".dds") ? write_dds(&texture) : write_ktx2(&texture);
    write_text(path, "");
    FILE *stream = fopen(path, "wb");
    assert_true(stream && fwrite(file.bytes, file.size - cut, 1, stream) == 1 && fclose(stream) == 0);
    free(file.bytes);
    free(image.rgba);
    stored_free(&texture);
}

static void expect_halves(const char *path, uint32_t top, uint32_t bottom)
{
    bitmap picture = bitmap_read(path);
    assert_in_range(colour_distance(picture.pixels[0], top), 0, 2);
    assert_in_range(colour_distance(picture.pixels[picture.width * picture.height - 1], bottom), 0, 2);
    free(picture.pixels);
}

static void every_command_takes_them(void **state)
{
    (void)state;
    const stored legacy = {0x31545844, 4, 8, 320, 160, .levels = 1};
    write_file("in/a.dds", legacy, TXF_FORMAT_BC1, 0);
    write_file("in/b.ktx2", (stored){VK_BC6H, 4, 16, 320, 160, 1, .zstd = true, .key = "KTXorientation", .value = "ru"},
               TXF_FORMAT_BC6H, 0);
    write_file("cut.dds", legacy, TXF_FORMAT_BC1, 1);

    assert_non_null(strstr(RUN(0, "info", "in/a.dds", "--json")->out, "\"format\": \"BC1_SRGB\""));
    RUN(0, "verify", "in/b.ktx2");
    assert_non_null(strstr(RUN(1, "info", "cut.dds")->err, "cut.dds: the file is cut short"));
    assert_non_null(strstr(RUN(1, "thumbs", "cut.dds", "-o", "out")->err, "cut.dds: the file is cut short"));
    RUN(0, "unpack", "in/b.ktx2", "-o", "out", "--level", "2");
    expect_halves("out/b.ktx2.png", BLUE, RED);
    RUN(0, "thumbs", "in", "-o", "thumbs", "--format", "png");
    expect_halves("thumbs/a.dds.png", RED, BLUE);
    assert_non_null(strstr(RUN(0, "list", "in", "--check")->out, "b.ktx2"));
    RUN(0, "render", "in/a.dds", "in/b.ktx2", "--focus", "b.ktx2", "--size", "160x80", "-o", "named.png");
    expect_halves("named.png", BLUE, RED);
    RUN(0, "render", "in", "--focus", "a.dds", "--size", "160x80", "-o", "found.png");
    expect_halves("found.png", RED, BLUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(every_command_takes_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
