// The operations of the batch interpreter. Each works on strips: one lane of a register, for many samples.
//
// No operation fuses a multiply and an add or mixes samples, so results are the same on every instruction set.
#ifndef TXFI_MATERIAL_BATCH_KERNELS_H
#define TXFI_MATERIAL_BATCH_KERNELS_H

#include "base/cpu.h"

#include <texflow/material.h>

#define TXFI_STRIP 64U

typedef struct txfi_strip {
    _Alignas(64) float at[TXFI_STRIP];
} txfi_strip;

// A coordinate is the sum of the two. `coarse` is in 1,024ths, so its product with a level's size is exact, and a
// texel's weight is as precise in a large image as in a small one.
typedef struct txfi_axis {
    txfi_strip coarse, fine;
} txfi_axis;

typedef struct txfi_samples {
    txfi_axis axes[2];
    txfi_strip lod; // From 0 on.
    float least_lod, most_lod;
} txfi_samples;

typedef struct txfi_strip_kernels {
    // From TXFI_STRIP pairs.
    void (*place_points)(const float *uv, txfi_axis axes[2]);
    // Sample N is at `start` + N * `step`.
    void (*place_row)(double start, double step, txfi_axis *axis);
    // Adds to `out`, which has a strip for each lane that the planes give.
    void (*sample)(const txf_node *node, const txf_latent *image, uint32_t mode, const txfi_samples *at,
                   txfi_strip *out);
    void (*noise)(const txf_node *node, const txfi_samples *at, txfi_strip *out);
    // Of registers, four strips each. `out` may be either. A NULL `weight` lays `b` over `a`.
    void (*mix)(const txfi_strip *a, const txfi_strip *b, const float *weight, txfi_strip *out);
    void (*convert)(uint32_t semantic, txfi_strip *values);
    void (*fill)(float value, txfi_strip *out);
    // Writes `count` floats for each sample. There are at least four strips.
    void (*interleave)(const txfi_strip *const *strips, uint32_t count, float *out);
} txfi_strip_kernels;

TXFI_KERNEL_DECLARE(txfi_strip_kernels, txfi_strips);

// Rows of weights, and the values that they multiply.
typedef struct txfi_dense_terms {
    const float *weights, *values;
    uint32_t row_length, count;
} txfi_dense_terms;

// One layer, for TXFI_STRIP samples.
typedef struct txfi_dense_job {
    txfi_dense_terms terms[2];
    const float *biases;
    uint32_t outputs;
    bool clamped; // From 0 to `most`.
    float most;
    size_t stride; // From one value's samples to the next's, in `values` and `out`.
    float *out;
} txfi_dense_job;

typedef struct txfi_dense_kernel {
    void (*run)(const txfi_dense_job *job);
} txfi_dense_kernel;

TXFI_KERNEL_DECLARE(txfi_dense_kernel, txfi_dense);

// The public calls, on a chosen instruction set.
void txfi_batch_points(txfi_isa isa, const txf_batch *batch, const float *uv, const float *lods, size_t count,
                       float *out);

#endif
