// Pictures for tests, and their levels worked out slowly in double precision.
#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "support/test.h"

#include <texflow/format.h>

// RGBA bytes with no padding, from malloc.
typedef struct test_image {
    uint32_t width, height;
    uint8_t *rgba;
} test_image;

test_image test_image_blank(uint32_t width, uint32_t height);
// Patches of colour with noise on them. With `alpha`, some are clear and some half so.
test_image test_image_random(uint64_t *seed, uint32_t width, uint32_t height, bool alpha);
// Fails if the sizes differ.
int test_image_distance(test_image a, test_image b);

static inline uint8_t *test_texel(test_image image, uint32_t x, uint32_t y)
{
    return image.rgba + ((size_t)y * image.width + x) * 4;
}

double test_to_linear(double encoded);
double test_to_srgb(double linear);

// Resamples `count` values, of which the picture covers the first `extent`, to `size` values.
void test_resample(const double *in, uint32_t count, double extent, double *out, uint32_t size);
// A level as pages store it. Colour is premultiplied.
test_image test_image_level(test_image image, uint32_t level, bool srgb);
// Like test_image_distance, but with `srgb` colours are compared as they would be at the same alpha.
int test_level_distance(test_image got, test_image wanted, bool srgb);

#endif
