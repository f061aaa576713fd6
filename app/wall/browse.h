// Finding one's way among the pictures as they are laid out now. A picture is known by its place, which may change
// while a scan runs: to keep hold of one, see wall_index_at. While pictures fly, these answer for where they will land.
#ifndef BROWSE_H
#define BROWSE_H

#include "wall/wall.h"

// The picture whose cell is at `pixel` of the frame, or TXF_NONE.
uint32_t browse_pick(const wall *scene, point pixel);

// Where a picture is drawn on the wall; camera_project gives it in the frame. One of unknown size is a square.
// False if the filter leaves it out.
bool browse_rectangle(const wall *scene, uint32_t place, rectangle *out);

// How many pictures are shown; the one at a rank in their order; and a picture's rank. TXF_NONE if there is none.
uint32_t browse_count(const wall *scene);
uint32_t browse_at(const wall *scene, uint32_t rank);
uint32_t browse_rank(const wall *scene, uint32_t place);
// TXF_NONE at the end.
uint32_t browse_neighbour(const wall *scene, uint32_t place, layout_way way);

typedef struct browse_heading {
    rectangle room;    // For its text, in pixels of the frame.
    const char *title; // The folder's, in `length` bytes with no zero after them. They may be any bytes.
    uint32_t length;
    uint32_t first, count; // The ranks of its pictures.
} browse_heading;

// Gives at most `capacity` headings that are in view and at least `least_height` pixels high, and returns how many.
// There are none while pictures fly.
size_t browse_headings(const wall *scene, double least_height, browse_heading *out, size_t capacity);

// Keeps these pictures loaded as they would be if framed, the first most urgently, in place of the last call's. They
// take only the room that the view leaves. TXF_NONE is passed over, as is any past WALL_PREFETCHES.
void browse_prefetch(wall *scene, const uint32_t *places, size_t count);

#endif
