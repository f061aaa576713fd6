// Encoded pages that may be asked for later. The last used stay in memory, and the rest go to a temporary file,
// which is written as a ring. Any page may be gone when it is looked for. Any thread.
#ifndef TXFI_STORE_H
#define TXFI_STORE_H

#include <texflow/images.h>

typedef struct txfi_store txfi_store;

typedef struct txfi_store_key {
    uint64_t content; // Says which pixels, and how their borders are made.
    uint16_t tile_x, tile_y, level, format;
} txfi_store_key;

// `desc` has its defaults filled in, and outlives the store. NULL if memory runs out.
txfi_store *txfi_store_create(const txf_images_desc *desc);
// NULL is allowed.
void txfi_store_destroy(txfi_store *store);

bool txfi_store_has(txfi_store *store, txfi_store_key key);
// Copies the page's `size` bytes to `out`. If it returns false, they may have been written over all the same.
bool txfi_store_get(txfi_store *store, txfi_store_key key, void *out, size_t size);
// Takes over `data`, which is from the allocator. A `spare` page is not worth writing to the file.
// Returns the bytes that it wrote there to make room.
size_t txfi_store_put(txfi_store *store, txfi_store_key key, void *data, size_t size, bool spare);

// Sets `store_bytes` and `spill_bytes`.
void txfi_store_measure(txfi_store *store, txf_images_stats *stats);

#endif
