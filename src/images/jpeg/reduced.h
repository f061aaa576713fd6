// A decoder of ordinary JPEG files at a half, a quarter or an eighth of their size. It keeps only the lowest terms of
// each block and skips the rest. What it declines is for libjpeg-turbo.
//
//     txfi_reduced_open(decoder, &input, &info);
//     txfi_reduced_start(decoder, shift);
//     do {
//         result = txfi_reduced_step(decoder, &rows);
//         use(rows);
//     } while (result == TXF_OK && !rows.finished);
//
// A decoder serves one file at a time, from one thread at a time. Keep it for the next file: its buffers grow with the
// widest picture, never with height or file size, and it keeps its Huffman look-up tables while files share them.
#ifndef TXFI_REDUCED_H
#define TXFI_REDUCED_H

#include "base/cpu.h"

#include <texflow/base.h>

typedef struct txfi_reduced txfi_reduced;

typedef struct txfi_reduced_input {
    // Reads `size` bytes at `offset`, and sets `*got`, which is less only at the end of the file. A failure is passed
    // on to the caller, and ends the file. Offsets only rise, and may skip segments that the decoder does not need.
    txf_result (*read)(void *user, uint64_t offset, void *bytes, size_t size, size_t *got);
    void *user;
} txfi_reduced_input;

typedef struct txfi_reduced_info {
    uint32_t width, height; // At full size.
    bool grey;
    bool progressive;
} txfi_reduced_info;

// What a step made: the next rows from the top, as stored (no orientation or colour profile is applied).
typedef struct txfi_reduced_rows {
    // RGBA8, opaque. The decoder's memory, which the caller may change, until the next call.
    uint8_t *pixels;
    size_t stride;
    uint32_t width;        // The full width over 2^shift, rounded up, as libjpeg's is. The height is rounded likewise.
    uint32_t first, count; // `count` may be 0.
    bool finished;         // The picture's last row has been given.
} txfi_reduced_rows;

// Pass txfi_isa_best(): every instruction set gives the same bytes. Copies `allocator`. NULL if memory runs out.
txfi_reduced *txfi_reduced_create(const txf_allocator *allocator, txfi_isa isa);
// NULL is allowed.
void txfi_reduced_destroy(txfi_reduced *decoder);
// The memory that the decoder holds now.
size_t txfi_reduced_bytes(const txfi_reduced *decoder);

// Drops the last file, at whatever stage, and reads a new one up to its first scan. Copies `input`.
// TXF_ERROR_UNSUPPORTED unless that is a sound header of 8-bit, Huffman-coded grey or YCbCr, with every component in
// the first scan. So it is libjpeg-turbo that says what is wrong with a bad header.
txf_result txfi_reduced_open(txfi_reduced *decoder, const txfi_reduced_input *input, txfi_reduced_info *info);

// Chooses the scale, 1 / 2^shift, once for each opening. Sequential files allow shifts of 1 to 3. Progressive ones
// allow 3, for which only the first scan is read: a cut after it goes unnoticed. TXF_ERROR_UNSUPPORTED for the rest, or
// TXF_ERROR_MEMORY.
txf_result txfi_reduced_start(txfi_reduced *decoder, uint32_t shift);

// Does a bounded amount of work, well under a millisecond beside its reads, and always fills `rows`.
// TXF_ERROR_TRUNCATED if the data ends early, and TXF_ERROR_CORRUPT if it cannot be decoded further: the rows given
// until then, this step's included, are all there will be. A missing end marker is no fault. After damage,
// libjpeg-turbo may recover more, from a later restart marker.
txf_result txfi_reduced_step(txfi_reduced *decoder, txfi_reduced_rows *rows);

#endif
