#include "residency/pool.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

#define LINK_BIT 0x80000000U
#define NO_SLAB UINT32_MAX

enum { INDEX_BITS = 14, INDEX_MASK = (1 << INDEX_BITS) - 1, NO_INDEX = INDEX_MASK, DRAINS_PER_FRAME = 8 };

// The slot side that holds `blocks` a side and gets as many across a slab.
static uint32_t slot_side(const txfi_pool *pool, uint32_t blocks)
{
    uint32_t slab_blocks = pool->shape.slab_size / TXF_BLOCK_SIZE;
    uint32_t across = slab_blocks / blocks;
    if (pool->shape.few_classes && blocks > 2)
        across = 1U << txfi_log2(across);
    return TXFI_MIN(slab_blocks / across, TXFI_PAGE_BLOCKS);
}

void txfi_pool_init(txfi_pool *pool, txf_pool kind, txfi_pool_shape shape, uint32_t base_size)
{
    *pool = (txfi_pool){.kind = kind, .shape = shape, .first_free = NO_SLAB};
    uint32_t sides[TXFI_MAX_SIZE_STEPS] = {0};
    for (uint32_t blocks = 1; blocks <= TXFI_PAGE_BLOCKS; blocks++) {
        uint32_t side = slot_side(pool, TXFI_MAX(blocks, base_size / TXF_BLOCK_SIZE));
        if (pool->step_count == 0 || sides[pool->step_count - 1] != side)
            sides[pool->step_count++] = side;
        pool->step_of_blocks[blocks] = (uint8_t)(pool->step_count - 1);
    }
    uint32_t slab_blocks = shape.slab_size / TXF_BLOCK_SIZE;
    for (uint32_t down = 0; down < pool->step_count; down++) {
        for (uint32_t across = 0; across < pool->step_count; across++) {
            uint32_t columns = slab_blocks / sides[across];
            pool->classes[pool->class_count++] = (txfi_size_class){
                .width = (uint16_t)sides[across],
                .height = (uint16_t)sides[down],
                .columns = (uint16_t)columns,
                .slots = (uint16_t)(columns * (slab_blocks / sides[down])),
                .open = NO_SLAB,
            };
        }
    }
    pool->slots_per_slab = pool->classes[TXFI_BASE_CLASS].slots;
}

void txfi_pool_free(txfi_pool *pool, const txf_allocator *allocator)
{
    txfi_release(allocator, pool->slabs);
    txfi_release(allocator, pool->owners);
}

txf_result txfi_pool_reserve(txfi_pool *pool, const txf_allocator *allocator, txf_pool_extent extent)
{
    uint32_t rows = (extent.layers - 1) * pool->shape.max_rows + extent.height / pool->shape.slab_size;
    uint32_t count = rows * pool->shape.columns;
    if (count <= pool->slab_count)
        return TXF_OK;
    txfi_slab *slabs = txfi_allocate_zeroed(allocator, count, sizeof *slabs);
    uint32_t *owners = txfi_allocate(allocator, count, pool->slots_per_slab * sizeof *owners);
    if (!slabs || !owners) {
        txfi_release(allocator, slabs);
        txfi_release(allocator, owners);
        return TXF_ERROR_MEMORY;
    }
    for (uint32_t i = 0; i < pool->slab_count; i++) {
        size_t first = (size_t)i * pool->slots_per_slab;
        slabs[i] = pool->slabs[i];
        memcpy(owners + first, pool->owners + first, slabs[i].untouched * sizeof *owners);
    }
    txfi_pool_free(pool, allocator);
    pool->slabs = slabs;
    pool->owners = owners;
    pool->slab_count = count;
    return TXF_OK;
}

static void list_push(txfi_pool *pool, uint32_t *first, uint32_t slab)
{
    pool->slabs[slab].previous = NO_SLAB;
    pool->slabs[slab].next = *first;
    if (*first != NO_SLAB)
        pool->slabs[*first].previous = slab;
    *first = slab;
}

static void list_remove(txfi_pool *pool, uint32_t *first, uint32_t slab)
{
    const txfi_slab *removed = &pool->slabs[slab];
    *(removed->previous != NO_SLAB ? &pool->slabs[removed->previous].next : first) = removed->next;
    if (removed->next != NO_SLAB)
        pool->slabs[removed->next].previous = removed->previous;
}

static void set_draining(txfi_pool *pool, uint32_t index, bool draining)
{
    txfi_slab *slab = &pool->slabs[index];
    txfi_size_class *size_class = &pool->classes[slab->size_class];
    if (slab->draining == draining)
        return;
    slab->draining = draining;
    if (draining) {
        size_class->slabs--;
        pool->draining_slabs++;
        if (slab->taken < size_class->slots)
            list_remove(pool, &size_class->open, index);
    } else {
        size_class->slabs++;
        pool->draining_slabs--;
        if (slab->taken < size_class->slots)
            list_push(pool, &size_class->open, index);
    }
}

