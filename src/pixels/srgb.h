// sRGB bytes to linear light and back. Linear light runs from 0 to 65535, and every byte survives the round trip.
#ifndef TXFI_SRGB_H
#define TXFI_SRGB_H

#include <stdint.h>

#define TXFI_LINEAR_MAX 65535U

extern const uint16_t txfi_srgb_to_linear_table[256];
// The most light that still rounds to each byte.
extern const uint16_t txfi_srgb_ceiling_table[256];

static inline uint16_t txfi_srgb_to_linear(uint8_t encoded)
{
    return txfi_srgb_to_linear_table[encoded];
}

// Correctly rounded.
static inline uint8_t txfi_linear_to_srgb(uint16_t linear)
{
    uint32_t encoded = 0;
    for (uint32_t step = 128; step > 0; step /= 2)
        encoded += step * (linear > txfi_srgb_ceiling_table[encoded + step - 1]);
    return (uint8_t)encoded;
}

#endif
