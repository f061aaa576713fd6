// Where each picture is on the wall: a grid of unit squares, each with its picture in the middle in its own shape.
// No picture's place depends on any size, so the layout needs no decoding. wall.comp is the same map, backwards.
#ifndef LAYOUT_H
#define LAYOUT_H

#include "wall/camera.h"

#include <texflow/format.h>

typedef struct wall_layout {
    uint32_t count, columns, rows;
} wall_layout;

// The grid that shows `count` pictures largest in a frame of this shape. `count` is at least 1.
wall_layout layout_make(uint32_t count, uint32_t frame_width, uint32_t frame_height);

rectangle layout_bounds(const wall_layout *grid);

// Where a picture of this size is drawn.
rectangle layout_picture(const wall_layout *grid, uint32_t index, uint32_t width, uint32_t height);

// The picture whose cell holds `place`, or TXF_NONE.
uint32_t layout_pick(const wall_layout *grid, point place);

// The constants of view.glsl. Places are measured from a cell near the middle of the frame, so that floats will do.
typedef struct wall_view {
    float background[4]; // Linear light.
    int32_t anchor[2];   // That cell's column and row.
    float anchor_at[2];  // Its centre, in pixels.
    int32_t frame[2];
    int32_t grid[2]; // Columns and rows.
    uint32_t count;
    float pitch;       // A cell's side, in pixels.
    float side;        // A picture's longer side, in pixels.
    uint32_t swap_red; // Not 0: write blue, green, red.
} wall_view;

// `background` is 0xRRGGBB, in sRGB.
wall_view layout_view(const wall_layout *grid, const camera *view, uint32_t background);

#endif