void txfi_pool_confine(txfi_pool *pool, txf_pool_extent current, txf_pool_extent target)
{
    uint32_t rows = TXFI_MIN(current.height, target.height) / pool->shape.slab_size;
    uint32_t layers = TXFI_MIN(current.layers, target.layers);
    pool->first_free = NO_SLAB;
    pool->usable_slabs = 0;
    // Backwards, so that the first slabs are handed out first, and a later shrink has least to move.
    for (uint32_t i = pool->slab_count; i-- > 0;) {
        txfi_slab *slab = &pool->slabs[i];
        uint32_t row = i / pool->shape.columns;
        slab->usable = row % pool->shape.max_rows < rows && row / pool->shape.max_rows < layers;
        pool->usable_slabs += slab->usable;
        if (slab->taken > 0)
            set_draining(pool, i, !slab->usable);
        else if (slab->usable)
            list_push(pool, &pool->first_free, i);
    }
    pool->capacity = pool->usable_slabs - pool->usable_slabs / 32;
}

bool txfi_pool_is_confined(const txfi_pool *pool)
{
    for (uint32_t i = 0; i < pool->slab_count; i++) {
        if (!pool->slabs[i].usable && pool->slabs[i].taken > 0)
            return false;
    }
    return true;
}

uint16_t txfi_pool_class(const txfi_pool *pool, txf_rect rect)
{
    return (uint16_t)(pool->step_of_blocks[rect.height / TXF_BLOCK_SIZE] * pool->step_count +
                      pool->step_of_blocks[rect.width / TXF_BLOCK_SIZE]);
}

uint32_t txfi_pool_slot_bytes(const txfi_pool *pool, uint16_t size_class)
{
    const txfi_size_class *sized = &pool->classes[size_class];
    return (uint32_t)sized->width * sized->height * txf_pool_block_bytes(pool->kind);
}

uint32_t txfi_pool_slot(uint32_t slab, uint32_t index)
{
    return slab << INDEX_BITS | index;
}

txf_gpu_place txfi_pool_place(const txfi_pool *pool, uint32_t slot)
{
    uint32_t slab = slot >> INDEX_BITS;
    uint32_t index = slot & INDEX_MASK;
    uint32_t slab_blocks = pool->shape.slab_size / TXF_BLOCK_SIZE;
    uint32_t row = slab / pool->shape.columns;
    const txfi_size_class *size_class = &pool->classes[pool->slabs[slab].size_class];
    return (txf_gpu_place){
        .x = (uint16_t)(slab % pool->shape.columns * slab_blocks + index % size_class->columns * size_class->width),
        .y = (uint16_t)(row % pool->shape.max_rows * slab_blocks + index / size_class->columns * size_class->height),
        .layer = (uint16_t)(row / pool->shape.max_rows),
        .pool = (uint16_t)pool->kind,
    };
}

static uint32_t *owner_cell(const txfi_pool *pool, uint32_t slot)
{
    return &pool->owners[(size_t)(slot >> INDEX_BITS) * pool->slots_per_slab + (slot & INDEX_MASK)];
}

void txfi_pool_set_owner(txfi_pool *pool, uint32_t slot, uint32_t owner)
{
    *owner_cell(pool, slot) = owner;
}

uint32_t txfi_pool_owner(const txfi_pool *pool, uint32_t slot)
{
    uint32_t owner = *owner_cell(pool, slot);
    return owner & LINK_BIT ? TXF_NONE : owner;
}

static uint32_t slabs_required(const txfi_size_class *size_class)
{
    return txfi_divide_up(size_class->live + size_class->claimed, size_class->slots);
}

static bool fills_its_slabs(const txfi_size_class *size_class)
{
    return (size_class->live + size_class->claimed) % size_class->slots == 0;
}

bool txfi_pool_can_take(const txfi_pool *pool, uint16_t size_class)
{
    return pool->classes[size_class].open != NO_SLAB || pool->first_free != NO_SLAB;
}

uint32_t txfi_pool_take(txfi_pool *pool, uint16_t size_class, uint32_t owner)
{
    if (!txfi_pool_can_take(pool, size_class))
        return TXFI_NO_SLOT;
    txfi_size_class *sized = &pool->classes[size_class];
    if (sized->open == NO_SLAB) {
        uint32_t fresh = pool->first_free;
        list_remove(pool, &pool->first_free, fresh);
        pool->slabs[fresh] = (txfi_slab){.size_class = size_class, .first_free = NO_INDEX, .usable = true};
        list_push(pool, &sized->open, fresh);
        sized->slabs++;
    }
    uint32_t index = sized->open;
    txfi_slab *slab = &pool->slabs[index];
    bool reused = slab->first_free != NO_INDEX;
    uint32_t slot = txfi_pool_slot(index, reused ? slab->first_free : slab->untouched++);
    if (reused)
        slab->first_free = *owner_cell(pool, slot) & INDEX_MASK;
    *owner_cell(pool, slot) = owner;
    slab->live++;
    if (++slab->taken == sized->slots)
        list_remove(pool, &sized->open, index);
    pool->required += fills_its_slabs(sized);
    sized->live++;
    return slot;
}

