// Turns blocks, whose starts are known, into a few samples each. No block waits for another, so their terms are read
// in passes over many blocks, and transformed with one block in each SIMD lane.
#ifndef TXFI_REDUCED_BLOCKS_H
#define TXFI_REDUCED_BLOCKS_H

#include "images/jpeg/reduced_header.h"

enum {
    TXFI_BATCH_BLOCKS = 256, // Of one component.
    TXFI_TILE_BLOCKS = 32,   // Transformed together. A row of samples needs room for this many blocks beyond its end.
    // The odd tile keeps the same block's terms out of one cache set.
    TXFI_TERM_STRIDE = TXFI_BATCH_BLOCKS + TXFI_TILE_BLOCKS,
};

// One component of the picture.
typedef struct txfi_plane {
    const txfi_tables *tables;
    uint32_t across, down; // Blocks in an MCU.
    uint32_t first_block;  // Within an MCU.
    uint32_t side;         // A block gives side x side samples, from as many terms: 1, 2, 4 or 8.
    uint8_t *samples;      // One row of MCUs.
    size_t stride;
    uint16_t prediction; // The last DC term.

    // Set by `prepare`.
    uint32_t last_term;                     // The last that is kept, in zigzag order.
    uint16_t places[3 * TXFI_END_OF_BLOCK]; // From zigzag order to a row of `terms`. What is not kept shares one.
    float weights[64];
    float level; // Added to every sample.
} txfi_plane;

// Neighbouring MCUs of one row.
typedef struct txfi_batch {
    const uint8_t *bytes;
    const uint32_t *starts;
    uint32_t mcu_blocks;
    uint32_t column, mcus;
    bool restarts[TXFI_BATCH_BLOCKS]; // For each MCU: predictions begin again with it.

    // Working memory.
    uint64_t unfinished[TXFI_BATCH_BLOCKS];
    int16_t terms[(64 + 1) * TXFI_TERM_STRIDE];
} txfi_batch;

typedef struct txfi_blocks_kernel {
    void (*prepare)(txfi_plane *plane, const uint16_t *quantiser, uint32_t dc_shift);
    void (*decode)(txfi_plane *plane, txfi_batch *batch);
} txfi_blocks_kernel;

TXFI_KERNEL_DECLARE(txfi_blocks_kernel, txfi_blocks_kernel);

#endif
