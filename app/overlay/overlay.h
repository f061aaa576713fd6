// What a window draws over its pictures. State all of it for each frame: only what differs goes to the GPU.
#ifndef OVERLAY_H
#define OVERLAY_H

#include "cli/options.h"
#include "layout/drawing.h"
#include "overlay/text.h"

// As overlay.comp reads it. Sizes are in pixels.
typedef struct overlay_shape {
    int32_t x, y, width, height;
    uint32_t colour; // 0xAARRGGBB.
    int32_t radius, border;
    uint32_t label; // Where its pixels start, or OVERLAY_NO_LABEL.
    int32_t stride;
} overlay_shape;

// A line of text that has been drawn. It lasts until the next overlay_begin.
typedef struct overlay_label {
    uint64_t hash;
    uint32_t start;
    int32_t width, height;
} overlay_label;

typedef struct overlay_words {
    uint32_t *words;
    size_t count, capacity;
} overlay_words;

// Start it zeroed, with `fonts` set.
typedef struct overlay {
    typesetter *fonts;
    wall_overlay drawing; // For the renderer.
    bool changed;         // Since overlay_sent.

    frame_size frame;
    overlay_shape *shapes;
    overlay_label *labels;
    size_t shape_count, shape_capacity, label_count, label_capacity;
    size_t pixels_asked; // By the labels of this frame.
    overlay_words pixels, table, draft, tiles;
    bool exhausted;
} overlay;

void overlay_begin(overlay *layer, frame_size frame);
// Filled if `border` is 0. It may reach any distance past the frame.
void overlay_box(overlay *layer, rectangle area, uint32_t colour, double radius, double border);
// It has no size until the fonts have been loaded.
overlay_label overlay_set(overlay *layer, const char *line, text_style style);
// Puts its top left corner at `at`, and cuts it off after `width`.
void overlay_put(overlay *layer, overlay_label label, point at, double width, uint32_t colour);
// False, after a message, if memory has run out.
bool overlay_end(overlay *layer);

// The renderer has taken `drawing`.
void overlay_sent(overlay *layer);
// Closes `fonts` too.
void overlay_free(overlay *layer);

#endif
