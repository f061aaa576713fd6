#include "catalog/rows.h"

#include "base/memory.h"
#include "catalog/listing.h"

#include <string.h>

// A name is these numbers, seven bits to a byte, and then the part of its tail that the last name does not share.
// An index with no image is one zero.
enum { NAME_LENGTH, PLACE_STEP, ROOT, SHARED, ADDED, NUMBERS };
enum { NUMBER_BYTES = 5 };

int64_t txfi_rows_first_id(const txfi_spec *spec)
{
    return (int64_t)((txfi_spec_hash(spec) >> 2 | UINT64_C(1) << 62) & ~(UINT64_C(4) * TXFI_MAX_CHUNKS - 1));
}

static int64_t names_id(const txf_catalog *catalog, uint32_t number)
{
    return catalog->list_id + 1 + number;
}

static int64_t bases_id(const txf_catalog *catalog, uint32_t number)
{
    return catalog->list_id + 1 + TXFI_MAX_CHUNKS + number;
}

txf_result txfi_rows_read_counts(txf_catalog *catalog, txfi_counts *counts)
{
    txfi_buffer row;
    txf_result result = txfi_blocks_read(catalog->blocks, catalog->list_id, &row);
    if (row.size == sizeof *counts)
        memcpy(counts, row.data, row.size);
    if (counts->indices > TXF_SCAN_MAX_IMAGES || counts->places > counts->indices)
        *counts = (txfi_counts){0};
    txfi_release(&catalog->allocator, row.data);
    return result == TXF_ERROR_AGAIN ? result : TXF_OK;
}

typedef struct name_reader {
    txfi_buffer row;
    size_t at;
    const char *tail; // These two are of the last name.
    uint32_t place;
} name_reader;

// 0 past the end.
static uint32_t read_number(name_reader *reader)
{
    uint32_t number = 0;
    for (uint32_t shift = 0; shift < 32 && reader->at < reader->row.size; shift += 7) {
        uint8_t byte = reader->row.data[reader->at++];
        number |= (byte & 127U) << shift;
        if (byte < 128)
            break;
    }
    return number;
}

// Leaves `entry` alone if there is no image. False if memory runs out.
static bool read_name(txf_catalog *catalog, name_reader *reader, txfi_counts counts, txfi_entry *entry)
{
    uint32_t numbers[NUMBERS] = {read_number(reader)};
    if (numbers[NAME_LENGTH] == 0)
        return true;
    for (int i = 1; i < NUMBERS; i++)
        numbers[i] = read_number(reader);
    if (numbers[ROOT] >= catalog->roots->count || numbers[SHARED] > strlen(reader->tail) ||
        numbers[ADDED] > reader->row.size - reader->at) {
        reader->at = reader->row.size;
        return true;
    }
    const char *root = catalog->roots->words[numbers[ROOT]];
    size_t length = strlen(root) + numbers[SHARED] + numbers[ADDED];
    char *path = txfi_strings_take(&catalog->strings, &catalog->allocator, length + 1);
    if (!path)
        return false;
    char *tail = stpcpy(path, root);
    memcpy(mempcpy(tail, reader->tail, numbers[SHARED]), reader->row.data + reader->at, numbers[ADDED]);
    path[length] = '\0';
    reader->at += numbers[ADDED];
    reader->tail = tail;
    reader->place += numbers[PLACE_STEP];
    *entry = (txfi_entry){.path = path,
                          .root = numbers[ROOT],
                          .place = reader->place < counts.places ? reader->place : TXF_NONE,
                          .name_start = (uint16_t)(length - TXFI_MIN(numbers[NAME_LENGTH], length))};
    return true;
}

txf_result txfi_rows_read_names(txf_catalog *catalog, txfi_counts counts)
{
    uint32_t first = catalog->index_count, size = TXFI_MIN(counts.indices - first, (uint32_t)TXFI_CHUNK);
    name_reader reader = {.tail = ""};
    if (txfi_blocks_read(catalog->blocks, names_id(catalog, first / TXFI_CHUNK), &reader.row) == TXF_ERROR_AGAIN)
        return TXF_ERROR_AGAIN;
    txfi_chunk *chunk = txfi_allocate_zeroed(&catalog->allocator, 1, sizeof *chunk);
    bool sound = chunk != NULL;
    for (uint32_t i = 0; sound && i < size; i++)
        sound = read_name(catalog, &reader, counts, &chunk->entries[i]);
    txfi_release(&catalog->allocator, reader.row.data);
    if (!sound) {
        txfi_release(&catalog->allocator, chunk);
        return TXF_ERROR_MEMORY;
    }

    pthread_mutex_lock(&catalog->lock);
    catalog->chunks[first / TXFI_CHUNK] = chunk;
    catalog->index_count += size;
    chunk->to_show = true;
    for (uint32_t i = 0; i < size; i++) {
        txfi_entry *entry = &chunk->entries[i];
        if (entry->path && entry->place != TXF_NONE && !txfi_listing_place(catalog, first + i, entry->place))
            entry->place = TXF_NONE; // The scan will try again.
    }
    pthread_mutex_unlock(&catalog->lock);
    return TXF_OK;
}

// Makes `stored` the entry's base page: the one in memory, or itself if that is still good, or none.
static void merge_base(const txf_catalog *catalog, const txfi_chunk *chunk, txfi_entry *entry, const txfi_base *held,
                       txfi_base *stored)
{
    if (held && held->facts.width > 0)
        *stored = *held;
    else if (stored->facts.width == 0 || !txfi_entry_is_live(entry) ||
             stored->path_hash != txfi_entry_hash(catalog, entry) ||
             (chunk->recalled && stored->file.stamp != entry->file.stamp))
        *stored = (txfi_base){0};
    else if (!chunk->recalled) {
        entry->file = stored->file;
        entry->facts = stored->facts;
    }
    entry->state &= (uint16_t)~TXFI_ENTRY_HAS_BASE;
    entry->state |= stored->facts.width > 0 ? TXFI_ENTRY_HAS_BASE : 0;
}

