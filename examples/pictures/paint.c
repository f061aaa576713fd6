// paint-pictures FOLDER [COUNT]: fills a folder with JPEG pictures of several shapes, for `make run`.
#include "noise.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/base.h>

#include <jpeglib.h>

enum { DEFAULT_COUNT = 112, MAX_THREADS = 64, MAX_WIDTH = 3072, RIDGES = 6 };

typedef struct canvas {
    uint32_t seed, width, height;
    float pixel; // Its size. The picture's height is 1, and its middle is at x = 0, y = 0.5.
    colour dark, middle, light, glow;
    float ridges[RIDGES][MAX_WIDTH];
} canvas;

// From 0 to 1, the same for each `key` of a picture.
static float chance(const canvas *picture, uint32_t key)
{
    return (float)(noise_hash(key, 0, picture->seed) >> 8) / (1 << 24);
}

static colour from_hex(uint32_t hex)
{
    return (colour){(float)(hex >> 16) / 255, (float)(hex >> 8 & 0xff) / 255, (float)(hex & 0xff) / 255};
}

// From dark at 0 to glowing at 1.
static colour tone(const canvas *picture, float value)
{
    colour low = blend_colours(picture->dark, picture->middle, ramp(-0.1F, 0.45F, value));
    colour high = blend_colours(picture->light, picture->glow, ramp(0.65F, 1.05F, value));
    return blend_colours(low, high, ramp(0.3F, 0.8F, value));
}

static float across(const canvas *picture, uint32_t column)
{
    return ((float)column - (float)picture->width / 2) * picture->pixel;
}

static void raise_ridges(canvas *picture)
{
    for (uint32_t ridge = 0; ridge < RIDGES; ridge++) {
        float near = (float)ridge / (RIDGES - 1);
        for (uint32_t column = 0; column < picture->width; column++) {
            double x = (double)(across(picture, column) * blend(3.2F, 1.3F, near));
            float height = fractal_noise(x, ridge + 0.37, 9, 0.5F, picture->seed + 16 * ridge);
            picture->ridges[ridge][column] = blend(0.48F, 0.9F, near * sqrtf(near)) + height * blend(0.14F, 0.2F, near);
        }
    }
}

static colour paint_mountains(const canvas *picture, uint32_t column, float x, float y)
{
    float from_sun = hypotf(x - (chance(picture, 1) - 0.5F) * 0.6F, y - blend(0.22F, 0.4F, chance(picture, 2)));
    float value = 0.3F + 0.85F * y + 0.25F / (1 + 60 * from_sun * from_sun);
    if (y < 0.6F)
        value += 0.16F * fractal_noise((double)x * 2, (double)y * 11, 4, 0.55F, picture->seed);
    colour result = blend_colours(tone(picture, value), (colour){1, 0.98F, 0.92F},
                                  1 - ramp(0.045F, 0.045F + 2 * picture->pixel, from_sun));
    for (uint32_t ridge = 0; ridge < RIDGES; ridge++) {
        float depth = y - picture->ridges[ridge][column];
        float haze = 0.56F - 0.115F * (float)ridge + 0.16F * ramp(0, 0.2F, depth);
        if (depth > 0)
            result = blend_colours(result, tone(picture, haze), ramp(0, 1.5F * picture->pixel, depth));
    }
    return result;
}

static colour paint_marble(const canvas *picture, uint32_t column, float x, float y)
{
    (void)column;
    double u = (double)x * 1.5;
    double v = (double)y * 1.5;
    double push_u = (double)fractal_noise(u, v, 4, 0.5F, picture->seed);
    double push_v = (double)fractal_noise(u, v, 4, 0.5F, picture->seed + 8);
    float flow = fractal_noise(u + 2.2 * push_u, v + 2.2 * push_v, 3, 0.45F, picture->seed + 16);
    return tone(picture, 0.48F + 1.1F * flow + 0.07F * sinf(70 * flow));
}

