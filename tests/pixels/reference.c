#include "pixels/reference.h"

#include <math.h>
#include <stdlib.h>

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

test_image test_image_blank(uint32_t width, uint32_t height)
{
    return (test_image){width, height, allocate((size_t)width * height, 4)};
}

test_image test_image_random(uint64_t *seed, uint32_t width, uint32_t height, bool alpha)
{
    test_image image = test_image_blank(width, height);
    uint64_t layout = test_random(seed);
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            uint64_t place = layout + (uint64_t)(y / 11) * 100003 + x / 13;
            uint64_t patch = test_random(&place), noise = test_random(seed);
            uint8_t *texel = test_texel(image, x, y);
            for (int i = 0; i < 3; i++)
                texel[i] = (uint8_t)((patch >> 8 * i & 255) * 7 / 8 + (noise >> 8 * i & 31));
            const uint8_t alphas[] = {0, 255, 255, (uint8_t)(noise >> 32)};
            texel[3] = alpha ? alphas[patch >> 62] : 255;
        }
    }
    return image;
}

int test_image_distance(test_image a, test_image b)
{
    return test_level_distance(a, b, false);
}

double test_to_linear(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

double test_to_srgb(double linear)
{
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

static double value_at(const double *in, uint32_t count, long index)
{
    return in[index < 0 ? 0 : index >= count ? count - 1 : index];
}

// The sum from the start of value `origin` to `position`, by a Catmull-Rom spline through the sums at whole positions.
static double sum_to(const double *in, uint32_t count, long origin, double position)
{
    long whole = (long)position;
    double t = position - (double)whole, p1 = 0;
    for (long i = origin; i < whole; i++)
        p1 += in[i];
    double p0 = p1 - value_at(in, count, whole - 1), p2 = p1 + value_at(in, count, whole);
    double p3 = p2 + value_at(in, count, whole + 1);
    return p1 + t * (p2 - p0 + t * (2 * p0 - 5 * p1 + 4 * p2 - p3 + t * (3 * (p1 - p2) + p3 - p0))) / 2;
}

void test_resample(const double *in, uint32_t count, double extent, double *out, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++) {
        double from = i * extent / size, to = (i + 1) * extent / size;
        double mean = (sum_to(in, count, (long)from, to) - sum_to(in, count, (long)from, from)) / (to - from);
        double least = HUGE_VAL, most = -HUGE_VAL;
        for (long tap = (long)from - 1; tap <= (long)to + 1; tap++) {
            bool by_cut = (from != floor(from) && tap <= (long)from + 1) || (to != floor(to) && tap >= (long)to - 1);
            if (!by_cut && (tap < (long)from || tap >= (long)to))
                continue;
            least = fmin(least, value_at(in, count, tap));
            most = fmax(most, value_at(in, count, tap));
        }
        out[i] = fmin(fmax(mean, least), most);
    }
}

// Halves each row of a plane, and turns the result on its side. Frees `plane`.
static double *halve_and_turn(double *plane, uint32_t width, uint32_t height)
{
    uint32_t half = txf_level_size(width, 1);
    double *turned = allocate((size_t)half * height, sizeof *turned), *row = allocate(half, sizeof *row);
    for (uint32_t y = 0; y < height; y++) {
        test_resample(plane + (size_t)y * width, width, width, row, half);
        for (uint32_t x = 0; x < half; x++)
            turned[(size_t)x * height + y] = row[x];
    }
    free(row);
    free(plane);
    return turned;
}

static double *level_plane(test_image image, uint32_t level, int channel, bool colour)
{
    double curve[256];
    for (int i = 0; i < 256; i++)
        curve[i] = colour ? test_to_linear(i / 255.0) : i / 255.0;
    size_t count = (size_t)image.width * image.height;
    double *plane = allocate(count, sizeof *plane);
    for (size_t i = 0; i < count; i++)
        plane[i] = curve[image.rgba[4 * i + (size_t)channel]] * (colour ? image.rgba[4 * i + 3] / 255.0 : 1);
    for (uint32_t i = 0; i < level; i++) {
        plane = halve_and_turn(plane, txf_level_size(image.width, i), txf_level_size(image.height, i));
        plane = halve_and_turn(plane, txf_level_size(image.height, i), txf_level_size(image.width, i + 1));
    }
    return plane;
}

test_image test_image_level(test_image image, uint32_t level, bool srgb)
{
    test_image out = test_image_blank(txf_level_size(image.width, level), txf_level_size(image.height, level));
    double *alpha = level_plane(image, level, 3, false);
    for (int channel = 3; channel >= 0; channel--) {
        bool colour = srgb && channel < 3;
        double *plane = level_plane(image, level, channel, colour);
        for (size_t i = 0; i < (size_t)out.width * out.height; i++) {
            double value = plane[i];
            if (colour)
                value = alpha[i] > 0 ? test_to_srgb(fmin(value / alpha[i], 1) * out.rgba[4 * i + 3] / 255) : 0;
            out.rgba[4 * i + (size_t)channel] = (uint8_t)lround(255 * value);
        }
        free(plane);
    }
    free(alpha);
    return out;
}

int test_level_distance(test_image got, test_image wanted, bool srgb)
{
    assert_int_equal(got.width, wanted.width);
    assert_int_equal(got.height, wanted.height);
    int worst = 0;
    for (size_t i = 0; i < (size_t)4 * got.width * got.height; i++) {
        int value = got.rgba[i], other = wanted.rgba[i], alpha = got.rgba[i | 3], other_alpha = wanted.rgba[i | 3];
        if (srgb && i % 4 < 3 && alpha > other_alpha)
            value = (int)lround(255 * test_to_srgb(test_to_linear(value / 255.0) * other_alpha / alpha));
        if (srgb && i % 4 < 3 && alpha < other_alpha)
            other = (int)lround(255 * test_to_srgb(test_to_linear(other / 255.0) * alpha / other_alpha));
        worst = abs(value - other) > worst ? abs(value - other) : worst;
    }
    return worst;
}
