#include "pack/checkpoint.h"

#include "base/memory.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum { RECORD_VERSION = 1 };

// Little-endian, and followed by the window as a zstd frame, which unpacks several times faster than deflate would.
typedef struct record_header {
    uint64_t checksum; // XXH3 of all that follows, seeded with the size of the file.
    uint64_t position, file_offset;
    uint32_t version;
    uint16_t window_size;
    uint8_t bit_count, bits;
} record_header;

_Static_assert(sizeof(record_header) == 32, "a record has no padding");
_Static_assert(sizeof(record_header) + ZSTD_COMPRESSBOUND(TXFI_WINDOW_BYTES) <= TXFI_CHECKPOINT_MAX_BYTES,
               "any window fits");

typedef struct txfi_kept_checkpoint {
    uint64_t position;
    uint8_t *record;
    size_t size;
} kept_checkpoint;

static uint64_t checksum_of(const uint8_t *record, size_t size, uint64_t file_size)
{
    return htole64(XXH3_64bits_withSeed(record + sizeof(uint64_t), size - sizeof(uint64_t), file_size));
}

size_t txfi_checkpoint_pack(ZSTD_CCtx *zstd, uint64_t file_size, txfi_place place, const uint8_t *window,
                            uint8_t *record)
{
    record_header header = {.position = htole64(place.position),
                            .file_offset = htole64(place.file_offset),
                            .version = htole32(RECORD_VERSION),
                            .window_size = htole16(place.window_size),
                            .bit_count = place.bit_count,
                            .bits = place.bits};
    size_t size = ZSTD_compressCCtx(zstd, record + sizeof header, TXFI_CHECKPOINT_MAX_BYTES - sizeof header, window,
                                    place.window_size, 1);
    if (ZSTD_isError(size))
        return 0;
    size += sizeof header;
    memcpy(record, &header, sizeof header);
    header.checksum = checksum_of(record, size, file_size);
    memcpy(record, &header.checksum, sizeof header.checksum);
    return size;
}

bool txfi_checkpoint_unpack(ZSTD_DCtx *zstd, uint64_t file_size, const uint8_t *record, size_t size, txfi_place *place,
                            uint8_t *window)
{
    record_header header;
    if (size < sizeof header || size > TXFI_CHECKPOINT_MAX_BYTES)
        return false;
    memcpy(&header, record, sizeof header);
    if (header.checksum != checksum_of(record, size, file_size) || le32toh(header.version) != RECORD_VERSION)
        return false;
    *place = (txfi_place){le64toh(header.position), le64toh(header.file_offset), header.bit_count, header.bits,
                          le16toh(header.window_size)};
    return place->bit_count < 8 && place->file_offset <= file_size &&
           ZSTD_decompressDCtx(zstd, window, TXFI_WINDOW_BYTES, record + sizeof header, size - sizeof header) ==
               place->window_size;
}

void txfi_checkpoints_init(txfi_checkpoints *table, size_t max_bytes, const txf_allocator *allocator)
{
    *table = (txfi_checkpoints){.allocator = allocator, .max_bytes = max_bytes, .stride = 1};
    pthread_mutex_init(&table->lock, NULL);
}

void txfi_checkpoints_finish(txfi_checkpoints *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        txfi_release(table->allocator, table->kept[i].record);
    txfi_release(table->allocator, table->kept);
    pthread_mutex_destroy(&table->lock);
}

static void thin_out(txfi_checkpoints *table)
{
    for (uint32_t i = 0; i < table->count; i += 2) {
        table->bytes -= table->kept[i].size;
        txfi_release(table->allocator, table->kept[i].record);
        if (i + 1 < table->count)
            table->kept[i / 2] = table->kept[i + 1];
    }
    table->count /= 2;
    table->stride *= 2;
}

static txf_result keep(txfi_checkpoints *table, uint64_t position, const uint8_t *record, size_t size)
{
    kept_checkpoint *kept =
        txfi_reserve(table->allocator, table->kept, &table->capacity, table->count + 1, sizeof *kept);
    if (!kept)
        return TXF_ERROR_MEMORY;
    table->kept = kept;
    uint8_t *copy = txfi_allocate(table->allocator, 1, size);
    if (!copy)
        return TXF_ERROR_MEMORY;
    kept[table->count++] = (kept_checkpoint){position, memcpy(copy, record, size), size};
    table->bytes += size;
    while (table->bytes > table->max_bytes)
        thin_out(table);
    return TXF_OK;
}

txf_result txfi_checkpoints_add(txfi_checkpoints *table, uint64_t position, const uint8_t *record, size_t size)
{
    pthread_mutex_lock(&table->lock);
    txf_result result = ++table->offered % table->stride == 0 ? keep(table, position, record, size) : TXF_OK;
    pthread_mutex_unlock(&table->lock);
    return result;
}

static size_t find_kept(void *user, uint64_t after, uint64_t *position, uint8_t *record)
{
    txfi_checkpoints *table = user;
    pthread_mutex_lock(&table->lock);
    uint32_t low = 0;
    for (uint32_t high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (table->kept[middle].position <= *position)
            low = middle + 1;
        else
            high = middle;
    }
    size_t size = 0;
    if (low > 0 && table->kept[low - 1].position > after) {
        const kept_checkpoint *found = &table->kept[low - 1];
        *position = found->position;
        size = found->size;
        memcpy(record, found->record, size);
    }
    pthread_mutex_unlock(&table->lock);
    return size;
}

txfi_checkpoint_source txfi_checkpoints_source(txfi_checkpoints *table)
{
    return (txfi_checkpoint_source){find_kept, table};
}