// A Julia set whose constant lies just outside the Mandelbrot set's main body, where the spirals are.
static colour paint_julia(const canvas *picture, uint32_t column, float x, float y)
{
    (void)column;
    static const float constants[][2] = {{-0.8F, 0.156F}, {-0.4F, 0.6F},       {0.285F, 0.012F},
                                         {-0.7F, 0.3F},   {-0.835F, -0.2321F}, {0.355F, 0.36F}};
    const float *constant = constants[noise_hash(3, 0, picture->seed) % 6];
    float span = blend(1.1F, 2.2F, chance(picture, 4));
    float real = x * span;
    float imaginary = (y - 0.5F) * span;
    for (int step = 0; step < 160; step++) {
        float square = real * real + imaginary * imaginary;
        if (square > 256)
            return tone(picture, sqrtf(fmaxf((float)step + 1 - log2f(log2f(square)), 0) / 130) - 0.05F);
        float next = real * real - imaginary * imaginary + constant[0];
        imaginary = 2 * real * imaginary + constant[1];
        real = next;
    }
    return picture->glow;
}

static void choose(canvas *picture, uint32_t number)
{
    static const uint32_t shapes[][2] = {{960, 640}, {640, 960}, {880, 660}, {768, 768}, {660, 880}, {960, 640}};
    static const uint32_t palettes[][4] = {
        {0x1a1038, 0x8a2f6b, 0xf5824a, 0xffe9a8}, {0x04182b, 0x14607a, 0x6cc5c0, 0xf3f7dc},
        {0x0c1f17, 0x2f6b4a, 0xb5c46a, 0xfdf3c4}, {0x24100c, 0x9c3b1e, 0xeaa54b, 0xfff2cf},
        {0x0b1030, 0x3d4fa1, 0xd79ac0, 0xffe6dc}, {0x101820, 0x45627d, 0xb4c8d8, 0xffffff},
        {0x200a24, 0xb02a4c, 0xff8f8f, 0xfff0e0}, {0x06202a, 0x1d7874, 0xf2a65a, 0xfff1c9},
    };
    picture->seed = noise_hash(number, 1, 2);
    const uint32_t *shape = shapes[noise_hash(5, 0, picture->seed) % 6];
    const uint32_t *palette = palettes[noise_hash(6, 0, picture->seed) % 8];
    // A few are large, to have something to zoom into.
    bool large = number % 37 == 0;
    picture->width = large ? MAX_WIDTH : shape[0];
    picture->height = large ? MAX_WIDTH * 2 / 3 : shape[1];
    picture->pixel = 1 / (float)picture->height;
    picture->dark = from_hex(palette[0]);
    picture->middle = from_hex(palette[1]);
    picture->light = from_hex(palette[2]);
    picture->glow = from_hex(palette[3]);
    raise_ridges(picture);
}

// libjpeg reports a failed write, and exits.
static void paint(const canvas *picture, FILE *file)
{
    static colour (*const painters[])(const canvas *, uint32_t, float, float) = {paint_mountains, paint_marble,
                                                                                 paint_mountains, paint_julia};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = picture->width;
    jpeg.image_height = picture->height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 92, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    uint32_t kind = noise_hash(7, 0, picture->seed) % 4;
    for (uint32_t row = 0; row < picture->height; row++) {
        uint8_t bytes[MAX_WIDTH * 3];
        for (uint32_t column = 0; column < picture->width; column++)
            store_colour(painters[kind](picture, column, across(picture, column), (float)row * picture->pixel),
                         &bytes[3 * column]);
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){bytes}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

typedef struct studio {
    const char *folder;
    uint32_t count;
    atomic_uint next;
    atomic_bool failed;
} studio;

static void *paint_some(void *argument)
{
    studio *work = argument;
    canvas picture;
    for (uint32_t number = 0; !work->failed && (number = work->next++) < work->count;) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/%03u.jpg", work->folder, number);
        FILE *file = fopen(path, "wb");
        if (file) {
            choose(&picture, number);
            paint(&picture, file);
        }
        if (!file || fclose(file) != 0) {
            (void)fprintf(stderr, "paint-pictures: cannot write %s: %s\n", path, strerror(errno));
            work->failed = true;
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    studio work = {.folder = argv[1], .count = argc == 3 ? (uint32_t)strtoul(argv[2], NULL, 10) : DEFAULT_COUNT};
    if (argc < 2 || argc > 3 || work.count == 0) {
        (void)fputs("usage: paint-pictures FOLDER [COUNT]\n", stderr);
        return 2;
    }
    pthread_t threads[MAX_THREADS];
    uint32_t started = 0;
    while (started + 1 < txf_cpu_count() && started < MAX_THREADS &&
           pthread_create(&threads[started], NULL, paint_some, &work) == 0)
        started++;
    paint_some(&work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return work.failed ? 1 : 0;
}
