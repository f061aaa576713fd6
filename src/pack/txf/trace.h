#ifndef TXFI_PACK_TRACE_H
#define TXFI_PACK_TRACE_H

#include <texflow/pack_writer.h>

typedef struct txfi_use {
    uint64_t name_hash;
    uint32_t tier; // Levels finer than the base page, so that a trace also fits a pack of smaller copies.
    uint16_t tile_x, tile_y;
} txfi_use;

const txfi_use *txfi_trace_uses(const txf_trace *trace, uint32_t *count);

#endif
