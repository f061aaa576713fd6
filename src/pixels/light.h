// Texels as light: four floats from 0 to 1, with colour multiplied by alpha. Filtering happens in this form.
#ifndef TXFI_LIGHT_H
#define TXFI_LIGHT_H

#include <texflow/base.h>

typedef struct txfi_light {
    _Alignas(16) float channels[4];
} txfi_light;

// What the fourth byte of a texel means.
typedef enum txfi_alpha {
    TXFI_ALPHA_OPAQUE,   // It is 255.
    TXFI_ALPHA_STRAIGHT, // Colour is yet to be multiplied by it.
    TXFI_ALPHA_AS_IS,    // Colour is already multiplied, or the channels are unrelated data.
} txfi_alpha;

// The light that each value of the red, green and blue bytes adds to a texel. Being a sum, it holds any colour
// space that is three curves and a matrix. Red's entries have an alpha of 1, and the others' 0.
typedef struct txfi_palette {
    txfi_light primaries[3][256];
} txfi_palette;

// For bytes in sRGB, or else for data, which has no curve.
void txfi_palette_plain(txfi_palette *palette, bool srgb);

bool txfi_texels_opaque(const uint8_t *rgba, uint32_t count);
// Makes texels what colour pages store: premultiplied sRGB. `rgba` and `out` may be the same.
void txfi_texels_convert(const txfi_palette *palette, txfi_alpha alpha, const uint8_t *rgba, uint32_t count,
                         uint8_t *out);
// With `srgb`, colour is kept within alpha and takes the sRGB curve.
void txfi_light_encode(const txfi_light *light, uint32_t count, bool srgb, uint8_t *rgba);

#endif
