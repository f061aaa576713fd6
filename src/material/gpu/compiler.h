// Turning a valid material into the pieces that material.glsl reads.
//
// The first failure is kept, and everything after it does nothing.
#ifndef TXFI_MATERIAL_COMPILER_H
#define TXFI_MATERIAL_COMPILER_H

#include "material/gpu/cells.h"

#include <texflow/material_tables.h>

enum {
    TXFI_NEAR_LANES = 4 * TXFI_NEAR_REGISTERS,
    TXFI_TAP_STEPS = 64,
    // A decoder samples once for each TXFI_NEAR_LANES of its hidden units.
    TXFI_MOST_DECODER_UNITS = 4 * TXFI_NEAR_LANES,
};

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

// Zeroed, it has no weights.
typedef struct txfi_matrix {
    const float *rows, *biases;
    uint32_t stride;
    uint32_t inputs, outputs; // Those that are used.
} txfi_matrix;

typedef struct txfi_chain {
    txfi_matrix layers[TXF_MAX_HIDDEN_LAYERS + 1];
    txfi_matrix skip;
    uint32_t count;
    uint32_t ending;
} txfi_chain;

txfi_network_use txfi_network_of(const txf_material *material, const txf_node *node);
txfi_chain txfi_take_apart(const txfi_network_use *use);
// How many registers from the first on it reads or writes.
uint32_t txfi_network_near_registers(const txfi_network_use *use);
// It may also write those from `spare` on.
void txfi_compile_network(txfi_compiler *compiler, const txfi_network_use *use, uint32_t spare);

// planes.c
// A program that is a sample, a network with at most one hidden layer, and conversions. It needs no register file.
typedef struct txfi_decoder {
    txf_node sample, network;
    // For each lane of the outputs, the network's output that it takes, or TXF_NO_LANE.
    uint8_t sources[TXF_MAX_CHANNELS];
    uint32_t srgb, flipped; // A bit for each of those lanes.
} txfi_decoder;

void txfi_compile_decoder(txfi_compiler *compiler, const txfi_decoder *decoder, uint32_t mode);
// The lanes of a TXF_OP_SAMPLE_PLANES from `first` on, to the near registers.
void txfi_compile_planes(txfi_compiler *compiler, txf_node node, uint32_t mode, uint32_t first);
// The cell of the image that a node samples, or of its first frame.
uint32_t txfi_image_cell(const txfi_compiler *compiler, txf_node node);

// code.c
// Returns the code's first cell.
uint32_t txfi_compile_code(txfi_compiler *compiler, const txfi_routes *routes);

#endif
