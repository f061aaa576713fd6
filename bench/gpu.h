// The parts of the `gpu` group. Each makes a device of its own.
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include "bench.h"

bool bench_gpu_sample(bench *run);
bool bench_gpu_upload(bench *run);

#endif
