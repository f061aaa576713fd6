// The bytes of a JPEG file: first as they are, for its header, and then as a window on the bits of its first scan.
#ifndef TXFI_REDUCED_STREAM_H
#define TXFI_REDUCED_STREAM_H

#include "images/jpeg/reduced.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bits are loaded, and pixels stored, as little-endian words");

enum {
    TXFI_STREAM_BYTES = 1 << 16, // Holds the longest segment.
    TXFI_STREAM_RESTARTS = 4096, // More than fit in the longest MCU.
    TXFI_STREAM_PADDING = 64,
    TXFI_RESTART_BITS = 16,
    TXFI_PEEK_BITS = 57,
};

typedef struct txfi_stream {
    txfi_reduced_input input;
    uint64_t offset; // Of the next read.
    bool file_ended;
    txf_result read_result;
    uint32_t raw_at, raw_size;

    // The scan without its stuffing. Ones stand in for each restart marker, and follow the last byte. No Huffman code
    // is all ones, so decoding stops at both with no test of its own.
    uint32_t size;
    txf_result ending;    // TXF_OK while more may follow. Otherwise, what it means if the picture needs more.
    uint32_t next_number; // Of the restart marker that is due.
    uint32_t restart_at, restart_count;
    uint32_t restarts[TXFI_STREAM_RESTARTS]; // The bit at which each one begins.
    uint8_t raw[TXFI_STREAM_BYTES];
    uint8_t bytes[TXFI_STREAM_BYTES + TXFI_STREAM_PADDING];
} txfi_stream;

void txfi_stream_open(txfi_stream *stream, const txfi_reduced_input *input);

// The file's next `size` bytes, at most TXFI_STREAM_BYTES, valid until the next call. NULL if it has fewer.
const uint8_t *txfi_stream_take(txfi_stream *stream, uint32_t size);
void txfi_stream_skip(txfi_stream *stream, uint32_t size);

// Tops the window up if it runs low after bit `position`, with one read at most. Returns where that bit is now.
uint32_t txfi_stream_advance(txfi_stream *stream, uint32_t position);

// At least TXFI_PEEK_BITS bits from `position` on, at the top of the result.
static inline uint64_t txfi_peek(const uint8_t *bytes, uint64_t position)
{
    uint64_t word = 0;
    memcpy(&word, bytes + (position >> 3), sizeof word);
    return __builtin_bswap64(word) << (position & 7);
}

#endif
