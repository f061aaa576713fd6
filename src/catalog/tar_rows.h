// An archive in the cache: a row for each checkpoint, and a run of rows that tell what its listing found, in order.
// Any row may be lost. The listing counts only if its rows lead all the way to the note that ends it.
#ifndef TXFI_TAR_ROWS_H
#define TXFI_TAR_ROWS_H

#include "catalog/tars.h"

enum { TXFI_TAR_ROW_BYTES = 32768 };

// Zero `number` and `size` for each archive.
typedef struct txfi_tar_rows {
    uint64_t number; // Of the row in hand.
    size_t size;
    uint8_t bytes[TXFI_TAR_ROW_BYTES];
} txfi_tar_rows;

// Takes in one more row. TXF_ERROR_AGAIN asks for another call. After any other failure, the cache has no listing.
txf_result txfi_tar_rows_read(txfi_tar_rows *rows, txfi_listed_tar *tar);

// These write nothing if the archive has no cache.
void txfi_tar_rows_add_entry(txfi_tar_rows *rows, const txfi_listed_tar *tar, const txfi_tar_entry *entry);
txf_result txfi_tar_rows_add_checkpoint(txfi_tar_rows *rows, txfi_listed_tar *tar, uint64_t position,
                                        const uint8_t *record, size_t size);
void txfi_tar_rows_end(txfi_tar_rows *rows, const txfi_listed_tar *tar);

// Those in the cache and those in memory.
txfi_checkpoint_source txfi_tar_checkpoints(txfi_listed_tar *tar);

#endif
