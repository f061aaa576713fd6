// The way from one layout to the next: where each picture that is in view at either end starts and ends, in pixels.
// The GPU moves them. Of more than it holds, which are then specks, a sample flies, and is drawn larger.
#ifndef FLIGHT_H
#define FLIGHT_H

#include "layout/layout.h"

enum { FLIGHT_MOST = 1 << 16 };

typedef struct flight_sprite {
    uint32_t place;
    float from[4], to[4]; // Centre and size of its room.
} flight_sprite;

// Zeroed, nothing flies.
typedef struct flight {
    flight_sprite *sprites;
    size_t count, capacity;
    camera eye;      // That of the end, when it was planned.
    double progress; // From 0 to 1, in time.
} flight;

// Pictures that are in flight already go on from where they are. False if memory runs out.
bool flight_plan(flight *trip, const wall_layout *from, const camera *from_eye, const wall_layout *to,
                 const camera *to_eye, const settings *given);
// Turns the view of the layout that it ends in into that of this moment. The camera may have moved.
void flight_view(const flight *trip, const camera *eye, wall_view *view);

#endif
