// A listing in the cache: one block of counts, and for each chunk one of names and one of base pages.
//
// Each is sound by itself, since a process may be killed between two of them, or write between another's. At worst,
// indices change. These calls take the catalog's lock themselves, and return TXF_ERROR_AGAIN to ask for another call.
#ifndef TXFI_ROWS_H
#define TXFI_ROWS_H

#include "catalog/state.h"

typedef struct txfi_counts {
    uint32_t indices, places;
} txfi_counts;

int64_t txfi_rows_first_id(const txfi_spec *spec);

// Leaves them zero if the cache has no listing.
txf_result txfi_rows_read_counts(txf_catalog *catalog, txfi_counts *counts);
// Adds the next chunk, with no images where the cache has none.
txf_result txfi_rows_read_names(txf_catalog *catalog, txfi_counts counts);
// Leaves the chunk `recalled` and `merged`.
txf_result txfi_rows_read_bases(txf_catalog *catalog, uint32_t number);

txf_result txfi_rows_write_counts(txf_catalog *catalog);
txf_result txfi_rows_write_names(txf_catalog *catalog, uint32_t number);
// Of a chunk that is `merged`.
txf_result txfi_rows_write_bases(txf_catalog *catalog, uint32_t number);

#endif
