// The keys and pointer that fly the stage's camera, and the window's title.
#ifndef PILOT_H
#define PILOT_H

#include "stage/stage.h"

#define PILOT_HELP                                                                                                     \
    "  W A S D, wheel        fly; Shift is faster\n"                                                                   \
    "  E or Space, C         rise, sink\n"                                                                             \
    "  drag, arrows          look around\n"                                                                            \
    "  + and -               change speed\n"                                                                           \
    "  1 to 5, Tab           show lit, albedo, normals, level or residency\n"                                          \
    "  0, Home, Escape       the first view\n"                                                                         \
    "  Q                     quit\n"

typedef struct pilot {
    stage *on;
    bool exposed; // The window's content was lost. Clear this when it is drawn.
    bool dragging;
    double pointer[2];
    float speed;      // For each second.
    float dragged[2]; // Yaw and pitch, since the last pilot_fly.
    bool flying;      // Keys were held at the last pilot_fly,
    double flown_at;  // which was then.
    char title[512];
} pilot;

// `self` must stay where it is while the window takes events.
void pilot_attach(pilot *self, stage *on);
// Moves the camera as the held keys say, and notes its motion.
void pilot_fly(pilot *self);
void pilot_update_title(pilot *self);

#endif
