#include "blocks.h"

#include <math.h>

double test_psnr(const uint8_t *a, const uint8_t *b, size_t texels, int first, int channels)
{
    uint64_t error = 0;
    for (size_t i = 0; i < texels; i++, a += 4, b += 4) {
        for (int c = first; c < first + channels; c++)
            error += (uint64_t)((a[c] - b[c]) * (a[c] - b[c]));
    }
    return error > 0 ? fmin(10 * log10(255.0 * 255.0 * (double)texels * channels / (double)error), 99) : 99;
}
