#include "catalog/listing.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

const char *txfi_entry_tail(const txf_catalog *catalog, const txfi_entry *entry)
{
    return entry->path + strlen(catalog->roots->words[entry->root]);
}

uint32_t txfi_entry_hash(const txf_catalog *catalog, const txfi_entry *entry)
{
    const char *tail = txfi_entry_tail(catalog, entry);
    return (uint32_t)XXH3_64bits_withSeed(tail, strlen(tail), entry->root);
}

uint32_t txfi_listing_grow(txf_catalog *catalog)
{
    uint32_t number = catalog->index_count / TXFI_CHUNK;
    if (number < TXFI_MAX_CHUNKS && !catalog->chunks[number]) {
        txfi_chunk *chunk = catalog->chunks[number] = txfi_allocate_zeroed(&catalog->allocator, 1, sizeof *chunk);
        if (chunk)
            chunk->recalled = chunk->merged = true;
    }
    return number < TXFI_MAX_CHUNKS && catalog->chunks[number] ? catalog->index_count++ : TXF_NONE;
}

void txfi_listing_touch(txf_catalog *catalog, uint32_t place)
{
    if (place != TXF_NONE)
        catalog->shelves[place / TXFI_CHUNK]->to_show = true;
}

bool txfi_listing_place(txf_catalog *catalog, uint32_t index, uint32_t place)
{
    txfi_shelf **shelf = &catalog->shelves[place / TXFI_CHUNK];
    if (!*shelf)
        *shelf = txfi_allocate_zeroed(&catalog->allocator, 1, sizeof **shelf);
    if (!*shelf)
        return false;
    txfi_entry *entry = txfi_entry_at(catalog, index);
    uint32_t *there = &(*shelf)->indices[place % TXFI_CHUNK];
    (*shelf)->to_show |= *there != index + 1;
    catalog->stats.place_changes += *there != index + 1;
    *there = index + 1;
    txfi_chunk *chunk = txfi_chunk_of(catalog, index);
    chunk->to_show |= entry->place == TXF_NONE;
    chunk->names_changed |= entry->place != place;
    entry->place = place;
    return true;
}

uint32_t txfi_listing_index_at(const txf_catalog *catalog, uint32_t place)
{
    const txfi_shelf *shelf = place < catalog->stats.scan.images ? catalog->shelves[place / TXFI_CHUNK] : NULL;
    uint32_t index = shelf ? shelf->indices[place % TXFI_CHUNK] - 1 : TXF_NONE;
    return index != TXF_NONE && txfi_entry_is_live(txfi_entry_at(catalog, index)) ? index : TXF_NONE;
}

void txfi_listing_remove(txf_catalog *catalog, uint32_t index)
{
    txfi_entry *entry = txfi_entry_at(catalog, index);
    txfi_chunk *chunk = txfi_chunk_of(catalog, index);
    entry->state |= TXFI_ENTRY_GONE;
    catalog->stats.place_changes++;
    catalog->leaving += entry->texture.generation != 0;
    chunk->names_changed = chunk->to_show = true;
    txfi_listing_touch(catalog, entry->place);
}

void txfi_listing_forget(txf_catalog *catalog, uint32_t index)
{
    txfi_entry *entry = txfi_entry_at(catalog, index);
    txfi_chunk *chunk = txfi_chunk_of(catalog, index);
    chunk->bases_changed |= (entry->state & TXFI_ENTRY_HAS_BASE) != 0;
    if (chunk->bases)
        chunk->bases[index % TXFI_CHUNK] = (txfi_base){0};
    entry->file = (txfi_identity){0};
    entry->facts = (txfi_facts){0};
    catalog->stats.fact_changes++;
    entry->state &= (uint16_t) ~(TXFI_ENTRY_HAS_BASE | TXFI_ENTRY_CHECKED);
}

void txfi_listing_outdate(txf_catalog *catalog, uint32_t index)
{
    txfi_listing_forget(catalog, index);
    txfi_entry_at(catalog, index)->state |= TXFI_ENTRY_OUTDATED;
    txfi_chunk_of(catalog, index)->to_show = true;
}

void txfi_listing_set_base(txf_catalog *catalog, uint32_t index, const txfi_base *base)
{
    txfi_entry *entry = txfi_entry_at(catalog, index);
    txfi_chunk *chunk = txfi_chunk_of(catalog, index);
    if (!chunk->bases)
        chunk->bases = txfi_allocate_zeroed(&catalog->allocator, TXFI_CHUNK, sizeof *base);
    if (!chunk->bases)
        return;
    chunk->bases[index % TXFI_CHUNK] = *base;
    chunk->bases[index % TXFI_CHUNK].path_hash = txfi_entry_hash(catalog, entry);
    chunk->bases[index % TXFI_CHUNK].facts = entry->facts;
    chunk->bases_changed = true;
    entry->state |= TXFI_ENTRY_HAS_BASE;
}

void txfi_chunk_drop_bases(txf_catalog *catalog, txfi_chunk *chunk)
{
    if (!chunk->bases || chunk->bases_changed || chunk == catalog->being_saved)
        return;
    txfi_release(&catalog->allocator, chunk->bases);
    chunk->bases = NULL;
    chunk->merged = false;
}

void txfi_listing_free(txf_catalog *catalog)
{
    for (uint32_t i = 0; i < TXFI_MAX_CHUNKS; i++) {
        if (catalog->chunks[i])
            txfi_release(&catalog->allocator, catalog->chunks[i]->bases);
        txfi_release(&catalog->allocator, catalog->chunks[i]);
        txfi_release(&catalog->allocator, catalog->shelves[i]);
    }
    txfi_strings_free(&catalog->strings, &catalog->allocator);
}