txf_result txfi_rows_read_bases(txf_catalog *catalog, uint32_t number)
{
    txfi_buffer row;
    if (txfi_blocks_read(catalog->blocks, bases_id(catalog, number), &row) == TXF_ERROR_AGAIN)
        return TXF_ERROR_AGAIN;
    txfi_base *bases = (txfi_base *)row.data;
    if (row.size != TXFI_CHUNK * sizeof *bases) {
        bases = txfi_allocate_zeroed(&catalog->allocator, TXFI_CHUNK, sizeof *bases);
        if (bases && row.data)
            memcpy(bases, row.data, TXFI_MIN(row.size / sizeof *bases, (size_t)TXFI_CHUNK) * sizeof *bases);
        txfi_release(&catalog->allocator, row.data);
    }
    pthread_mutex_lock(&catalog->lock);
    txfi_chunk *chunk = catalog->chunks[number];
    if (bases) { // Without memory, loads make the pages instead.
        for (uint32_t i = 0; i < TXFI_CHUNK; i++)
            merge_base(catalog, chunk, &chunk->entries[i], chunk->bases ? &chunk->bases[i] : NULL, &bases[i]);
        txfi_release(&catalog->allocator, chunk->bases);
        chunk->bases = bases;
    }
    catalog->stats.fact_changes += !chunk->recalled;
    chunk->recalled = chunk->merged = true;
    pthread_mutex_unlock(&catalog->lock);
    return TXF_OK;
}

// Called under the lock, which it gives up. `*changed` is set again unless the row is written.
static txf_result write_row(txf_catalog *catalog, int64_t id, txfi_buffer row, bool *changed)
{
    *changed = false;
    pthread_mutex_unlock(&catalog->lock);
    txf_result result =
        row.data ? txfi_blocks_write(catalog->blocks, &(txfi_block){.id = id, .body = row}) : TXF_ERROR_MEMORY;
    txfi_release(&catalog->allocator, row.data);
    pthread_mutex_lock(&catalog->lock);
    *changed |= result != TXF_OK;
    pthread_mutex_unlock(&catalog->lock);
    return result;
}

static txfi_buffer copy_of(const txf_catalog *catalog, const void *data, size_t size)
{
    uint8_t *copy = txfi_allocate(&catalog->allocator, 1, size);
    return (txfi_buffer){copy ? memcpy(copy, data, size) : NULL, size};
}

txf_result txfi_rows_write_counts(txf_catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    const txfi_counts counts = {catalog->index_count, catalog->stats.scan.images};
    return write_row(catalog, catalog->list_id, copy_of(catalog, &counts, sizeof counts), &catalog->counts_changed);
}

static void write_number(txfi_buffer *row, size_t number)
{
    for (; number >= 128; number >>= 7)
        row->data[row->size++] = (uint8_t)(number | 128);
    row->data[row->size++] = (uint8_t)number;
}

txf_result txfi_rows_write_names(txf_catalog *catalog, uint32_t number)
{
    pthread_mutex_lock(&catalog->lock);
    txfi_chunk *chunk = catalog->chunks[number];
    uint32_t size = txfi_chunk_size(catalog, number), place = 0;
    size_t most = 0;
    for (uint32_t i = 0; i < size; i++)
        most += NUMBERS * NUMBER_BYTES + (chunk->entries[i].path ? strlen(chunk->entries[i].path) : 0);
    txfi_buffer row = {.data = txfi_allocate(&catalog->allocator, 1, most)};
    const char *last = "";
    for (const txfi_entry *entry = chunk->entries; row.data && entry < chunk->entries + size; entry++) {
        write_number(&row, txfi_entry_is_live(entry) ? strlen(entry->path + entry->name_start) : 0);
        if (!txfi_entry_is_live(entry))
            continue;
        const char *tail = txfi_entry_tail(catalog, entry);
        size_t shared = 0;
        while (tail[shared] && tail[shared] == last[shared])
            shared++;
        size_t added = strlen(tail + shared);
        write_number(&row, entry->place - place);
        write_number(&row, entry->root);
        write_number(&row, shared);
        write_number(&row, added);
        memcpy(row.data + row.size, tail + shared, added);
        row.size += added;
        last = tail;
        place = entry->place;
    }
    return write_row(catalog, names_id(catalog, number), row, &chunk->names_changed);
}

txf_result txfi_rows_write_bases(txf_catalog *catalog, uint32_t number)
{
    pthread_mutex_lock(&catalog->lock);
    txfi_chunk *chunk = catalog->chunks[number];
    uint32_t size = chunk->bases ? txfi_chunk_size(catalog, number) : 0;
    while (size > 0 && chunk->bases[size - 1].facts.width == 0)
        size--;
    txfi_buffer row = size > 0 ? copy_of(catalog, chunk->bases, size * sizeof *chunk->bases) : copy_of(catalog, "", 1);
    // Base pages stay in memory until they are safe, for a second streamer would look for them.
    catalog->being_saved = chunk;
    txf_result result = write_row(catalog, bases_id(catalog, number), row, &chunk->bases_changed);
    pthread_mutex_lock(&catalog->lock);
    catalog->being_saved = NULL;
    if (!chunk->to_show || !catalog->watched)
        txfi_chunk_drop_bases(catalog, chunk);
    pthread_mutex_unlock(&catalog->lock);
    return result;
}
