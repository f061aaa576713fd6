// How long a job has gone without a sign of life.
#ifndef SILENCE_H
#define SILENCE_H

#include <stdint.h>

// Zero `length_ns` at each sign of life.
typedef struct silence {
    uint64_t length_ns, noted_ns;
} silence;

// Returns the length. A long gap counts for one second: the process was stopped, or busy with a slow frame.
static inline uint64_t silence_note(silence *quiet, uint64_t now_ns)
{
    const uint64_t second = 1000000000, gap = now_ns - quiet->noted_ns;
    quiet->noted_ns = now_ns;
    return quiet->length_ns += gap < second ? gap : second;
}

#endif
