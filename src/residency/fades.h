// Shaders work out a fade from its start time, so a fade costs one table write at each end.
#ifndef TXFI_FADES_H
#define TXFI_FADES_H

#include "residency/state.h"

// For a page that has just become resident. The caller rewrites its records.
void txfi_fade_in(txf_streamer *streamer, uint32_t record);
// A resident page that has lost its room fades out, and is evicted then, unless it wins the room back.
void txfi_fade_out(txf_streamer *streamer, uint32_t record);
void txfi_fades_advance(txf_streamer *streamer);

#endif
