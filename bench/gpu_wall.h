#ifndef BENCH_GPU_WALL_H
#define BENCH_GPU_WALL_H

#include "bench.h"

// Reports gpu.wall_ms, on a device of its own.
bool bench_gpu_wall(bench *run);

#endif
