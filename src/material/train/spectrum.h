// How a material's channels vary together at each frequency, and the filters that explain most of that.
#ifndef TXFI_SPECTRUM_H
#define TXFI_SPECTRUM_H

#include "material/train/fit.h"

#include <complex.h>

// Band B is what level B shows and level B + 1 cannot. The last band has all that is lower too.
enum { TXFI_BAND_BINS = 24, TXFI_LAST_BAND_BINS = 33 };

typedef struct txfi_bin {
    uint32_t band;
    float angles[2]; // Along x and y, in radians a texel of level 0.
    float complex products[TXF_MAX_CHANNELS][TXF_MAX_CHANNELS];
} txfi_bin;

typedef struct txfi_spectrum {
    uint32_t channels, last_band;
    float size; // The latent's sides, over the material's.
    txfi_bin bins[TXFI_MOST_SCALE * TXFI_BAND_BINS + TXFI_LAST_BAND_BINS];
} txfi_spectrum;

// From patches spread over each level, with every channel scaled by the root of its weight.
void txfi_spectrum_measure(txfi_fit *fit, uint32_t last_band, txfi_spectrum *out);

// The weighted squared error of a texel, if none of it is stored.
float txfi_spectrum_energy(const txfi_spectrum *spectrum);

// The energy of a band that is too fine for a latent of this size.
float txfi_spectrum_beyond(const txfi_spectrum *spectrum, uint32_t band);
// Takes that out.
void txfi_spectrum_trim(txfi_spectrum *spectrum, uint32_t band);

// Gives a component the filter, of length 1, that explains most of its band, and takes out what it would store.
// Returns the error that it leaves and that no other component can take back.
float txfi_spectrum_explain(txfi_spectrum *spectrum, txfi_component *component);

#endif
