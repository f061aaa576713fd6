#include "catalog/table.h"

#include "base/memory.h"

static void place(txfi_table_part *part, uint64_t slot)
{
    uint32_t at = (uint32_t)(slot >> 32);
    while (part->slots[at & (part->capacity - 1)] != 0)
        at++;
    part->slots[at & (part->capacity - 1)] = slot;
    part->count++;
}

bool txfi_table_add(txfi_table *table, const txf_allocator *allocator, uint32_t hash, uint32_t number)
{
    txfi_table_part *part = &table->parts[hash >> 24];
    if (part->count >= part->capacity / 4 * 3) {
        txfi_table_part larger = {.capacity = part->capacity > 0 ? 2 * part->capacity : 8};
        larger.slots = txfi_allocate_zeroed(allocator, larger.capacity, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        for (uint32_t i = 0; i < part->capacity; i++)
            if (part->slots[i] != 0)
                place(&larger, part->slots[i]);
        txfi_release(allocator, part->slots);
        *part = larger;
    }
    place(part, (uint64_t)hash << 32 | (number + 1));
    return true;
}

uint32_t txfi_table_next(const txfi_table *table, uint32_t hash, uint32_t *cursor)
{
    const txfi_table_part *part = &table->parts[hash >> 24];
    for (uint64_t slot; part->slots && (slot = part->slots[(hash + *cursor) & (part->capacity - 1)]) != 0;) {
        ++*cursor;
        if (slot >> 32 == hash)
            return (uint32_t)slot - 1;
    }
    return TXF_NONE;
}

void txfi_table_free(txfi_table *table, const txf_allocator *allocator)
{
    for (uint32_t i = 0; i < TXFI_TABLE_PARTS; i++) {
        txfi_release(allocator, table->parts[i].slots);
        table->parts[i] = (txfi_table_part){0};
    }
}
