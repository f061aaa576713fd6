// Cuts one level into upright pages, from stored rows that come in order. It holds only a band of them.
#ifndef TXFI_TILER_H
#define TXFI_TILER_H

#include "images/orientation.h"

#include <texflow/source.h>

typedef struct txfi_tiler {
    uint32_t width, height, level; // The sides are those of upright level 0.
    uint32_t flags;                // txf_texture_flags.
    txfi_orientation orientation;

    uint32_t row_width, row_count;
    uint32_t kept_rows, ring_rows; // The first rows stay, if the last band wraps around to them.
    uint8_t *rows;
    uint32_t rows_in;

    // A band is the pages that share their stored rows.
    uint32_t band_count, band_pages;
    uint32_t held_bands; // The first ones in the file wait until the end if they wrap around.
    uint32_t bands_done, pages_done;
    uint32_t rows_needed; // By the band in hand.
} txfi_tiler;

// `row_width` and `row_count` then give the size of the rows to push. Set `rows` to txfi_tiler_bytes of memory.
void txfi_tiler_start(txfi_tiler *tiler, uint32_t width, uint32_t height, uint32_t level, uint32_t flags,
                      txfi_orientation orientation);
size_t txfi_tiler_bytes(const txfi_tiler *tiler);

// Where to write the next row. Take all the pages that it has first.
uint8_t *txfi_tiler_push(txfi_tiler *tiler);
// False if it needs more rows, or has finished. Otherwise sets the level, tile and rect of `page`, and gathers its
// texels into `rgba`, whose rows are TXFI_GATHER_STRIDE apart.
bool txfi_tiler_take(txfi_tiler *tiler, txf_page *page, uint8_t *rgba);
// Whether this page is yet to be taken.
bool txfi_tiler_will_make(const txfi_tiler *tiler, uint32_t tile_x, uint32_t tile_y);

#endif
