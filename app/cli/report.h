// What `view` and `render` print at the end, for --json and --stats.
#ifndef REPORT_H
#define REPORT_H

#include "cli/options.h"

typedef struct view_report {
    bool ready;
    const char *device;
    const txf_stats *stats;
    uint32_t images, failed, skipped;
    uint64_t decoded, frames, uploads_while_held;
    uint64_t table_bytes; // GPU memory that comes out of the budget, and is not the streamer's.
    double device_ms, first_frame_ms, complete_ms, ready_ms; // Since the start, or 0 if it has not come.
    const word_list *marked;                                 // May be NULL.
} view_report;

// Prints nothing unless an option asks for it. False after a message.
bool report_print(const settings *given, const view_report *view);

#endif
