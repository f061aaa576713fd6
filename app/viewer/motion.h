// Smooth pan and zoom. What the hand asks for is paid out over the next frames, so the view ends in the same place at
// any frame rate. Distances are in pixels, and times in seconds.
#ifndef MOTION_H
#define MOTION_H

#include "wall/wall.h"

enum { MOTION_SAMPLES = 16 };

// Zeroed, it is at rest.
typedef struct motion {
    double zoom; // The logarithm of what is left to zoom,
    point zoom_at;
    point pan;   // and what is left to pan, soon
    point coast; // and slowly.
    struct motion_sample {
        point at;
        double time;
    } trail[MOTION_SAMPLES]; // The last places of a drag, as a ring.
    uint32_t samples;
} motion;

void motion_zoom(motion *state, point pixel, double factor);
void motion_pan(motion *state, point pixels);
// The pointer drags the wall to `at`. Zero the motion when a drag starts.
void motion_drag(motion *state, point at, double now);
// It lets go, and the wall coasts if the pointer was moving.
void motion_throw(motion *state, double now);

bool motion_runs(const motion *state);
void motion_advance(motion *state, wall *scene, double seconds);

#endif
