// A growing array of distinct items, in the order of their arrival. An item starts with its key of 16 bytes.
#ifndef TXFI_PACK_SET_H
#define TXFI_PACK_SET_H

#include <texflow/base.h>

typedef struct txfi_set {
    size_t item_size;
    void *items;
    uint32_t count, capacity;
    uint32_t *slots; // An item's number plus 1.
    uint32_t slot_count;
} txfi_set;

// The number of the item with this one's key, which is `count` - 1 if it is new. TXF_NONE if memory runs out.
uint32_t txfi_set_add(txfi_set *set, const txf_allocator *allocator, const void *item);
void txfi_set_free(txfi_set *set, const txf_allocator *allocator);

#endif
