// What a user can do to the wall's camera. Places are in pixels of the frame.
#ifndef NAVIGATE_H
#define NAVIGATE_H

#include "wall/wall.h"

void navigate_pan(wall *scene, point pixels);

// Zooms about `pixel`: out to half of the whole wall's size, and in until a texel is plain to see.
void navigate_zoom(wall *scene, point pixel, double factor);

// Shows the picture at `pixel` with one texel to each pixel.
void navigate_true_size(wall *scene, point pixel);

// Fits the picture at `pixel` to the frame. If it is fitted already, goes back to the whole wall.
void navigate_toggle_picture(wall *scene, point pixel);

#endif
