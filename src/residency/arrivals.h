// Takes in finished loads: sizes, pages and failures.
#ifndef TXFI_ARRIVALS_H
#define TXFI_ARRIVALS_H

#include "residency/state.h"

// As many as this frame's plan can carry, in the order in which they finished.
void txfi_arrivals_take_in(txf_streamer *streamer);

#endif
