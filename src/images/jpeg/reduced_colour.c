#include "images/jpeg/reduced_colour.h"

#include "base/numbers.h"

#include <string.h>

// With a count of whole runs, the compiler needs no scalar loop behind its vector one.
static size_t whole_runs(size_t count)
{
    return (count + TXFI_COLOUR_RUN - 1) / TXFI_COLOUR_RUN * TXFI_COLOUR_RUN;
}

static void blend(uint8_t *restrict out, const uint8_t *near, const uint8_t *far, size_t count)
{
    for (size_t i = 0; i < whole_runs(count); i++)
        out[i] = (uint8_t)((3 * near[i] + far[i] + 2) >> 2);
}

static void widen(uint8_t *restrict out, uint8_t *restrict row, size_t count)
{
    const uint8_t *before = row - 1;
    row[-1] = row[0];
    row[count] = row[count - 1];
    // Halves round down and up in turn, so that the mean stays.
    for (size_t i = 0; i < whole_runs(2 * count) / 2; i++) {
        out[2 * i] = (uint8_t)((3 * row[i] + before[i] + 1) >> 2);
        out[2 * i + 1] = (uint8_t)((3 * row[i] + row[i + 1] + 2) >> 2);
    }
}

static void from_grey(uint8_t *restrict pixels, const uint8_t *luma, size_t count)
{
    for (size_t i = 0; i < whole_runs(count); i++) {
        uint32_t pixel = luma[i] * 0x010101U | 0xff000000U;
        memcpy(pixels + 4 * i, &pixel, sizeof pixel);
    }
}

static inline uint16_t clamp_byte(int value)
{
    int16_t narrow = (int16_t)value;
    narrow = (int16_t)TXFI_MAX(narrow, 0);
    return (uint16_t)TXFI_MIN(narrow, 255);
}

static inline int16_t round_256ths(int value)
{
    return (int16_t)((int16_t)(value + 128) >> 8);
}

// JFIF's matrix (ITU-T T.871), with each factor split into a whole number and 256ths so that 16 bits hold it all.
static void from_ycbcr(uint8_t *restrict pixels, const uint8_t *luma, const uint8_t *blue, const uint8_t *red,
                       size_t count)
{
    for (size_t i = 0; i < whole_runs(count); i++) {
        int16_t cb = (int16_t)(blue[i] - 128);
        int16_t cr = (int16_t)(red[i] - 128);
        uint16_t r = clamp_byte(luma[i] + cr + round_256ths(103 * cr));
        uint16_t g = clamp_byte(luma[i] - cr + round_256ths(73 * cr - 88 * cb));
        uint16_t b = clamp_byte(luma[i] + 2 * cb + round_256ths(-58 * cb));
        uint16_t red_green = (uint16_t)(r | g << 8);
        uint16_t blue_alpha = b | 0xff00;
        memcpy(pixels + 4 * i, &red_green, sizeof red_green);
        memcpy(pixels + 4 * i + 2, &blue_alpha, sizeof blue_alpha);
    }
}

const txfi_colour_kernel TXFI_KERNEL_NAME(txfi_colour_kernel) = {
    .blend = blend,
    .widen = widen,
    .from_grey = from_grey,
    .from_ycbcr = from_ycbcr,
};
