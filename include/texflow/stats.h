/// What a streamer is doing, as a struct and as text.
#ifndef TEXFLOW_STATS_H
#define TEXFLOW_STATS_H

#include <texflow/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Textures differ in size, so levels are counted here in tiers up from the base page, which is tier 0.
/// A level of a whole-level texture counts as one page.
typedef struct txf_tier_stats {
    uint32_t size;     ///< The longest side of a level in this tier, for a texture whose side is a power of two.
    uint32_t resident; ///< Pages.
    uint32_t wanted;   ///< Pages, resident or not.
    uint32_t denied;   ///< Wanted pages that were denied room.
    uint32_t showing;  ///< Textures whose finest resident page is in this tier.
    uint64_t resident_bytes;
} txf_tier_stats;

typedef struct txf_stats {
    uint64_t frame;
    uint32_t textures;
    uint32_t blank;             ///< Textures with no base page.
    uint32_t failed;            ///< Textures of which a load has failed, and that have not recovered.
    uint32_t warm_up_remaining; ///< Textures that the warm-up has still to reach or finish.

    uint32_t wanted;          ///< Pages.
    uint32_t limited;         ///< Wants denied for lack of room.
    uint32_t queued;          ///< Pages that were granted room and wait for a load.
    uint32_t loading;         ///< Loads in flight.
    uint32_t fading;          ///< Pages.
    uint32_t feedback_phases; ///< Readbacks in a full feedback cycle: more than 1 when wants overflow.

    uint64_t budget_bytes;
    uint64_t gpu_bytes;      ///< All that the back end holds.
    uint64_t pool_bytes;     ///< The part of it that can hold pages.
    uint64_t resident_bytes; ///< The part of it that holds pages now.
    uint64_t image_bytes;    ///< The part of `pool_bytes` that is made and freed for whole-level textures.

    uint32_t frame_uploads;         ///< Pages, in the last frame.
    uint32_t frame_upload_bytes;    ///< In the last frame.
    uint64_t uploads, upload_bytes; ///< Since creation, as are the rest.
    uint64_t shared;                ///< Pages that needed no upload, since equal content was resident.
    uint64_t loads, cancelled, failures, evictions, moves;
    uint64_t swaps; ///< Times that a whole-level texture's image made way for another.

    uint32_t tier_count; ///< Tiers from this one on are empty.
    txf_tier_stats tiers[TXF_MAX_LEVELS];
} txf_stats;

/// Takes the same short time for any number of textures.
TXF_API void txf_streamer_stats(const txf_streamer *streamer, txf_stats *out);

typedef enum txf_stats_style {
    TXF_STATS_TEXT,
    TXF_STATS_JSON,
    TXF_STATS_HTML, ///< One table element.
} txf_stats_style;

/// Writes as snprintf does, and returns the length that the whole text needs, its final zero aside.
TXF_API size_t txf_stats_format(const txf_stats *stats, txf_stats_style style, char *text, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
