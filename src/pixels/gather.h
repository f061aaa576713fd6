// Gathering the texels of a page from a level, across its edges and through a turn or a flip.
#ifndef TXFI_GATHER_H
#define TXFI_GATHER_H

#include <texflow/format.h>

// The bytes between the rows of a gathered page.
#define TXFI_GATHER_STRIDE ((size_t)4 * TXF_PAGE_SIZE)

// How one axis of a page lies in the stored level.
typedef struct txfi_span {
    int32_t start;
    uint32_t length; // At most TXF_PAGE_SIZE.
    uint32_t size;   // Of the level, along this axis.
    bool wrap, flip;
} txfi_span;

// Where texel `index` of the span is stored.
uint32_t txfi_span_at(txfi_span span, uint32_t index);

// Copies `columns` of each of the rows, which become the columns of `out` if `transposed`.
void txfi_gather(const uint8_t *const *rows, uint32_t row_count, txfi_span columns, bool transposed, uint8_t *out);

#endif
