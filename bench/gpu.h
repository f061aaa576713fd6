// The parts of the `gpu` group. Each makes a device of its own.
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include "bench.h"

#include <texflow/source.h>

// For textures whose base pages are put, and of which nothing finer is in view. Its loads fail.
extern const txf_source bench_no_source;

bool bench_gpu_levels(bench *run);
bool bench_gpu_sample(bench *run);
bool bench_gpu_upload(bench *run);
bool bench_gpu_wall(bench *run);
// The part of the group `viewer` that draws.
bool bench_viewer_flight(bench *run);

#endif
