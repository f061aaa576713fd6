// Narrows many globs to the few that may match a name. Each is filed under a piece of its plain text, which a name
// must hold in order to match: the piece that the fewest other globs have.
#ifndef TXFI_GLOBS_H
#define TXFI_GLOBS_H

#include "catalog/table.h"

// Zeroed, it is empty.
typedef struct txfi_globs {
    txfi_table by_text;
    struct txfi_glob_piece *pieces;
    uint32_t piece_count, piece_capacity;
    uint32_t *next;    // For each glob, another that is filed under its piece, or TXF_NONE.
    uint32_t *lengths; // Each one that a piece with globs under it has.
    uint32_t length_count;
} txfi_globs;

// Borrows the texts. One that is NULL is left out. False if memory runs out; call txfi_globs_finish either way.
bool txfi_globs_init(txfi_globs *globs, const txf_allocator *allocator, const char *const *texts, uint32_t count);
void txfi_globs_finish(txfi_globs *globs, const txf_allocator *allocator);

// Calls `visit` at least once with the number of each glob that matches all or part of `name`, and with some others.
void txfi_globs_visit(const txfi_globs *globs, const char *name, void (*visit)(void *user, uint32_t glob), void *user);

#endif
