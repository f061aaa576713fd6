// libjpeg keeps every term of a file of several scans. This puts them in a spare block, in place of memory of its own.
#ifndef TXFI_JPEG_TERMS_H
#define TXFI_JPEG_TERMS_H

#include "images/decoder.h"

#include <stdio.h>

#include <jpeglib.h>

// One component's blocks. Start it zeroed.
typedef struct txfi_terms {
    JBLOCKARRAY rows; // NULL if it is not in use. The blocks follow.
    JDIMENSION row_blocks, row_count, rows_cleared;
} txfi_terms;

// `jpeg` has a txfi_decoder as its `client_data`. Fails as libjpeg does, through its `error_exit`.
jvirt_barray_ptr txfi_terms_create(txfi_terms *terms, j_common_ptr jpeg, JDIMENSION row_blocks, JDIMENSION row_count);
// For `access_virt_barray`.
JBLOCKARRAY txfi_terms_access(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION first, JDIMENSION count,
                              boolean writable);
void txfi_terms_finish(txfi_terms *terms, txfi_decoder *decoder);

#endif
