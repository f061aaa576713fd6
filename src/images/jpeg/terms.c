#include "images/jpeg/terms.h"

#include <jerror.h>
#include <string.h>

jvirt_barray_ptr txfi_terms_create(txfi_terms *terms, j_common_ptr jpeg, JDIMENSION row_blocks, JDIMENSION row_count)
{
    txfi_decoder *decoder = jpeg->client_data;
    size_t table_blocks = row_count * sizeof(JBLOCKROW) / sizeof(JBLOCK) + 1;
    size_t bytes = (table_blocks + (size_t)row_blocks * row_count) * sizeof(JBLOCK);
    void *memory = txfi_block_take(&decoder->spares->blocks, decoder->allocator, bytes);
    if (!memory) {
        ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
        return NULL;
    }
    *terms = (txfi_terms){.rows = (JBLOCKARRAY)memory, .row_blocks = row_blocks, .row_count = row_count};
    for (size_t row = 0; row < row_count; row++)
        terms->rows[row] = (JBLOCKROW)memory + table_blocks + row * row_blocks;
    return (jvirt_barray_ptr)terms;
}

// Rows are cleared as they are reached, so that no step touches much new memory.
JBLOCKARRAY txfi_terms_access(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION first, JDIMENSION count,
                              boolean writable)
{
    (void)writable;
    txfi_terms *terms = (txfi_terms *)array;
    if (first > terms->row_count || count > terms->row_count - first)
        ERREXIT(jpeg, JERR_BAD_VIRTUAL_ACCESS);
    for (; terms->rows_cleared < first + count; terms->rows_cleared++)
        memset(terms->rows[terms->rows_cleared], 0, terms->row_blocks * sizeof(JBLOCK));
    return terms->rows + first;
}

void txfi_terms_finish(txfi_terms *terms, txfi_decoder *decoder)
{
    txfi_block_give_back(&decoder->spares->blocks, (void *)terms->rows);
}
