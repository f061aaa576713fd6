// The bits of the material table. Both the library and material.glsl include this file, so it holds only macros.
#ifndef TXFI_MATERIAL_TABLES_H
#define TXFI_MATERIAL_TABLES_H

// The table is an array of cells of four words. Cell 0 is TXFI_DO_STOP, with the number of ids as its y. A record for
// each id follows, then one that stays empty for bad ids, then everything that records point to.
//
// A record's first cell has the code of its surface, a list of its other code, the length of that list, and the
// registers that it needs. It is all zeros if the record is empty. The list has a cell for its channels, and one for
// each program's result. The other cells of a record are floats, which txf_material_surface names.
#define TXFI_RECORD_CELLS 5U

// Code is a run of instructions with no jumps. Each is a cell: op | to << 8 | a << 16 | b << 24, then y, z and w.
// R is the register file, and O is the four outputs. Lane 4N + C of either is component C of its Nth.
#define TXFI_DO_STOP 0U
// An image's first plane to R[to]. a: the address mode. b: 1. y: the image. z: 0, or frames | rate << 16, to choose
// among the images from y on.
#define TXFI_DO_SAMPLE 1U
// The first b planes of image y, in mode a, through a matrix: each component is used up as soon as it is sampled.
// `to` has the TXFI_TO_ bits of what it writes. w has a bit for each plane that is tapped.
// z: the biases, then a column for each lane of the sample, each with a cell for each vector that it writes.
// If `to` is TXFI_TO_SURFACE, each plane's columns are made up to a multiple of four with zeros.
#define TXFI_DO_PLANES 2U
#define TXFI_TO_NEAR 16U    // It sets R[0] to R[3].
#define TXFI_TO_SURFACE 7U  // It adds to O[0], O[1] and O[2]: all three, since a branch costs more than a column.
#define TXFI_TO_EMISSIVE 8U // It adds to O[3].
// Adds a matrix times the ReLU of `a` registers to the outputs that have a bit in `to`, and converts their lanes.
// y: four columns for each register and output. z: a bit for each lane that is clamped from 0 to 1.
// w: a bit for each that is sRGB, and from bit 16 on, for each that is flipped.
#define TXFI_DO_FINISH 3U
// From `a` registers to `b`, both from R[0] on: through z fours of hidden units, and through a matrix over the first w
// inputs. `to` is its ending. y: b biases; then for each four units a bias, 4a columns that lead in and 4b that lead
// out; then 4b columns for each of the w.
#define TXFI_DO_NETWORK 4U
#define TXFI_ENDS_IN_RELU 1U
#define TXFI_ENDS_IN_CLAMP 2U // From 0 to 1.
// One layer of any width: from z registers at R[a] to w at R[to]. y: for each output, a bias and 4z columns.
#define TXFI_DO_LAYER 5U
#define TXFI_LAYER_ADDS 4U // In b, with its ending: it starts from R[to] and on, and not from the biases.
// Lanes of R[a] to O[to]. y has a byte for each lane of the output: 0 to 3, or TXFI_LANE_KEPT.
#define TXFI_DO_OUTPUT 6U
#define TXFI_LANE_KEPT 4U
// The rest write R[to].
#define TXFI_DO_MOVE 7U
#define TXFI_DO_REMAP 8U    // y, z: a bit for each lane of R[a] that is sRGB, and for each that is flipped.
#define TXFI_DO_CONSTANT 9U // y: its cell.
#define TXFI_DO_LERP 10U
#define TXFI_DO_COMPOSITE 11U
#define TXFI_DO_NOISE 12U // y: the seed. z: octaves. w: log2 of its size if it tiles and filters, or 0.
#define TXFI_DO_FRAME 13U // z: frames | rate << 16.

// O starts as a surface with no program: colour, normal and height, ORM, emissive. These lanes are 0.5, and the rest 1.
#define TXFI_HALF_LANES 0xb0U

// An image: the cell of its planes, their number, and its texture's id or TXFI_IN_TABLE; then, as floats, its width,
// its height, its last level and its shift.
#define TXFI_IMAGE_CELLS 2U
#define TXFI_IN_TABLE 0xffffffffU
// A plane is a cell: its texels' cell, its scale as a float, its components, and its format as in a texture's flags.
// Texels begin with a cell for each level: the byte at which it starts, from there; its width; its height; and the
// bytes of a texel, which are 1, 2 or 4.

// The first registers are variables, where networks run and most programs stay. The rest are an array.
#define TXFI_NEAR_REGISTERS 4U
#define TXFI_MOST_REGISTERS 96U

#endif
