#include "images/spare_blocks.h"

#include "base/memory.h"
#include "base/numbers.h"

enum { ALIGNMENT = 64, LEAST_KEPT = 256 << 10 };

// It lies just before the memory.
typedef struct txfi_spare_block {
    const txf_allocator *allocator;
    void *allocation;
    size_t size;
} block;

static block *take_out(txfi_spare_blocks *spares, size_t place)
{
    block *found = spares->kept[place] ? atomic_exchange(&spares->kept[place], NULL) : NULL;
    if (found)
        spares->bytes -= found->size;
    return found;
}

static void release(block *unused)
{
    if (unused)
        txfi_release(unused->allocator, unused->allocation);
}

// False if there is no place for it.
static bool put_in(txfi_spare_blocks *spares, block *spare)
{
    size_t size = spare->size;
    bool fits = atomic_fetch_add(&spares->bytes, size) + size <= atomic_load(&spares->limit);
    for (size_t place = 0; fits && place < TXFI_COUNT(spares->kept); place++) {
        block *none = NULL;
        if (atomic_compare_exchange_strong(&spares->kept[place], &none, spare))
            return true;
    }
    spares->bytes -= size;
    return false;
}

void *txfi_block_take(txfi_spare_blocks *spares, const txf_allocator *allocator, size_t size)
{
    for (size_t place = 0; size >= LEAST_KEPT && place < TXFI_COUNT(spares->kept); place++) {
        block *spare = take_out(spares, place);
        if (spare && spare->size >= size && spare->size / 2 <= size)
            return spare + 1;
        if (spare && !put_in(spares, spare))
            release(spare);
    }
    uint8_t *allocation = txfi_allocate(allocator, 1, size + sizeof(block) + ALIGNMENT);
    if (!allocation)
        return NULL;
    void *memory = allocation + sizeof(block) + (0 - (uintptr_t)(allocation + sizeof(block))) % ALIGNMENT;
    ((block *)memory)[-1] = (block){allocator, allocation, size};
    return memory;
}

void txfi_block_give_back(txfi_spare_blocks *spares, void *memory)
{
    block *spare = memory ? (block *)memory - 1 : NULL;
    if (spare && (spare->size < LEAST_KEPT || !put_in(spares, spare)))
        release(spare);
}

void txfi_spare_blocks_finish(txfi_spare_blocks *spares)
{
    for (size_t place = 0; place < TXFI_COUNT(spares->kept); place++)
        release(take_out(spares, place));
}
