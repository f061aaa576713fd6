// A dense layer over a strip: a few outputs for a few vectors of samples at a time, all in registers.
#include "material/batch/kernels.h"
#include "pixels/lanes.h"

enum { ROWS = 4, VECTORS = LANES == 16 ? 4 : 2 };

INLINE void add_terms(const txfi_dense_job *job, const txfi_dense_terms *terms, uint32_t first, size_t sample,
                      reals sums[ROWS][VECTORS])
{
    const float *rows[ROWS];
    // Rows past the last repeat it, and are not stored.
    UNROLLED_FOR (uint32_t row = 0; row < ROWS; row++)
        rows[row] = terms->weights + (size_t)(first + row < job->outputs ? first + row : first) * terms->row_length;
    for (size_t term = 0; term < terms->count; term++) {
        reals values[VECTORS];
        UNROLLED_FOR (size_t i = 0; i < VECTORS; i++)
            memcpy(&values[i], terms->values + term * job->stride + sample + i * LANES, sizeof(reals));
        UNROLLED_FOR (uint32_t row = 0; row < ROWS; row++) {
            UNROLLED_FOR (size_t i = 0; i < VECTORS; i++)
                sums[row][i] += values[i] * rows[row][term];
        }
    }
}

INLINE void run_block(const txfi_dense_job *job, uint32_t first, size_t sample)
{
    reals sums[ROWS][VECTORS];
    UNROLLED_FOR (uint32_t i = 0; i < ROWS * VECTORS; i++)
        sums[i / VECTORS][i % VECTORS] = all_reals(0);
    for (size_t part = 0; part < 2 && job->terms[part].count > 0; part++)
        add_terms(job, &job->terms[part], first, sample, sums);
    UNROLLED_FOR (uint32_t row = 0; row < ROWS; row++) {
        if (first + row >= job->outputs)
            break;
        UNROLLED_FOR (size_t i = 0; i < VECTORS; i++) {
            reals value = sums[row][i] + job->biases[first + row];
            if (job->clamped)
                value = clamp_reals(value, 0, job->most);
            memcpy(job->out + (first + row) * job->stride + sample + i * LANES, &value, sizeof value);
        }
    }
}

static void run(const txfi_dense_job *given)
{
    // A copy, which the stores cannot change.
    txfi_dense_job job = *given;
    for (uint32_t first = 0; first < job.outputs; first += ROWS) {
        for (size_t sample = 0; sample < TXFI_STRIP; sample += (size_t)VECTORS * LANES)
            run_block(&job, first, sample);
    }
}

const txfi_dense_kernel TXFI_KERNEL_NAME(txfi_dense) = {run};
