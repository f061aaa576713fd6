// Look-up tables made from a component's two Huffman codes: some to pass over symbols, and some to read them.
//
// A symbol "advances" through its block by the terms that it covers: its run of zeros, and one more.
#ifndef TXFI_REDUCED_HUFFMAN_H
#define TXFI_REDUCED_HUFFMAN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TXFI_LONGEST_CODE = 16,
    TXFI_END_OF_BLOCK = 64, // The advance of a symbol that ends its block.
    TXFI_SKIP_INDEX_BITS = 12,
    TXFI_SKIP_MOST_BITS = 22,  // Three look-ups then need one peek.
    TXFI_SKIP_MOST_TERMS = 15, // Of several symbols together, beside an end of block.
    TXFI_TERM_INDEX_BITS = 11,
    // Codes too long for an index begin with ones. A skip over these few, with this advance, leads on to `escaped`.
    TXFI_ESCAPE_BITS = TXFI_LONGEST_CODE - TXFI_SKIP_INDEX_BITS,
    TXFI_ESCAPE = 2 * TXFI_END_OF_BLOCK,
};

// A code as a DHT segment gives it. Unused symbols are zero, so that equal codes have equal bytes.
typedef struct txfi_huffman_spec {
    uint8_t counts[TXFI_LONGEST_CODE];
    uint8_t symbols[256];
} txfi_huffman_spec;

// Whole symbols, with their value bits. Zero if the first one needs txfi_huffman_search.
typedef struct txfi_skip {
    uint8_t bits, advance;
} txfi_skip;

// One symbol. Its `bits` bits, as a number, plus `bias`, are the term's value in 16 bits. Zero as for txfi_skip.
typedef struct txfi_term {
    uint8_t bits, advance;
    uint16_t bias;
} txfi_term;

typedef struct txfi_huffman {
    txfi_huffman_spec spec;
    uint8_t dc_advance;                  // 0 for an AC code.
    uint16_t limits[TXFI_LONGEST_CODE];  // For each length, the first 16 bits that begin a longer code.
    uint16_t offsets[TXFI_LONGEST_CODE]; // For each length, from a code to its place in `symbols`.
    txfi_term terms[1 << TXFI_TERM_INDEX_BITS];
} txfi_huffman;

typedef struct txfi_tables {
    txfi_huffman dc, ac;
    txfi_skip first[1 << TXFI_SKIP_INDEX_BITS];   // The DC symbol, and the AC symbols that fit behind it.
    txfi_skip several[1 << TXFI_SKIP_INDEX_BITS]; // The AC symbols that fit.
    txfi_skip single[1 << TXFI_SKIP_INDEX_BITS];  // One AC symbol, for where the block may end at its last term.
    txfi_skip
        escaped[1 << TXFI_SKIP_INDEX_BITS]; // The rest of one AC symbol. An empty entry escapes again, by no bits.
} txfi_tables;

// Returns the bytes used, or 0 if they do not hold a valid code.
uint32_t txfi_huffman_spec_read(txfi_huffman_spec *spec, bool is_dc, const uint8_t *bytes, uint32_t size);

// `ac` is NULL for a scan of DC terms alone.
void txfi_tables_make(txfi_tables *tables, const txfi_huffman_spec *dc, const txfi_huffman_spec *ac);
// True if `tables` was made from these codes. Tables whose `dc.dc_advance` is 0 match nothing.
bool txfi_tables_match(const txfi_tables *tables, const txfi_huffman_spec *dc, const txfi_huffman_spec *ac);

// The symbol at the top of `bits`, whatever its length. Zero if no code matches.
txfi_term txfi_huffman_search(const txfi_huffman *code, uint64_t bits);

#endif
