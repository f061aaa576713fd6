// The set of wanted pages. Every source of demand speaks to residency through the first two calls.
#ifndef TXFI_WANTS_H
#define TXFI_WANTS_H

#include "residency/pages.h"

typedef enum txfi_want_result {
    TXFI_WANT_TAKEN,
    TXFI_WANT_TURNED_AWAY, // For lack of room.
} txfi_want_result;

// Any key is safe. `samples` is the page's screen area, in units of TXFI_PIXELS_PER_SAMPLE.
txfi_want_result txfi_want_page(txf_streamer *streamer, txfi_page_key key, float samples);
// The picture is about 2^`size_log2` pixels across.
txfi_want_result txfi_want_base(txf_streamer *streamer, uint32_t id, uint32_t size_log2, float samples);

// Drops the wants that have lapsed, and ranks and queues those that need a load.
void txfi_wants_survey(txf_streamer *streamer);
// After the survey: ranks every want, none above its parent, and adds up how many have each rank.
void txfi_wants_rank_all(txf_streamer *streamer, uint32_t counts[TXFI_RANKS]);

#endif
