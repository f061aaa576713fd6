#include "residency/staging.h"

#include "base/memory.h"
#include "base/numbers.h"

txf_result txfi_staging_init(txfi_staging *staging, const txf_allocator *allocator, uint32_t chunk_bytes,
                             uint32_t chunk_count)
{
    *staging = (txfi_staging){
        .chunks = txfi_allocate(allocator, chunk_count, sizeof(txfi_chunk)),
        .chunk_bytes = chunk_bytes,
        .chunk_count = chunk_count,
        .free_count = chunk_count,
        .open = TXF_NONE,
        .retiring = TXF_NONE,
    };
    if (!staging->chunks)
        return TXF_ERROR_MEMORY;
    for (uint32_t i = 0; i < chunk_count; i++)
        staging->chunks[i] = (txfi_chunk){.next = i + 1};
    return TXF_OK;
}

void txfi_staging_free(txfi_staging *staging, const txf_allocator *allocator)
{
    txfi_release(allocator, staging->chunks);
}

static void release_chunk(txfi_staging *staging, uint32_t chunk)
{
    if (--staging->chunks[chunk].leases > 0)
        return;
    staging->chunks[chunk].next = staging->retiring;
    staging->retiring = chunk;
}

static void close_chunk(txfi_staging *staging)
{
    if (staging->open != TXF_NONE)
        release_chunk(staging, staging->open);
    staging->open = TXF_NONE;
}

uint32_t txfi_staging_lease(txfi_staging *staging, uint32_t bytes, uint32_t spare)
{
    bytes = txfi_round_up(bytes, 16);
    if (staging->open != TXF_NONE && bytes <= staging->chunk_bytes - staging->open_bytes) {
        staging->chunks[staging->open].leases++;
        staging->open_bytes += bytes;
        return staging->open * staging->chunk_bytes + staging->open_bytes - bytes;
    }
    if (staging->free_count <= spare)
        return TXF_NONE;
    uint32_t chunk = staging->first_free;
    staging->first_free = staging->chunks[chunk].next;
    staging->free_count--;
    staging->chunks[chunk].leases = 1;
    if (staging->open == TXF_NONE || bytes < staging->open_bytes) {
        close_chunk(staging);
        staging->chunks[chunk].leases++;
        staging->open = chunk;
        staging->open_bytes = bytes;
    }
    return chunk * staging->chunk_bytes;
}

void txfi_staging_end_lease(txfi_staging *staging, uint32_t offset)
{
    release_chunk(staging, offset / staging->chunk_bytes);
}

uint32_t txfi_staging_end_frame(txfi_staging *staging)
{
    if (staging->open != TXF_NONE && staging->chunks[staging->open].leases == 1)
        close_chunk(staging);
    uint32_t list = staging->retiring;
    staging->retiring = TXF_NONE;
    return list;
}

void txfi_staging_recycle(txfi_staging *staging, uint32_t *list)
{
    while (*list != TXF_NONE) {
        uint32_t chunk = *list;
        *list = staging->chunks[chunk].next;
        staging->chunks[chunk].next = staging->first_free;
        staging->first_free = chunk;
        staging->free_count++;
    }
}
