// The images of a catalog, in memory. Every call here is made under its lock.
#ifndef TXFI_LISTING_H
#define TXFI_LISTING_H

#include "base/numbers.h"
#include "catalog/state.h"

static inline txfi_chunk *txfi_chunk_of(const txf_catalog *catalog, uint32_t index)
{
    return catalog->chunks[index / TXFI_CHUNK];
}

static inline txfi_entry *txfi_entry_at(const txf_catalog *catalog, uint32_t index)
{
    return &txfi_chunk_of(catalog, index)->entries[index % TXFI_CHUNK];
}

static inline uint32_t txfi_chunk_count(const txf_catalog *catalog)
{
    return txfi_divide_up(catalog->index_count, TXFI_CHUNK);
}

// The entries of a chunk that are in use.
static inline uint32_t txfi_chunk_size(const txf_catalog *catalog, uint32_t number)
{
    return TXFI_MIN(catalog->index_count - number * TXFI_CHUNK, (uint32_t)TXFI_CHUNK);
}

static inline bool txfi_entry_is_live(const txfi_entry *entry)
{
    return entry->path && !(entry->state & TXFI_ENTRY_GONE);
}

// Forty bits hold 17,000 years either side of 1970.
#define TXFI_DATE_BIAS (INT64_C(1) << 39)

static inline int64_t txfi_facts_date(const txfi_facts *facts)
{
    return ((int64_t)facts->date_high << 32 | facts->date_low) - TXFI_DATE_BIAS;
}

static inline void txfi_facts_set_date(txfi_facts *facts, int64_t date)
{
    int64_t biased = TXFI_MIN(TXFI_MAX(date, -TXFI_DATE_BIAS), TXFI_DATE_BIAS - 1) + TXFI_DATE_BIAS;
    facts->date_high = (uint8_t)(biased >> 32);
    facts->date_low = (uint32_t)biased;
}

// Its path below its root, which stays the same however the root is spelt.
const char *txfi_entry_tail(const txf_catalog *catalog, const txfi_entry *entry);
uint32_t txfi_entry_hash(const txf_catalog *catalog, const txfi_entry *entry);

// Adds an index with no image. TXF_NONE if memory runs out.
uint32_t txfi_listing_grow(txf_catalog *catalog);
// False if memory runs out.
bool txfi_listing_place(txf_catalog *catalog, uint32_t index, uint32_t place);
// TXF_NONE if no image is there.
uint32_t txfi_listing_index_at(const txf_catalog *catalog, uint32_t place);
// Has the host told of that place again. TXF_NONE is allowed.
void txfi_listing_touch(txf_catalog *catalog, uint32_t place);
void txfi_listing_remove(txf_catalog *catalog, uint32_t index);

// Drops all that is known of the file's content.
void txfi_listing_forget(txf_catalog *catalog, uint32_t index);
// The same, and has its texture told.
void txfi_listing_outdate(txf_catalog *catalog, uint32_t index);
// Keeps a base page, which is then saved. It fills in `path_hash`, and `facts` from the entry.
void txfi_listing_set_base(txf_catalog *catalog, uint32_t index, const txfi_base *base);
// Frees a chunk's base pages unless they are yet to be saved.
void txfi_chunk_drop_bases(txf_catalog *catalog, txfi_chunk *chunk);

void txfi_listing_free(txf_catalog *catalog);

#endif
