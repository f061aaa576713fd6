// The words of a window's panels. A panel has a row on each line, and a tab in a row starts its second column.
#ifndef READOUT_H
#define READOUT_H

#include "viewer/viewer.h"

enum { READOUT_BYTES = 2048, READOUT_NUMBER_BYTES = 32 };

typedef struct readout {
    char progress[128]; // Empty once there is nothing to wait for.
    double done;        // From 0 to 1, or 0 if that is not known.
    char statistics[READOUT_BYTES];
} readout;

void readout_figures(const viewer *state, double frame_seconds, readout *out);
// What follows a picture's name in its caption.
void readout_details(const viewer *state, uint32_t place, char out[READOUT_BYTES]);
// With commas between the thousands. Returns `out`.
const char *readout_number(uint64_t number, char out[READOUT_NUMBER_BYTES]);
#define NUMBER(number) readout_number(number, (char[READOUT_NUMBER_BYTES]){0})

#endif
