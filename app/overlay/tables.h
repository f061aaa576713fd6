// What overlay.comp and its host agree on. Both include this file, so it holds only macros.
#ifndef OVERLAY_TABLES_H
#define OVERLAY_TABLES_H

// One work group draws each tile that a shape touches.
#define OVERLAY_TILE 32
#define OVERLAY_GROUP_WIDTH 16
#define OVERLAY_GROUP_HEIGHT 8

// The table starts with a record for each such tile: its left, its top, and where its list starts and ends.
// A list says where the records of its shapes are, from the lowest to the topmost. See overlay_shape.
#define OVERLAY_TILE_WORDS 4U
#define OVERLAY_NO_LABEL 0xffffffffU

#endif
