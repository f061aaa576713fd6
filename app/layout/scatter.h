// Pictures at the user's own coordinates. Each has a square that suits its neighbourhood, so a crowd opens up as the
// camera comes closer. The squares do not depend on the sort, nor on a filter that leaves more than SCATTER_FEW.
#ifndef SCATTER_H
#define SCATTER_H

#include "layout/layout.h"

#define SCATTER_ALONE WALL_PLACE_MASK

enum { SCATTER_FEW = 8192 };

typedef struct scatter_spot {
    uint32_t x, y;
    uint32_t pile : 25; // The first place with this spot. SCATTER_ALONE if no other has it.
    uint32_t shrinks : 7;
} scatter_spot;

// Zeroed, it is empty.
typedef struct scatter {
    scatter_spot *spots; // By place.
    uint32_t count, unit;
    rectangle bounds;
    uint32_t outliers; // These lie so far out that they were brought in to the edge.
    uint32_t unplaced; // These have no coordinates, and lie in a band below the rest.
} scatter;

// `points` is by place, with Y growing upwards, and NaN where there is none. It is changed.
// These return false if memory runs out.
bool scatter_make(scatter *map, point *points, uint32_t count);
// Finishes a layout: see layout_reserve.
bool scatter_lay_out(const scatter *map, wall_layout *layout, const settings *given);
void scatter_free(scatter *map);

#endif
