#include "pack/txf/set.h"

#include "base/memory.h"
#include "pack/txf/layout.h"

#include <string.h>

enum { KEY_BYTES = 16, FIRST_SLOTS = 256 };

static uint8_t *item_at(const txfi_set *set, uint32_t number)
{
    return (uint8_t *)set->items + number * set->item_size;
}

static uint32_t *slot_for(const txfi_set *set, const void *key)
{
    for (uint64_t i = txfi_key_hash(key, KEY_BYTES);; i++) {
        uint32_t *slot = &set->slots[i & (set->slot_count - 1)];
        if (*slot == 0 || memcmp(item_at(set, *slot - 1), key, KEY_BYTES) == 0)
            return slot;
    }
}

static bool grow_slots(txfi_set *set, const txf_allocator *allocator)
{
    uint32_t count = set->slot_count ? 2 * set->slot_count : FIRST_SLOTS;
    uint32_t *slots = count ? txfi_allocate_zeroed(allocator, count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    txfi_release(allocator, set->slots);
    set->slots = slots;
    set->slot_count = count;
    for (uint32_t i = 0; i < set->count; i++)
        *slot_for(set, item_at(set, i)) = i + 1;
    return true;
}

uint32_t txfi_set_add(txfi_set *set, const txf_allocator *allocator, const void *item)
{
    if (set->count >= set->slot_count / 2 && !grow_slots(set, allocator))
        return TXF_NONE;
    uint32_t *slot = slot_for(set, item);
    if (*slot == 0) {
        void *items = txfi_reserve(allocator, set->items, &set->capacity, set->count + 1, set->item_size);
        if (!items)
            return TXF_NONE;
        set->items = items;
        memcpy(item_at(set, set->count), item, set->item_size);
        *slot = ++set->count;
    }
    return *slot - 1;
}

void txfi_set_free(txfi_set *set, const txf_allocator *allocator)
{
    txfi_release(allocator, set->items);
    txfi_release(allocator, set->slots);
}
