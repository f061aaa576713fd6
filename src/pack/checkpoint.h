// Checkpoints: places in a gzip file from which it can be inflated. Each is a record that stands alone, so a cache can
// keep them as rows, by position, and fetch one at a time.
#ifndef TXFI_CHECKPOINT_H
#define TXFI_CHECKPOINT_H

#include <pthread.h>
#include <texflow/base.h>

enum {
    TXFI_CHECKPOINT_SPACING = 1 << 20,
    TXFI_WINDOW_BYTES = 32768,
    TXFI_CHECKPOINT_MAX_BYTES = TXFI_WINDOW_BYTES + 512,
};

// Tells one state of a file from another. Keep it with the listing.
typedef struct txfi_archive_stamp {
    uint64_t size;
    int64_t modified_ns;
} txfi_archive_stamp;

typedef struct txfi_place {
    uint64_t position;    // In the inflated bytes.
    uint64_t file_offset; // Of the first whole byte of a deflate block.
    uint8_t bit_count;    // The block starts with this many bits of the byte before.
    uint8_t bits;
    uint16_t window_size; // What was inflated last.
} txfi_place;

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// Writes at most TXFI_CHECKPOINT_MAX_BYTES, the same on every kind of machine. Returns the size, or 0 if memory ran
// out.
size_t txfi_checkpoint_pack(struct ZSTD_CCtx_s *zstd, uint64_t file_size, txfi_place place, const uint8_t *window,
                            uint8_t *record);
// False if the record is damaged, of another version, or for a file of another size.
bool txfi_checkpoint_unpack(struct ZSTD_DCtx_s *zstd, uint64_t file_size, const uint8_t *record, size_t size,
                            txfi_place *place, uint8_t *window);

// Where an archive's checkpoints are kept. Zeroed: it has none, and a backward seek starts again from byte zero.
typedef struct txfi_checkpoint_source {
    // Copies out the last record whose position is above `after` and at most `*position`, and sets `*position` to
    // that. Returns its size, or 0 if there is none. `record` holds TXFI_CHECKPOINT_MAX_BYTES. Any thread.
    size_t (*find)(void *user, uint64_t after, uint64_t *position, uint8_t *record);
    void *user;
} txfi_checkpoint_source;

// One archive's checkpoints in memory, for when there is no cache. Any thread.
typedef struct txfi_checkpoints {
    const txf_allocator *allocator;
    pthread_mutex_t lock;
    size_t bytes, max_bytes;
    uint64_t offered, stride; // One in `stride` is kept.
    uint32_t count, capacity;
    struct txfi_kept_checkpoint *kept;
} txfi_checkpoints;

// Whenever the records outgrow `max_bytes`, every second one is dropped.
void txfi_checkpoints_init(txfi_checkpoints *table, size_t max_bytes, const txf_allocator *allocator);
void txfi_checkpoints_finish(txfi_checkpoints *table);
// Copies the record. Positions must rise.
txf_result txfi_checkpoints_add(txfi_checkpoints *table, uint64_t position, const uint8_t *record, size_t size);
txfi_checkpoint_source txfi_checkpoints_source(txfi_checkpoints *table);

#endif
