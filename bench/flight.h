// What the flight benchmark measures, for its plot.
#ifndef FLIGHT_H
#define FLIGHT_H

#include "flight_draw.h"

enum { FLIGHT_SOURCES = FLIGHT_LEVELS + 1, FLIGHT_MOST_MOVES = 60, FLIGHT_MOST_SETTLING = 240, FLIGHT_SHARP_DB = 45 };

extern const char *const flight_source_names[FLIGHT_SOURCES];
extern const char *const flight_path_names[WORLD_PATHS];

// One path, from a settled first view until its last has settled.
typedef struct flight_log {
    double decibels[FLIGHT_MOST_MOVES + FLIGHT_MOST_SETTLING]; // Of each frame, against the view with no limits.
    uint32_t frames;
    uint32_t late_pages; // Summed over the frames.
    uint64_t loaded_bytes, reloaded_bytes, evictions;
    double worst_ms;
} flight_log;

typedef struct flight_results {
    uint32_t moves;
    char setting[200];
    flight_log logs[FLIGHT_SOURCES][2][WORLD_PATHS]; // Reacting, and predicting.
} flight_results;

bool flight_plot(const flight_results *results, const char *path);

#endif
