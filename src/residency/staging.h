// Leases staging memory to loads, for as long as they take.
//
// Leases are cut one after another from chunks that each hold the largest page. A chunk is used again when all
// its leases have ended and the frames that copied from it have retired.
#ifndef TXFI_STAGING_H
#define TXFI_STAGING_H

#include <texflow/base.h>

typedef struct txfi_chunk {
    uint32_t leases;
    uint32_t next; // Among the free chunks, or on a list of retiring ones.
} txfi_chunk;

typedef struct txfi_staging {
    txfi_chunk *chunks;
    uint32_t chunk_bytes, chunk_count;
    uint32_t first_free, free_count;
    uint32_t open, open_bytes; // The chunk that is being cut, which holds a lease on itself, and how far.
    uint32_t retiring;         // Chunks whose last lease has ended. The plan takes this list.
} txfi_staging;

txf_result txfi_staging_init(txfi_staging *staging, const txf_allocator *allocator, uint32_t chunk_bytes,
                             uint32_t chunk_count);
void txfi_staging_free(txfi_staging *staging, const txf_allocator *allocator);

// The offset of `bytes`, aligned to 16, or TXF_NONE if that would leave fewer than `spare` chunks free.
uint32_t txfi_staging_lease(txfi_staging *staging, uint32_t bytes, uint32_t spare);
void txfi_staging_end_lease(txfi_staging *staging, uint32_t offset);
// Takes the list of retiring chunks.
uint32_t txfi_staging_end_frame(txfi_staging *staging);
// Frees the chunks of such a list, and empties it.
void txfi_staging_recycle(txfi_staging *staging, uint32_t *list);

#endif
