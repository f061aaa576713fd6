// Places pages in one array image.
//
// The image is cut into square slabs. A slab holds a grid of slots of one size class, and goes back to the
// common stock when it is empty. The pool also counts the slabs that its pages would fill if they were packed
// tightly, which is what residency plans with; draining a slab is how the packing is made true.
#ifndef TXFI_POOL_H
#define TXFI_POOL_H

#include <texflow/backend.h>

#define TXFI_NO_SLOT 0x7fffffffU
#define TXFI_PAGE_BLOCKS (TXF_PAGE_SIZE / TXF_BLOCK_SIZE)

enum {
    TXFI_MAX_SLAB_TILES = 3, // A side.
    TXFI_MAX_SLABS = (1 << 17) - 1,
    TXFI_MAX_SIZE_STEPS = 17,
    TXFI_MAX_CLASSES = TXFI_MAX_SIZE_STEPS * TXFI_MAX_SIZE_STEPS,
    TXFI_BASE_CLASS = 0, // Holds base pages, and nothing else. Their owners are texture ids.
};

typedef struct txfi_size_class {
    uint16_t width, height; // Of a slot, in blocks.
    uint16_t columns, slots;
    uint32_t live;    // Slots that hold a page or are reserved for one.
    uint32_t claimed; // Slots that pages are waiting for.
    uint32_t slabs;   // Not counting those being drained.
    uint32_t open;    // The first slab with a free slot.
} txfi_size_class;

typedef struct txfi_slab {
    uint32_t previous, next; // Among the free slabs, or its class's open ones.
    uint16_t size_class;
    uint16_t taken; // Live, or waiting for frames to retire.
    uint16_t live;
    uint16_t untouched;  // Slots from here on have never been handed out.
    uint16_t first_free; // Below `untouched`.
    bool usable;         // Inside the image, and inside the one that will replace it.
    bool draining;       // Hands out no slots.
} txfi_slab;

// How a pool's image divides. Only its rows and layers ever change.
typedef struct txfi_pool_shape {
    uint32_t slab_size; // Texels a side.
    uint32_t columns;
    uint32_t max_rows;
    bool few_classes; // So that part-filled slabs cannot use up a small pool.
} txfi_pool_shape;

typedef struct txfi_pool {
    txf_pool kind;
    txfi_pool_shape shape;
    uint32_t slots_per_slab; // At most.
    uint8_t step_of_blocks[TXFI_PAGE_BLOCKS + 1];
    uint32_t step_count, class_count;
    txfi_size_class classes[TXFI_MAX_CLASSES];

    txfi_slab *slabs;
    uint32_t *owners; // For each slot: its owner, or a link to the next free or retiring slot.
    uint32_t slab_count, first_free;
    uint32_t usable_slabs, draining_slabs;
    uint32_t capacity; // The slabs to plan with: a few are kept spare, so that loads need not wait for evictions.
    uint32_t retiring; // Slots that come free when frames retire.
    uint32_t required; // The slabs that the live and claimed slots need.

    uint32_t textures;  // Planes, to be exact, that lie in this pool.
    uint32_t base_keep; // This many base pages stay even when out of view.
    bool put_waits;     // The host has had a base page refused since the last frame, for want of a slot.
} txfi_pool;

void txfi_pool_init(txfi_pool *pool, txf_pool kind, txfi_pool_shape shape, uint32_t base_size);
void txfi_pool_free(txfi_pool *pool, const txf_allocator *allocator);
// Makes room for the bookkeeping of an image of this extent.
txf_result txfi_pool_reserve(txfi_pool *pool, const txf_allocator *allocator, txf_pool_extent extent);
// From now on only slabs inside both extents are used, and the others are drained.
void txfi_pool_confine(txfi_pool *pool, txf_pool_extent current, txf_pool_extent target);
// Whether every slab outside those extents is empty.
bool txfi_pool_is_confined(const txfi_pool *pool);

uint16_t txfi_pool_class(const txfi_pool *pool, txf_rect rect);
uint32_t txfi_pool_slot_bytes(const txfi_pool *pool, uint16_t size_class);
txf_gpu_place txfi_pool_place(const txfi_pool *pool, uint32_t slot);

bool txfi_pool_can_take(const txfi_pool *pool, uint16_t size_class);
// `owner` is below 2^31. TXFI_NO_SLOT if there is none now.
uint32_t txfi_pool_take(txfi_pool *pool, uint16_t size_class, uint32_t owner);
// The slot stops being live, and joins a list that starts as TXFI_NO_SLOT.
void txfi_pool_retire(txfi_pool *pool, uint32_t slot, uint32_t *list);
// Frees the slots of such a list, and empties it.
void txfi_pool_recycle(txfi_pool *pool, uint32_t *list);
// Frees a slot at once. No frame has named it.
void txfi_pool_give_back(txfi_pool *pool, uint32_t slot);
void txfi_pool_set_owner(txfi_pool *pool, uint32_t slot, uint32_t owner);
// TXF_NONE if the slot is not live.
uint32_t txfi_pool_owner(const txfi_pool *pool, uint32_t slot);
uint32_t txfi_pool_slot(uint32_t slab, uint32_t index);

void txfi_pool_claim(txfi_pool *pool, uint16_t size_class);
void txfi_pool_clear_claims(txfi_pool *pool);
// Whether one more slot of the class stays within the capacity.
bool txfi_pool_has_room(const txfi_pool *pool, uint16_t size_class);
// Starts or stops draining slabs, so that the claimed slots will come free.
void txfi_pool_choose_drains(txfi_pool *pool);

#endif
