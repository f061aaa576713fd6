// What a user can do to the wall's camera. Places are in pixels of the frame.
#ifndef NAVIGATE_H
#define NAVIGATE_H

#include "wall/wall.h"

void navigate_pan(wall *scene, point pixels);

// Zooms about `pixel`: out to half of the whole wall's size, and in until a texel is plain to see.
void navigate_zoom(wall *scene, point pixel, double factor);

#endif