void txfi_pool_retire(txfi_pool *pool, uint32_t slot, uint32_t *list)
{
    txfi_slab *slab = &pool->slabs[slot >> INDEX_BITS];
    txfi_size_class *size_class = &pool->classes[slab->size_class];
    slab->live--;
    pool->retiring++;
    size_class->live--;
    pool->required -= fills_its_slabs(size_class);
    *owner_cell(pool, slot) = LINK_BIT | *list;
    *list = slot;
}

static void free_slot(txfi_pool *pool, uint32_t slot)
{
    uint32_t index = slot >> INDEX_BITS;
    txfi_slab *slab = &pool->slabs[index];
    txfi_size_class *size_class = &pool->classes[slab->size_class];
    *owner_cell(pool, slot) = LINK_BIT | slab->first_free;
    slab->first_free = slot & INDEX_MASK;
    if (slab->taken-- == size_class->slots && !slab->draining)
        list_push(pool, &size_class->open, index);
    if (slab->taken > 0)
        return;
    set_draining(pool, index, false);
    list_remove(pool, &size_class->open, index);
    size_class->slabs--;
    slab->untouched = 0;
    if (slab->usable)
        list_push(pool, &pool->first_free, index);
}

void txfi_pool_recycle(txfi_pool *pool, uint32_t *list)
{
    while (*list != TXFI_NO_SLOT) {
        uint32_t slot = *list;
        *list = *owner_cell(pool, slot) & ~LINK_BIT;
        pool->retiring--;
        free_slot(pool, slot);
    }
}

void txfi_pool_give_back(txfi_pool *pool, uint32_t slot)
{
    uint32_t list = TXFI_NO_SLOT;
    txfi_pool_retire(pool, slot, &list);
    txfi_pool_recycle(pool, &list);
}

void txfi_pool_claim(txfi_pool *pool, uint16_t size_class)
{
    pool->required += fills_its_slabs(&pool->classes[size_class]);
    pool->classes[size_class].claimed++;
}

void txfi_pool_clear_claims(txfi_pool *pool)
{
    for (uint32_t i = 0; i < pool->class_count; i++) {
        txfi_size_class *size_class = &pool->classes[i];
        if (size_class->claimed == 0)
            continue;
        pool->required -= slabs_required(size_class);
        size_class->claimed = 0;
        pool->required += slabs_required(size_class);
    }
}

bool txfi_pool_has_room(const txfi_pool *pool, uint16_t size_class)
{
    return pool->required + fills_its_slabs(&pool->classes[size_class]) <= pool->capacity;
}

// Among the classes that hold more slabs than they need, the slab with the fewest pages to move.
static uint32_t cheapest_to_drain(const txfi_pool *pool)
{
    uint32_t best = NO_SLAB;
    for (uint32_t i = 0; i < pool->slab_count; i++) {
        const txfi_slab *slab = &pool->slabs[i];
        if (slab->taken == 0 || slab->draining || (best != NO_SLAB && slab->live >= pool->slabs[best].live))
            continue;
        const txfi_size_class *size_class = &pool->classes[slab->size_class];
        if (size_class->slabs > slabs_required(size_class))
            best = i;
    }
    return best;
}

void txfi_pool_choose_drains(txfi_pool *pool)
{
    // A class that has grown since its slab was chosen may have nowhere else to put those pages.
    for (uint32_t i = 0; pool->draining_slabs > 0 && i < pool->slab_count; i++) {
        const txfi_slab *slab = &pool->slabs[i];
        const txfi_size_class *size_class = &pool->classes[slab->size_class];
        if (slab->draining && slab->usable && slabs_required(size_class) > size_class->slabs)
            set_draining(pool, i, false);
    }
    uint32_t needed = 0;
    for (uint32_t i = 0; i < pool->class_count; i++) {
        const txfi_size_class *size_class = &pool->classes[i];
        if (size_class->slabs + size_class->live + size_class->claimed > 0)
            needed += TXFI_MAX(size_class->slabs, slabs_required(size_class));
    }
    for (uint32_t chosen = 0; chosen < DRAINS_PER_FRAME && needed > pool->usable_slabs; chosen++, needed--) {
        uint32_t slab = cheapest_to_drain(pool);
        if (slab == NO_SLAB)
            break;
        set_draining(pool, slab, true);
    }
}
