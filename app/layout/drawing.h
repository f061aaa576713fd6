// One frame of the wall, as any graphics API gets it.
//
// Bring the two buffers up to date. If wall_splats is true, zero a third of wall_splat_words and run splat.comp over
// wall_splat_groups. Then run wall.comp over the frame. Bindings: 0 the target, 1 `ids`, 2 `table`, 3 the splats.
// If the overlay has tiles, bring its two buffers up to date too, and run overlay.comp with a group for each tile.
// Bindings: 0 the target, 1 `table`, 2 `labels`.
#ifndef DRAWING_H
#define DRAWING_H

#include "layout/layout.h"

// An array that the GPU has a copy of.
typedef struct wall_words {
    const uint32_t *words;
    size_t room;                     // What the copy must hold: at least 1. When this changes, all of it has.
    size_t changed_from, changed_to; // Since the last frame.
} wall_words;

// The constants of common.glsl, in order. Each that is not a number is 0 or 1.
typedef struct wall_variant {
    uint32_t mode; // Such as WALL_GRID.
    uint32_t mosaic_only;
    uint32_t draw;    // Without it, pages are only requested.
    uint32_t formats; // A bit for each that is drawn.
    uint32_t exact;   // As TXF_EXACT.
    uint32_t looks;   // Whether any id has a wall_look.
} wall_variant;

enum { WALL_MODES = WALL_FLIGHT + 1, WALL_PROGRAMS = 5 * WALL_MODES };

// Numbers the compiled shaders. They must be made again when the last three of a variant change, which is rare.
static inline uint32_t wall_program(const wall_variant *variant, bool splat)
{
    return variant->mode + WALL_MODES * (splat ? 4 : 2 * variant->draw + variant->mosaic_only);
}

static inline bool wall_same_programs(const wall_variant *a, const wall_variant *b)
{
    return a->formats == b->formats && a->exact == b->exact && a->looks == b->looks;
}

// What is drawn over the pictures. Zeroed, nothing is. See overlay/tables.h.
typedef struct wall_overlay {
    uint32_t tiles;
    wall_words table, labels;
} wall_overlay;

typedef struct wall_drawing {
    wall_view view;
    wall_variant variant;
    wall_words ids;   // The texture at each place, or TXF_NONE.
    wall_words table; // As in tables.h.
    wall_overlay overlay;
} wall_drawing;

// A layout's frame, with all of its table changed. The caller sets `ids`, and the last three of the variant.
static inline wall_drawing layout_drawing(const wall_layout *layout, wall_view view)
{
    return (wall_drawing){
        .view = view,
        .variant = {.mode = view.count > 0 ? layout->mode : WALL_GRID,
                    .mosaic_only = view.pitch <= (float)WALL_MOSAIC_PITCH,
                    .draw = 1},
        .table = {layout->table, layout->words + 1, 0, layout->words},
    };
}

static inline bool wall_splats(const wall_drawing *drawing)
{
    return drawing->variant.mode >= WALL_POINTS;
}

static inline size_t wall_splat_words(const wall_view *view)
{
    return (size_t)(view->frame[0] + view->frame[0] / WALL_BLOCK + 1) *
           (size_t)(view->frame[1] + view->frame[1] / WALL_BLOCK + 1);
}

// Across and down, since a device may take only 65,535 either way.
static inline void wall_splat_groups(const wall_view *view, uint32_t groups[2])
{
    uint32_t count = view->count / WALL_SPLAT_GROUP + 1;
    groups[1] = count / UINT16_MAX + 1;
    groups[0] = (count + groups[1] - 1) / groups[1];
}

#endif
