// What the host asks for, by survey, hint or pin. Asks wait here until the next update makes them wants.
#ifndef TXFI_ASKS_H
#define TXFI_ASKS_H

#include "demand/tiles.h"

#include <texflow/hints.h>

typedef enum txfi_ask_kind {
    TXFI_ASK_WIDTH,
    TXFI_ASK_LEVEL,
    TXFI_ASK_SAMPLED, // All of it, unless another ask sizes it.
} txfi_ask_kind;

typedef struct txfi_ask {
    txf_texture texture;
    txfi_ask_kind kind;
    float amount; // The width or the level.
    float pixels; // That the whole texture would span. 0: one for each texel of the level.
    txf_hint hint;
    bool heard; // By an update, so its hold is running.
} txfi_ask;

struct txfi_asks {
    txfi_ask *list;
    txfi_texture_want *wants; // What the list comes to, with as much room.
    uint32_t count, capacity, want_capacity;
    uint32_t *sized_in; // For each id, the last frame that gave it a size. NULL until a texture is marked as sampled.
    uint32_t heard_ms;
};

// Room for `more` asks, to be written at `list + count`.
txf_result txfi_asks_reserve(txf_streamer *streamer, uint32_t more);
void txfi_asks_free(txf_streamer *streamer);
// Once in each update, after feedback.
void txfi_asks_take(txf_streamer *streamer);

static inline bool txfi_uv_rect_is_zeroed(txf_uv_rect rect)
{
    return rect.u0 == 0 && rect.v0 == 0 && rect.u1 == 0 && rect.v1 == 0;
}

#endif
