// Symmetric positive definite systems of equations. Matrices are `count` rows, `stride` apart.
#ifndef TXFI_CHOLESKY_H
#define TXFI_CHOLESKY_H

#include <math.h>
#include <stddef.h>

// Replaces the lower triangle by L, where L times its transpose is the matrix. No pivot is taken as less than `least`.
static inline void txfi_cholesky_factor(double *matrix, size_t stride, size_t count, double least)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = matrix[i * stride + j];
            for (size_t k = 0; k < j; k++)
                sum -= matrix[i * stride + k] * matrix[j * stride + k];
            matrix[i * stride + j] = j < i ? sum / matrix[j * stride + j] : sqrt(fmax(sum, least));
        }
    }
}

// Multiplies by the inverse of L.
static inline void txfi_cholesky_lower(const double *factor, size_t stride, size_t count, double *vector)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < i; k++)
            vector[i] -= factor[i * stride + k] * vector[k];
        vector[i] /= factor[i * stride + i];
    }
}

// Multiplies by the inverse of L's transpose. After txfi_cholesky_lower, that solves the system.
static inline void txfi_cholesky_upper(const double *factor, size_t stride, size_t count, double *vector)
{
    for (size_t i = count; i-- > 0;) {
        for (size_t k = i + 1; k < count; k++)
            vector[i] -= factor[k * stride + i] * vector[k];
        vector[i] /= factor[i * stride + i];
    }
}

#endif
