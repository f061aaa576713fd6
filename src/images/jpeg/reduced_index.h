// Finds the bit at which each block of a scan begins, without reading any value.
//
// One look-up must wait for the last, which leaves most of a core idle. So several lanes run at once, from evenly
// spaced places, each guessing that an MCU begins there. A wrong guess soon falls into step with the true symbols.
// When a lane ends a block where the next lane ended the same block of an MCU, the two agree from there on, and their
// findings are joined. Only what is joined to the first lane counts, so the result never depends on a guess.
#ifndef TXFI_REDUCED_INDEX_H
#define TXFI_REDUCED_INDEX_H

#include "images/jpeg/reduced_header.h"

enum {
    TXFI_LANES = 6,
    TXFI_LANE_BLOCKS = 4096,
    // A state is a block of the MCU times this, plus the next term, plus TXFI_END_OF_BLOCK or TXFI_ESCAPE if the
    // last look-up was one.
    TXFI_BLOCK_STATES = TXFI_ESCAPE + TXFI_END_OF_BLOCK,
    TXFI_STATES = TXFI_MAX_MCU_BLOCKS * TXFI_BLOCK_STATES,
};

typedef struct txfi_index {
    uint32_t mcu_blocks;
    uint32_t period;    // The blocks after which the order of tables repeats.
    uint32_t lane_bits; // The spacing at which lanes are likely to meet before they are full.
    const txfi_tables *tables[TXFI_MAX_MCU_BLOCKS];

    // For each state.
    const txfi_skip *skips[TXFI_STATES];
    uint16_t settled[TXFI_STATES]; // What the next advance is added to.
    uint8_t ended[TXFI_STATES];

    // The result: `mcus` whole MCUs. The start of each block, and then the end of the last. Where the bits before a
    // restart marker are ones, as they should be, the marker may have been passed already.
    uint32_t mcus;
    bool blocked; // The first lane met bits that are no symbol, before the window's end.
    uint32_t starts[TXFI_LANES * TXFI_LANE_BLOCKS];
} txfi_index;

typedef struct txfi_index_kernel {
    // `tables` has an entry for each block of an MCU.
    void (*prepare)(txfi_index *index, const txfi_tables *const *tables, uint32_t mcu_blocks);
    // Indexes part of the window, from the MCU at bit `position`. May stop once it has `enough` MCUs, and finds
    // none only if it is blocked or the window holds none.
    void (*find)(txfi_index *index, const txfi_stream *stream, uint32_t position, uint32_t enough);
} txfi_index_kernel;

TXFI_KERNEL_DECLARE(txfi_index_kernel, txfi_index_kernel);

#endif
