// One pass over a picture, from top to bottom, that yields every page of a range of levels.
#ifndef TXFI_PASS_H
#define TXFI_PASS_H

#include "images/picture.h"
#include "images/tiler.h"
#include "pixels/filter.h"

// The levels that come from one scale of decode. Which it is depends only on the file, so a level's texels do too.
typedef struct txfi_recipe {
    uint32_t first, last;
    uint32_t shift; // The decode is at the size of this level: `first`, or a finer one.
} txfi_recipe;

txfi_recipe txfi_recipe_of(const txfi_header *header, uint32_t level);

typedef struct txfi_pass_desc {
    uint32_t finest, coarsest; // The levels to yield, all of one recipe.
    uint32_t flags;            // txf_texture_flags.
    bool data;                 // No sRGB curve, no profile and no weighting by alpha.
} txfi_pass_desc;

typedef struct txfi_stage {
    txfi_filter filter; // Makes this level. Unused if the decoder does.
    txfi_tiler tiler;   // Unused if the level is only on the way to coarser ones.
} txfi_stage;

typedef struct txfi_pass {
    txfi_pass_desc desc;
    txfi_picture *picture;
    uint32_t shift;
    uint32_t filtered;  // The first level that a filter makes: `shift`, or the next.
    uint32_t active;    // Levels from `shift` up to, but not including, this one may have something to yield.
    uint64_t work;      // In the unit of txfi_decoder, the decoder's included.
    uint8_t *rgba;      // The texels of the latest page. Rows are TXFI_GATHER_STRIDE apart.
    txfi_stage *stages; // By level, from `shift` on.
} txfi_pass;

// The memory that txfi_pass_start needs, besides the decoder's.
size_t txfi_pass_bytes(const txfi_picture *picture, txfi_pass_desc desc);
// Starts an open picture. `memory` is aligned to 16. Nothing needs to be undone.
txf_result txfi_pass_start(txfi_pass *pass, txfi_picture *picture, txfi_colours *colours, txfi_pass_desc desc,
                           void *memory);

typedef enum txfi_progress {
    TXFI_PROGRESS_PAGE, // The level, tile and rect of `page` say what is in `rgba`.
    TXFI_PROGRESS_PAUSED,
    TXFI_PROGRESS_FINISHED,
    TXFI_PROGRESS_FAILED, // The picture's fault says why.
} txfi_progress;

// Works until it has a page, or until `work` reaches `until`.
txfi_progress txfi_pass_run(txfi_pass *pass, uint64_t until, txf_page *page);
// Whether this page is yet to be yielded.
bool txfi_pass_will_make(const txfi_pass *pass, const txf_page *page);

#endif
