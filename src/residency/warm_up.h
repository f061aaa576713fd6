// Loads textures that nothing has asked for yet, with the loads and the room that are left over.
#ifndef TXFI_WARM_UP_H
#define TXFI_WARM_UP_H

#include "residency/state.h"

void txfi_warm_up_advance(txf_streamer *streamer);
// There is more to load, or more room for it, so every texture is visited again.
void txfi_warm_up_restart(txf_streamer *streamer);
// One of its warm-up loads is back: go on with it before any other, while its source still has it at hand.
void txfi_warm_up_revisit(txf_streamer *streamer, uint32_t id);
// The texture has changed or is going.
void txfi_warm_up_forget(txf_streamer *streamer, uint32_t id);

#endif
