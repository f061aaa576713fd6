// Turning a valid material into the pieces that material.glsl reads.
//
// The first failure is kept, and everything after it does nothing.
#ifndef TXFI_MATERIAL_COMPILER_H
#define TXFI_MATERIAL_COMPILER_H

#include "material/gpu/cells.h"

#include <texflow/material_tables.h>

typedef struct txfi_cell_list {
    txfi_cell *cells;
    uint32_t count, capacity;
} txfi_cell_list;

typedef struct txfi_compiler {
    const txf_material *material;
    txfi_cell_store *store;
    txfi_holdings *holder;
    txf_result result;
    char *problem;

    uint32_t images, constants; // Their first cells.
    uint32_t registers;         // That any of its code needs.
    txfi_cell_list code;        // That is being written,
    uint32_t steps;             // and its work.
    txfi_cell_list data;        // Any other piece that is being written.
} txfi_compiler;

typedef struct txfi_instruction {
    uint32_t op, to, a, b, y, z, w;
} txfi_instruction;

// Where the four outputs of some code come from: for each lane, a program and a lane of its result, or TXF_NO_LANE.
typedef struct txfi_routes {
    uint8_t programs[TXF_MAX_CHANNELS], lanes[TXF_MAX_CHANNELS];
} txfi_routes;

static inline uint32_t txfi_fours(uint32_t lanes)
{
    return (lanes + 3) / 4;
}

// pieces.c
__attribute__((format(printf, 3, 4))) void txfi_compiler_fail(txfi_compiler *compiler, txf_result result,
                                                              const char *format, ...);
// Appends zeroed cells. NULL after a failure.
txfi_cell *txfi_compiler_grow(txfi_compiler *compiler, txfi_cell_list *list, uint64_t count);
// Stores the list and empties it. Returns its first cell, or 0 if it was empty.
uint32_t txfi_compiler_put(txfi_compiler *compiler, txfi_cell_list *list);
// `steps` is the work of its loops.
void txfi_compiler_emit(txfi_compiler *compiler, txfi_instruction instruction, uint32_t steps);
// Sets `images` and `constants`. `textures` has one for each image, or is NULL to copy their texels.
void txfi_compile_resources(txfi_compiler *compiler, const txf_texture *textures);

// networks.c
// A network from the first `inputs` lanes of the registers to the first `outputs`.
typedef struct txfi_network_use {
    const txf_network *network;
    uint32_t inputs, outputs;
    bool clamps;
} txfi_network_use;

// How many registers from the first on it reads or writes.
uint32_t txfi_network_near_registers(const txfi_network_use *use);
// It may also write those from `spare` on.
void txfi_compile_network(txfi_compiler *compiler, const txfi_network_use *use, uint32_t spare);

// code.c
// Returns the code's first cell.
uint32_t txfi_compile_code(txfi_compiler *compiler, const txfi_routes *routes);

#endif
