// Turns the host's wants for textures into wants for their pages.
#ifndef TXFI_TILES_H
#define TXFI_TILES_H

#include "residency/wants.h"

// Part of an axis, in texture coordinates. `low` is from 0 to 1, and `high` passes 1 only if the span wraps.
typedef struct txfi_span {
    float low, high;
} txfi_span;

typedef struct txfi_texture_want {
    uint32_t id;    // Of a live texture's first plane.
    uint32_t level; // Biased, and within the limits. The base page's while the size is unknown.
    txfi_span across, down;
    float pixels; // That the texture's longer side would span on screen.
    float area;   // Screen pixels that the spans cover.
    txfi_lead lead;
} txfi_texture_want;

// Every want from a survey, a hint or a pin passes through here, in each update for as long as it stands. A texture
// may have several. It reorders `wants`.
void txfi_want_textures(txf_streamer *streamer, txfi_texture_want *wants, uint32_t count);

#endif
