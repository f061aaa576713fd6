// Large blocks that are kept from one decoder for the next, since freeing one takes milliseconds. Any thread.
#ifndef TXFI_SPARE_BLOCKS_H
#define TXFI_SPARE_BLOCKS_H

#include <stdatomic.h>
#include <texflow/base.h>

// Zeroed, it is empty and keeps nothing.
typedef struct txfi_spare_blocks {
    atomic_uint_least64_t limit, bytes;
    _Atomic(struct txfi_spare_block *) kept[32];
} txfi_spare_blocks;

// Aligned to 64, and not cleared. NULL if memory runs out.
void *txfi_block_take(txfi_spare_blocks *spares, const txf_allocator *allocator, size_t size);
// NULL is allowed.
void txfi_block_give_back(txfi_spare_blocks *spares, void *memory);
void txfi_spare_blocks_finish(txfi_spare_blocks *spares);

#endif
