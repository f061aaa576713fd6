// Channels with their levels for the trainer, and how near a material comes to them. The benchmark uses these too.
#ifndef SWATCH_H
#define SWATCH_H

#include "material/train/train.h"

typedef struct swatch {
    txfi_train_desc desc; // 8 bits, wrapping, and masks, which no conversion changes.
    uint16_t *levels[TXF_MAX_CHANNELS][TXF_MAX_LEVELS];
} swatch;

// All zero. Aborts if memory runs out.
swatch swatch_create(uint32_t width, uint32_t height, uint32_t channels);
void swatch_destroy(swatch *sample);

// Bilinear, from 0 to 65,535.
double swatch_read(const swatch *sample, uint32_t channel, uint32_t level, double u, double v);

// Makes every other level from level 0, each texel the mean of those under it.
void swatch_reduce(swatch *sample);

// A surface that tiles: three colours that follow a pattern, the two slopes of a height, roughness, that height, and
// then unrelated fields. `grain`, from 0 to 1, is how much of each octave the next finer one has.
swatch swatch_generate(uint32_t width, uint32_t height, uint32_t channels, float grain, uint64_t seed);

// Where a material is compared with a swatch: at each texel of a level, moved by a part of a texel along both axes and
// a part of the way to the next level.
typedef struct swatch_view {
    uint32_t level;
    float shift, coarser;
    bool bytes; // Rounds the material's values as a picture file would.
} swatch_view;

// The mean squared error of each channel, for values from 0 to 1.
void swatch_errors(const swatch *sample, const txf_material *material, swatch_view view, double *out);
double swatch_psnr(const swatch *sample, const txf_material *material, swatch_view view);

#endif
