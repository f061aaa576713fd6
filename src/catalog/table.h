// Finds numbers by a 32-bit hash. Several may share a hash, so the caller checks what it finds.
// It is in many parts that grow one at a time, so that no insertion takes long. Zeroed, it is empty.
#ifndef TXFI_TABLE_H
#define TXFI_TABLE_H

#include <texflow/base.h>

enum { TXFI_TABLE_PARTS = 256 };

typedef struct txfi_table_part {
    uint64_t *slots; // The hash above, and the number plus one below.
    uint32_t count, capacity;
} txfi_table_part;

typedef struct txfi_table {
    txfi_table_part parts[TXFI_TABLE_PARTS];
} txfi_table;

// `number` is not TXF_NONE. False if memory runs out.
bool txfi_table_add(txfi_table *table, const txf_allocator *allocator, uint32_t hash, uint32_t number);
// The next number with this hash, or TXF_NONE. `*cursor` starts at 0.
uint32_t txfi_table_next(const txfi_table *table, uint32_t hash, uint32_t *cursor);
// Leaves it empty.
void txfi_table_free(txfi_table *table, const txf_allocator *allocator);

#endif
