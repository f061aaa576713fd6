// Small records, found by a hash of their content or by the stamp of a file that has that content. Any thread.
//
// They are written hundreds to a block, and never changed, so every write is short and sequential. The index is in
// memory alone. It is read from the heads of the blocks when first needed, which a collection that is known never does.
#ifndef TXFI_RECORDS_H
#define TXFI_RECORDS_H

#include "catalog/blocks.h"

typedef struct txfi_records txfi_records;

typedef struct txfi_key {
    uint64_t low, high;
} txfi_key;

// Where a record was last seen. Zero is nowhere.
typedef struct txfi_spot {
    uint32_t pack;
    uint32_t slot;
} txfi_spot;

// What is known of a file.
typedef struct txfi_identity {
    uint64_t stamp;   // Its version: see txfi_file. 0 if nothing is known.
    txfi_key content; // The hash of all its bytes.
    txfi_spot spot;   // Of the record with that key.
} txfi_identity;

// Blocks with ids up to this one are packs of records.
#define TXFI_LAST_PACK INT64_C(0xffffffff)

// NULL if memory runs out.
txfi_records *txfi_records_create(txfi_blocks *blocks, const txf_allocator *allocator);
// NULL is allowed.
void txfi_records_destroy(txfi_records *records);

// The look-ups return TXF_ERROR_AGAIN to ask for another call, and any other failure if there is no such record.

// Reads more of the index. After TXF_OK, look-ups are rarely put off.
txf_result txfi_records_learn(txfi_records *records);
// Finds `content` by `stamp`.
txf_result txfi_records_recognise(txfi_records *records, txfi_identity *file);
// Finds a record by `content`, trying `spot` first and then setting it. `*size` is the room at `data`, then the size.
txf_result txfi_records_find(txfi_records *records, txfi_identity *file, void *data, size_t *size);

// Sets `spot`. With a stamp, it also says that this stamp has this content; with no data, it says only that.
void txfi_records_add(txfi_records *records, txfi_identity *file, const void *data, size_t size, bool bulky);
// Has the packs that are not yet full written too.
void txfi_records_seal(txfi_records *records);
// Packs that wait to be written.
uint32_t txfi_records_backlog(const txfi_records *records);
// Writes one of them.
void txfi_records_write(txfi_records *records);
// Whether memory has had no room for a record that was added.
bool txfi_records_dropped_any(const txfi_records *records);

#endif
