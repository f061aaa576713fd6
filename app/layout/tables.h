// What the wall's shaders and their host agree on. Both include this file, so it holds only macros.
#ifndef WALL_TABLES_H
#define WALL_TABLES_H

// How a pixel finds its pictures. The first two look them up; for the others, splat.comp has left them there.
#define WALL_GRID 0U
#define WALL_ROWS 1U
#define WALL_POINTS 2U
#define WALL_FLIGHT 3U

// A view's flags: each slot has the place of its own number; and only base pages are to be requested.
#define WALL_PLAIN 1U
#define WALL_HURRIED 2U

// Cells have whole coordinates, so that they are exact at any zoom. A cell of the grid has this side.
#define WALL_UNIT 16384

// A layout's table starts with the place at each slot. The rest is records of these sizes, in words.
#define WALL_PLACE_BITS 25U
#define WALL_PLACE_MASK 0x1ffffffU
// For each slot in rows: its right edge; and the slot found at that part of its row, were all equally wide.
#define WALL_EDGE_WORDS 2U
// For each row: top, bottom, left, width, first slot, slots, and such a guess for its column.
#define WALL_ROW_WORDS 7U
// For each column of rows: first row, rows, and bottom.
#define WALL_COLUMN_WORDS 3U
// For each slot among points: x and y of its centre. Above its place is how often its side has shrunk.
#define WALL_POINT_WORDS 2U
#define WALL_SHRINKS_PER_OCTAVE 4
#define WALL_HIDDEN 127U // As that number: it lies under a pile.

// A picture in flight: its place; then centre and size, in pixels, where it starts and where it ends.
#define WALL_SPRITE_WORDS 9U

// Splats are kept for pixels, for runs of this many across and down, and for squares of that side.
#define WALL_BLOCK 16

// The shaders' work groups.
#define WALL_GROUP_WIDTH 16
#define WALL_GROUP_HEIGHT 8
#define WALL_SPLAT_GROUP 128

// The pixels for a unit at which a picture has become one colour. It starts to blur at twice this.
#define WALL_MOSAIC_PITCH 2.5

#endif
