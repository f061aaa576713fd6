// Keeping a streamer's textures in step with the listing.
#include "catalog/listing.h"
#include "catalog/tasks.h"

static bool has_texture(const txfi_entry *entry)
{
    return entry->texture.generation != 0;
}

static txf_result put_base(const txf_catalog_target *target, txfi_entry *entry, const txfi_base *base)
{
    if (base && base->facts.width > 0 && target->format == TXF_FORMAT_BC7_SRGB) {
        const txf_base_page page = {base->facts.width, base->facts.height, base->facts.flags, base->facts.mean,
                                    base->page};
        if (txf_texture_put_base(target->streamer, entry->texture, &page) == TXF_ERROR_AGAIN)
            return TXF_ERROR_AGAIN;
    }
    entry->state |= TXFI_ENTRY_BASE_PUT;
    return TXF_OK;
}

// The host hears of a texture only once it has its base page, so no shader asks for that to be loaded.
static txf_result show_entry(txf_catalog *catalog, const txf_catalog_target *target, uint32_t index)
{
    txfi_entry *entry = txfi_entry_at(catalog, index);
    if (!has_texture(entry)) {
        // On a second streamer, a picture shows its colour at once, whatever the format.
        uint32_t mean = entry->facts.width > 0 && entry->facts.flags == 0 ? entry->facts.mean : target->mean;
        const txf_texture_desc desc = {
            .source = &catalog->source, .key = index, .mean = mean, .planes[0].format = target->format};
        txf_result result = txf_texture_add(target->streamer, &desc, &entry->texture);
        if (result != TXF_OK)
            return result;
    } else if (entry->state & TXFI_ENTRY_OUTDATED) {
        txf_texture_invalidate(target->streamer, entry->texture, NULL);
    }
    entry->state &= (uint16_t)~TXFI_ENTRY_OUTDATED;
    if (entry->state & TXFI_ENTRY_BASE_PUT)
        return TXF_OK;
    const txfi_base *bases = txfi_chunk_of(catalog, index)->bases;
    txf_result result = put_base(target, entry, bases ? &bases[index % TXFI_CHUNK] : NULL);
    if (result == TXF_OK)
        txfi_listing_touch(catalog, entry->place);
    return result;
}

static txf_result show_chunk(txf_catalog *catalog, const txf_catalog_target *target, uint32_t number)
{
    txfi_chunk *chunk = catalog->chunks[number];
    for (uint32_t i = 0; i < txfi_chunk_size(catalog, number); i++) {
        bool wanted = txfi_entry_is_live(&chunk->entries[i]) && chunk->entries[i].place != TXF_NONE;
        txf_result result = wanted ? show_entry(catalog, target, number * TXFI_CHUNK + i) : TXF_OK;
        if (result != TXF_OK)
            return result;
    }
    chunk->to_show = false;
    txfi_chunk_drop_bases(catalog, chunk);
    return TXF_OK;
}

static void remove_some(txf_catalog *catalog, const txf_catalog_target *target)
{
    for (uint32_t work = 0; work < 4 * TXFI_CHUNK && catalog->leaving > 0; work++) {
        catalog->next_leaving = (catalog->next_leaving + 1) % catalog->index_count;
        txfi_entry *entry = txfi_entry_at(catalog, catalog->next_leaving);
        if ((entry->state & TXFI_ENTRY_GONE) && has_texture(entry)) {
            txf_texture_remove(target->streamer, entry->texture);
            entry->texture = (txf_texture){0};
            catalog->leaving--;
            work += 3;
        }
    }
}

// TXF_NONE if the host has been told everything.
static uint32_t next_shelf(const txf_catalog *catalog)
{
    for (uint32_t number = 0; number * TXFI_CHUNK < catalog->stats.scan.images; number++)
        if (catalog->shelves[number] && catalog->shelves[number]->to_show)
            return number;
    return TXF_NONE;
}

static uint32_t next_chunk(const txf_catalog *catalog)
{
    for (uint32_t number = 0; number < txfi_chunk_count(catalog); number++)
        if (catalog->chunks[number]->to_show)
            return number;
    return TXF_NONE;
}

// Returns the places that it has.
static uint32_t read_shelf(txf_catalog *catalog, uint32_t number, uint32_t *ids)
{
    uint32_t count = TXFI_MIN(catalog->stats.scan.images - number * TXFI_CHUNK, (uint32_t)TXFI_CHUNK);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = txfi_listing_index_at(catalog, number * TXFI_CHUNK + i);
        const txfi_entry *entry = index != TXF_NONE ? txfi_entry_at(catalog, index) : NULL;
        ids[i] = entry && (entry->state & TXFI_ENTRY_BASE_PUT) ? entry->texture.id : TXF_NONE;
    }
    catalog->shelves[number]->to_show = false;
    return count;
}

txf_result txf_catalog_update(txf_catalog *catalog, const txf_catalog_target *target, bool *more)
{
    *more = false;
    if (!target->streamer || !txf_format_is_srgb(target->format))
        return TXF_ERROR_ARGUMENT;
    uint32_t ids[TXFI_CHUNK], count = 0;
    txf_result result = TXF_OK;
    pthread_mutex_lock(&catalog->lock);
    catalog->watched = true;
    uint32_t chunk = next_chunk(catalog);
    if (catalog->leaving > 0) {
        remove_some(catalog, target);
        *more = true;
    } else if (chunk != TXF_NONE && catalog->chunks[chunk]->merged) {
        result = show_chunk(catalog, target, chunk);
        *more = result == TXF_OK;
    }
    uint32_t shelf = next_shelf(catalog);
    if (shelf != TXF_NONE)
        count = read_shelf(catalog, shelf, ids);
    *more |= next_shelf(catalog) != TXF_NONE;
    pthread_mutex_unlock(&catalog->lock);

    if (count > 0 && target->place)
        target->place(target->user, shelf * TXFI_CHUNK, count, ids);
    if (chunk != TXF_NONE)
        txf_load_wake(&catalog->keeper.run.load);
    txfi_keeper_remind(catalog);
    return result == TXF_ERROR_AGAIN ? TXF_OK : result;
}

txf_result txf_catalog_describe(txf_catalog *catalog, uint32_t index, txf_texture_desc *desc)
{
    if (!txf_catalog_get(catalog, index).file.path)
        return TXF_ERROR_ARGUMENT;
    desc->source = &catalog->source;
    desc->key = index;
    return TXF_OK;
}

void txf_catalog_detach(txf_catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    for (uint32_t index = 0; index < catalog->index_count; index++) {
        txfi_entry *entry = txfi_entry_at(catalog, index);
        entry->texture = (txf_texture){0};
        entry->state &= (uint16_t)~TXFI_ENTRY_BASE_PUT;
        txfi_chunk_of(catalog, index)->to_show = true;
        txfi_listing_touch(catalog, entry->path ? entry->place : TXF_NONE);
    }
    catalog->leaving = 0;
    pthread_mutex_unlock(&catalog->lock);
}

void txf_catalog_get_stats(txf_catalog *catalog, txf_catalog_stats *out)
{
    pthread_mutex_lock(&catalog->lock);
    *out = catalog->stats;
    out->shown = catalog->leaving == 0 && next_chunk(catalog) == TXF_NONE && next_shelf(catalog) == TXF_NONE;
    pthread_mutex_unlock(&catalog->lock);
    out->filled = catalog->filled;
    out->failed = catalog->failed;
    out->loads = catalog->loads;
    out->steps = catalog->steps + catalog->desc.images->jobs.reads;
}
