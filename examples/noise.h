// Gradient noise, for the examples that make their own pictures.
#ifndef NOISE_H
#define NOISE_H

#include <math.h>
#include <stdint.h>

static inline uint32_t noise_hash(uint32_t x, uint32_t y, uint32_t seed)
{
    uint32_t bits = x * 0x9e3779b1U + y * 0x85ebca77U + seed * 0xc2b2ae3dU;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    bits = (bits ^ bits >> 12) * 0x297a2d39U;
    return bits ^ bits >> 15;
}

static inline float blend(float from, float to, float share)
{
    return from + (to - from) * share;
}

// 0 up to `low`, 1 from `high` on, and smooth between.
static inline float ramp(float low, float high, float value)
{
    float t = (value - low) / (high - low);
    t = t < 0 ? 0 : t;
    t = t > 1 ? 1 : t;
    return t * t * (3 - 2 * t);
}

static inline float noise_corner(uint32_t bits, float x, float y)
{
    return ((float)(bits & 0xffff) / 32768 - 1) * x + ((float)(bits >> 16) / 32768 - 1) * y;
}

// From about -0.7 to 0.7, with features about 1 apart. The place must be above -2^30.
static inline float noise(double x, double y, uint32_t seed)
{
    const double offset = 1 << 30; // Makes truncation round down.
    uint32_t column = (uint32_t)(x + offset);
    uint32_t row = (uint32_t)(y + offset);
    float u = (float)(x + offset - column);
    float v = (float)(y + offset - row);
    float across = u * u * u * (u * (u * 6 - 15) + 10);
    float down = v * v * v * (v * (v * 6 - 15) + 10);
    return blend(blend(noise_corner(noise_hash(column, row, seed), u, v),
                       noise_corner(noise_hash(column + 1, row, seed), u - 1, v), across),
                 blend(noise_corner(noise_hash(column, row + 1, seed), u, v - 1),
                       noise_corner(noise_hash(column + 1, row + 1, seed), u - 1, v - 1), across),
                 down);
}

// A sum of octaves, each twice as fine as the last and `gain` times as strong. A part of an octave fades it in.
static inline float fractal_noise(double x, double y, float octaves, float gain, uint32_t seed)
{
    float sum = 0;
    float strength = 1;
    for (uint32_t octave = 0; (float)octave < octaves; octave++) {
        sum += strength * ramp(0, 1, octaves - (float)octave) * noise(x, y, seed + octave);
        // Turning each octave hides the lattice.
        double turned = 1.6 * x - 1.2 * y;
        y = 1.2 * x + 1.6 * y;
        x = turned;
        strength *= gain;
    }
    return sum;
}

typedef struct colour {
    float red, green, blue;
} colour;

static inline colour blend_colours(colour from, colour to, float share)
{
    return (colour){blend(from.red, to.red, share), blend(from.green, to.green, share),
                    blend(from.blue, to.blue, share)};
}

static inline colour scale_colour(colour base, float factor)
{
    return (colour){base.red * factor, base.green * factor, base.blue * factor};
}

// From 0 to 1, to three bytes.
static inline void store_colour(colour value, uint8_t *out)
{
    const float channels[] = {value.red, value.green, value.blue};
    for (int i = 0; i < 3; i++) {
        float level = channels[i] * 255 + 0.5F;
        level = level > 0 ? level : 0;
        out[i] = (uint8_t)(level < 255 ? level : 255);
    }
}

#endif
