// The cells of a material table: pieces that are stored once for each content, and which cells have changed.
#ifndef TXFI_MATERIAL_CELLS_H
#define TXFI_MATERIAL_CELLS_H

#include <texflow/material_table.h>

typedef union txfi_cell {
    uint32_t words[4];
    float floats[4];
} txfi_cell;

typedef struct txfi_cell_span {
    uint32_t first, count;
} txfi_cell_span;

typedef struct txfi_piece {
    uint64_t hash;
    txfi_cell_span span;
    uint32_t holders;
    uint32_t next; // In its bucket, or among the unused records. Numbers count from 1.
} txfi_piece;

typedef struct txfi_cell_store {
    txf_allocator allocator;
    txfi_cell *cells;
    uint32_t capacity, used;
    uint32_t high; // No cell from here on was ever written.

    txfi_piece *pieces;
    uint32_t piece_count, piece_capacity, unused_piece;
    uint32_t *buckets;
    uint32_t bucket_mask;
    txfi_cell_span *gaps; // In order, with room for one after every piece.
    uint32_t gap_count, gap_capacity;

    uint8_t *changed; // For each run of cells.
    uint32_t changed_from, changed_to;
} txfi_cell_store;

// The pieces that one material holds.
typedef struct txfi_holdings {
    uint32_t *pieces;
    uint32_t count, capacity;
} txfi_holdings;

// The first `fixed` cells are the caller's, and start as zeros. Free the store even if this fails.
bool txfi_cell_store_init(txfi_cell_store *store, const txf_allocator *allocator, uint32_t capacity, uint32_t fixed,
                          uint32_t usual_pieces);
void txfi_cell_store_free(txfi_cell_store *store);

// Finds or copies these cells, of which there is at least one. TXF_ERROR_LIMIT if there is no room.
txf_result txfi_cell_store_put(txfi_cell_store *store, txfi_holdings *holder, const txfi_cell *cells, uint32_t count,
                               uint32_t *first);
// Lets go of them all. It cannot fail.
void txfi_cell_store_drop(txfi_cell_store *store, txfi_holdings *holder);

void txfi_cell_store_touch(txfi_cell_store *store, txfi_cell_span span);
bool txfi_cell_store_next_change(txfi_cell_store *store, txf_table_change *out);

#endif
