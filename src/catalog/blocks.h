// The cache on disk: numbered blocks of bytes in one SQLite file, checksummed and capped in size. Any thread.
//
// Any block may be gone when it is looked for. A file that is damaged, or that other versions made, is emptied.
// TXF_ERROR_AGAIN, from any call, means that another process has the file: ask again.
#ifndef TXFI_BLOCKS_H
#define TXFI_BLOCKS_H

#include <texflow/catalog.h>

typedef struct txfi_blocks txfi_blocks;

typedef struct txfi_blocks_desc {
    const char *folder; // NULL selects the default.
    bool off;           // Every call fails, and nothing is logged.
    bool existing;      // The same, if there is no cache yet.
    bool may_sleep;     // For a few milliseconds, before TXF_ERROR_AGAIN.
    uint64_t limit;
    txf_allocator allocator;
    txf_log log;
} txfi_blocks_desc;

// Touches no file yet. NULL if memory runs out.
txfi_blocks *txfi_blocks_create(const txfi_blocks_desc *desc);
// NULL is allowed.
void txfi_blocks_destroy(txfi_blocks *blocks);

typedef struct txfi_buffer {
    uint8_t *data; // From the allocator.
    size_t size;
} txfi_buffer;

typedef struct txfi_block {
    int64_t id;
    bool bulky;             // Dropped long before the others.
    txfi_buffer head, body; // Each can be read without the other.
} txfi_block;

// Replaces the block with that id, and drops old ones to keep within the limit.
txf_result txfi_blocks_write(txfi_blocks *blocks, const txfi_block *block);
// Any failure leaves `out` empty.
txf_result txfi_blocks_read(txfi_blocks *blocks, int64_t id, txfi_buffer *out);
// Moves `*id` on to the next block, and reads its head, which is empty if it is damaged.
txf_result txfi_blocks_read_next_head(txfi_blocks *blocks, int64_t *id, txfi_buffer *out);
// Drops a few blocks, and returns TXF_ERROR_AGAIN while there are more to drop.
txf_result txfi_blocks_trim(txfi_blocks *blocks, uint64_t limit);

// These two never wait. How often the file has been emptied or replaced, and whether writes are still tried.
uint32_t txfi_blocks_losses(const txfi_blocks *blocks);
bool txfi_blocks_writable(const txfi_blocks *blocks);

void txfi_blocks_describe(const txfi_blocks *blocks, txf_cache_info *info);

#endif
