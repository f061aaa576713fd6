// Fits the decoder to the latent as its blocks now stand.
#ifndef TXFI_TUTOR_H
#define TXFI_TUTOR_H

#include "material/train/fit.h"

typedef struct txfi_tutor txfi_tutor;

// NULL if memory runs out.
txfi_tutor *txfi_tutor_create(txfi_fit *fit);
void txfi_tutor_destroy(txfi_tutor *tutor);

// Least squares for the output layer, from `rounds` sets of samples. It goes `part` of the way there.
void txfi_tutor_solve(txfi_tutor *tutor, uint32_t rounds, float part);

// Adam for both layers, on one set of samples. The first call gives the hidden units their random start.
void txfi_tutor_descend(txfi_tutor *tutor, float rate);

// The mean second derivative of the weighted error, by two features among the inputs.
float txfi_tutor_curvature(const txfi_tutor *tutor, uint32_t first, uint32_t second);

#endif
