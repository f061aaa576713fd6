// Where each picture is on the wall. The pictures that are shown have slots, in the order of the sort, and each slot
// has a cell, with its picture in the middle in its own shape. wall.comp is the same map, backwards.
#ifndef LAYOUT_H
#define LAYOUT_H

#include "layout/camera.h"
#include "layout/shares.h"
#include "layout/tables.h"

#include <stdbool.h>
#include <stddef.h>
#include <texflow/format.h>

// The part of a unit that lies between two pictures.
#define LAYOUT_GAP 0.05

// Room that is kept for text.
typedef struct layout_heading {
    rectangle room;
    uint32_t first, count; // Its slots.
} layout_heading;

typedef struct layout_row {
    uint32_t top, bottom, left, width, first, count, guess;
} layout_row;

// Zeroed, it is empty. It keeps its memory when it is made again.
typedef struct wall_layout {
    uint32_t mode;          // WALL_GRID, WALL_ROWS or WALL_POINTS.
    uint32_t count, places; // Pictures with a slot, and all of them.
    bool plain;             // Each has the slot of its own number, and there is no table.
    rectangle bounds;
    uint32_t unit; // Whole coordinates for one of the wall's.
    uint32_t columns, rows, column_pitch;

    uint32_t *table; // As in tables.h.
    size_t words, capacity;
    uint32_t *slots; // By place. TXF_NONE if it has none.
    size_t slots_capacity;
    layout_heading *headings;
    size_t heading_count, heading_capacity;
} wall_layout;

// To make one: reserve it, put `count` places at the start of its table, and call layout_grid, layout_rows or
// scatter_lay_out. `shape` is the frame's width over its height. They return false if memory runs out.
bool layout_reserve(wall_layout *layout, uint32_t places);
// A plain layout needs only `count` and `places`. With 0 for `columns`, it takes those that show the pictures largest.
void layout_grid(wall_layout *layout, double shape, uint32_t columns);
// `aspects` is as in order.h. Each of the layout's headings, of which `first` and `count` are set, starts a new row.
bool layout_rows(wall_layout *layout, const uint16_t *aspects, double shape, const settings *given);
void layout_free(wall_layout *layout);

// Whether every picture has the same cell in both.
bool layout_equals(const wall_layout *a, const wall_layout *b);

// Both take and may give TXF_NONE.
uint32_t layout_place_at(const wall_layout *layout, uint32_t slot);
uint32_t layout_slot_of(const wall_layout *layout, uint32_t place);

rectangle layout_cell(const wall_layout *layout, uint32_t slot);
// Starts to fetch what layout_cell will read. TXF_NONE is allowed.
void layout_expect(const wall_layout *layout, uint32_t slot);
// A cell without its gap.
rectangle layout_room(const wall_layout *layout, rectangle cell);
// Where a picture of this size is drawn.
rectangle layout_picture(const wall_layout *layout, uint32_t slot, uint32_t width, uint32_t height);

// Calls `visit` for each cell that touches `area`, until it returns false.
typedef bool layout_visitor(void *user, uint32_t slot, rectangle cell);
void layout_visit(const wall_layout *layout, rectangle area, layout_visitor *visit, void *user);

// The slot whose cell holds `at`, or TXF_NONE. Where cells overlap, smaller ones are on top, and then earlier ones.
uint32_t layout_pick(const wall_layout *layout, point at);

typedef enum layout_way { WAY_PREVIOUS, WAY_NEXT, WAY_ABOVE, WAY_BELOW } layout_way;
// TXF_NONE at the end.
uint32_t layout_neighbour(const wall_layout *layout, uint32_t slot, layout_way way);

// The parts of the table, in words from its start.
static inline size_t layout_rows_at(const wall_layout *layout)
{
    return (size_t)layout->count * (1 + WALL_EDGE_WORDS);
}

static inline size_t layout_columns_at(const wall_layout *layout)
{
    return layout_rows_at(layout) + (size_t)layout->rows * WALL_ROW_WORDS;
}

// The constants of view.glsl. Cells are measured from a point near the middle of the frame, so that floats will do.
typedef struct wall_view {
    float background[4]; // Linear light.
    int32_t anchor[2];   // That point, in whole coordinates,
    float anchor_at[2];  // and in pixels.
    int32_t frame[2];
    int32_t grid[2]; // Columns and rows.
    uint32_t count;
    float scale; // Pixels for a whole coordinate. In flight, for a pixel of the sprites.
    float pitch; // Pixels for a unit.
    uint32_t flags;
    int32_t column_pitch;
    uint32_t raised;   // A slot that is drawn over all others, or TXF_NONE.
    float progress;    // Of a flight, from 0 to 1.
    uint32_t swap_red; // Not 0: write blue, green, red.
} wall_view;

// `background` is 0xRRGGBB, in sRGB.
wall_view layout_view(const wall_layout *layout, const camera *view, uint32_t background);

#endif
