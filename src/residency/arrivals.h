// Takes in finished loads: sizes, pages and failures.
#ifndef TXFI_ARRIVALS_H
#define TXFI_ARRIVALS_H

#include "residency/state.h"

typedef enum txfi_progress { TXFI_DONE, TXFI_WAITS, TXFI_PLAN_IS_FULL } txfi_progress;

// As many as this frame's plan can carry, in the order in which they finished.
void txfi_arrivals_take_in(txf_streamer *streamer);
// Counts it, and logs it if it is the texture's first. `message` may be empty.
void txfi_record_failure(txf_streamer *streamer, uint32_t id, txf_result result, const char *message);

#endif
