// Turns what shaders asked for into wants.
//
// Shaders gather their wants in a set of fixed size. When it overflows, the wants are split by their hashes
// into phases, each readback takes one phase, and a cycle of readbacks takes them all.
#ifndef TXFI_FEEDBACK_H
#define TXFI_FEEDBACK_H

#include "residency/state.h"

txf_result txfi_feedback_init(txf_streamer *streamer);
void txfi_feedback_free(txf_streamer *streamer);

// Takes in every readback whose frame has retired.
void txfi_feedback_read(txf_streamer *streamer);
// Sets what the plan says about feedback.
void txfi_feedback_plan(txf_streamer *streamer, txf_plan *plan);
// The first frame of the last cycle that has returned whole, or 0.
uint64_t txfi_feedback_covers_from(const txf_streamer *streamer);

#endif
