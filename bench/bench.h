// What a benchmark group gets: a clock, its settings, and a place for its rows.
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bench {
    bool quick;         // The group must end within 40 s on two cores.
    const char *data;   // $TEXFLOW_DATA, or NULL: then generate inputs, and say so with bench_note.
    const char *device; // --device, or NULL.
    const char *plot;   // --plot, or NULL: where the flight writes its SVG.
    struct cJSON *report;
    bool json;
} bench;

typedef struct bench_row {
    const char *name;
    double value;
    const char *unit;
    const char *baseline_name; // NULL if nothing was measured beside it.
    double baseline;
} bench_row;

void bench_report(bench *run, bench_row row);
// Records something that a reader needs beside the rows, such as the device or the inputs.
void bench_note(bench *run, const char *name, const char *text);

// The `texflow` that lies beside this program.
void bench_command_path(char *path, size_t size);

double bench_seconds(void);
// CPU time of the whole process.
double bench_cpu_seconds(void);
// That of this thread, which a CPU device's drawing does not add to.
double bench_thread_ms(void);
// Sorts `samples`. A `fraction` of 0.5 gives the median.
double bench_quantile(double *samples, size_t count, double fraction);

// The groups. Each returns false, after a message on standard error, if it could not measure.
#define BENCH_GROUP(name) bool bench_##name(bench *run);
#include "groups.h"
#undef BENCH_GROUP
// The part of the group `pack` that bakes.
bool bench_bake(bench *run);
// The parts of the group `demand` that count late pages, and that draw.
bool bench_corridor(bench *run);
bool bench_flight(bench *run);
// The parts of the groups `material` and `encode` that run on the GPU.
bool bench_material_gpu(bench *run);
bool bench_encode_gpu(bench *run);

#endif
