// What each frame hands to the renderer, and what it predicts. For wall.c. Functions that return false have said why.
#ifndef PRESENT_H
#define PRESENT_H

#include "wall/wall.h"

// Makes the table of ids, with no texture at any place, and sets aside room for the layout's.
bool present_reserve(wall *scene, uint32_t places);
// As `place` in txf_catalog_target, for the wall's places. Those past the table are ignored.
void present_place(void *user, uint32_t first, uint32_t count, const uint32_t *ids);

// Before the streamer's update: moves the pictures that fly, and predicts.
void present_advance(wall *scene, uint64_t time_ns);
wall_view present_view(const wall *scene);
bool present_draw(wall *scene, frame_kind kind);

#endif
