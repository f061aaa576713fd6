// Pins: levels that stay whatever else is wanted. They are admitted only if all of them fit.
#ifndef TXFI_PINS_H
#define TXFI_PINS_H

#include "residency/state.h"

void txfi_pins_free(txf_streamer *streamer);
// Judges the pins again if anything has changed, and wants their pages.
void txfi_pins_take(txf_streamer *streamer);

#endif
