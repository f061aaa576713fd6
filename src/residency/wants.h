// The set of wanted pages. Every source of demand speaks to residency through the calls that want or ask.
#ifndef TXFI_WANTS_H
#define TXFI_WANTS_H

#include "base/numbers.h"
#include "residency/pages.h"

typedef enum txfi_want_result {
    TXFI_WANT_TAKEN,
    TXFI_WANT_TURNED_AWAY, // For lack of room.
} txfi_want_result;

// Any key is safe. `samples` is the page's screen area, in units of TXFI_PIXELS_PER_SAMPLE.
txfi_want_result txfi_want_page(txf_streamer *streamer, txfi_page_key key, float samples);
// The picture is about 2^`size_log2` pixels across.
txfi_want_result txfi_want_base(txf_streamer *streamer, uint32_t id, uint32_t size_log2, float samples);

static inline txfi_lead txfi_lead_of(uint32_t frames_ahead)
{
    if (frames_ahead == 0)
        return TXFI_LEAD_NONE;
    // Frame by frame up to eight, and then by doublings.
    uint32_t steps = frames_ahead <= 8 ? frames_ahead - 1 : 5 + txfi_log2(frames_ahead - 1);
    return (txfi_lead)(TXFI_LEAD_NEXT_FRAME - TXFI_MIN(steps, TXFI_LEAD_NEXT_FRAME - TXFI_LEAD_LINGERING - 1));
}

static inline bool txfi_lead_is_predicted(txfi_lead lead)
{
    return lead != TXFI_LEAD_NONE && lead != TXFI_LEAD_PINNED;
}

typedef enum txfi_ask_result {
    TXFI_ASK_NEW, // The first of its kind for this page in this update.
    TXFI_ASK_REPEATED,
    TXFI_ASK_TURNED_AWAY,
} txfi_ask_result;

// The same two for the host, whose areas are exact, in pixels, and stated in every update. The key is a page of a
// live texture's first plane, finer than its base and within the limits.
txfi_ask_result txfi_ask_page(txf_streamer *streamer, txfi_page_key key, float area, txfi_lead lead);
void txfi_ask_base(txf_streamer *streamer, uint32_t id, uint32_t size_log2, float area, txfi_lead lead);

// Drops the wants that have lapsed, and ranks and queues those that need a load.
void txfi_wants_survey(txf_streamer *streamer);
// After the survey: ranks every want, none above its parent, and adds up how many have each rank.
void txfi_wants_rank_all(txf_streamer *streamer, uint32_t counts[TXFI_RANKS]);

#endif
