// All that a window shows besides its pictures: headings, marks, the caption, the filter, progress, statistics and
// help.
#ifndef HUD_H
#define HUD_H

#include "overlay/overlay.h"
#include "viewer/readout.h"

// Start it zeroed, with the overlay's fonts set.
typedef struct hud {
    overlay layer;
    double frame_seconds; // Set it after each frame that was not drawn for the overlay alone.
    readout figures;      // What changes all the time is shown as it was
    double figures_at;    // at this time,
    bool stale;           // and may be out of date.
    bool *dotted;         // For each small square of the frame: a mark is drawn there.
    size_t dotted_capacity;
} hud;

// False, after a message, if memory runs out.
bool hud_compose(hud *self, const viewer *state, double now);
// Seconds until it should be composed again, or infinity.
double hud_wait(const hud *self, double now);
void hud_free(hud *self);

#endif
