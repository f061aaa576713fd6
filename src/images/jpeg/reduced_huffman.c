#include "images/jpeg/reduced_huffman.h"

#include "base/numbers.h"

#include <string.h>

uint32_t txfi_huffman_spec_read(txfi_huffman_spec *spec, bool is_dc, const uint8_t *bytes, uint32_t size)
{
    if (size < TXFI_LONGEST_CODE)
        return 0;
    uint32_t count = 0;
    uint32_t space = 0;
    for (uint32_t length = 1; length <= TXFI_LONGEST_CODE; length++) {
        count += bytes[length - 1];
        space += (uint32_t)bytes[length - 1] << (TXFI_LONGEST_CODE - length);
    }
    // A code that fills its space has a word of all ones, which T.81 (annex C) reserves.
    if (space >= 1U << TXFI_LONGEST_CODE || count > sizeof spec->symbols || count > size - TXFI_LONGEST_CODE)
        return 0;
    memset(spec, 0, sizeof *spec);
    memcpy(spec->counts, bytes, TXFI_LONGEST_CODE);
    memcpy(spec->symbols, bytes + TXFI_LONGEST_CODE, count);
    for (uint32_t i = 0; is_dc && i < count; i++) {
        if (spec->symbols[i] > 15)
            return 0;
    }
    return TXFI_LONGEST_CODE + count;
}

static uint8_t advance_of(const txfi_huffman *code, uint8_t symbol)
{
    if (code->dc_advance)
        return code->dc_advance;
    return symbol & 15 || symbol == 0xf0 ? (uint8_t)((symbol >> 4) + 1) : TXFI_END_OF_BLOCK;
}

// `word` is the code and the bit after it. That is the value's first bit, and 0 there means a negative value.
static txfi_term term_of(const txfi_huffman *code, uint8_t symbol, uint32_t length, uint32_t word)
{
    uint32_t size = symbol & 15U;
    uint32_t negative = word & 1 ? 0 : (1U << size) - 1;
    return (txfi_term){
        .bits = (uint8_t)(length + size),
        .advance = advance_of(code, symbol),
        .bias = (uint16_t)(0 - (word >> 1 << size) - negative),
    };
}

txfi_term txfi_huffman_search(const txfi_huffman *code, uint64_t bits)
{
    uint16_t top = (uint16_t)(bits >> (64 - TXFI_LONGEST_CODE));
    if (top >= code->limits[TXFI_LONGEST_CODE - 1])
        return (txfi_term){0};
    uint32_t shorter = 0;
    for (uint32_t step = TXFI_LONGEST_CODE / 2; step; step /= 2)
        shorter += top >= code->limits[shorter + step - 1] ? step : 0;
    uint32_t length = shorter + 1;
    uint32_t word = (uint32_t)(bits >> (63 - length));
    return term_of(code, code->spec.symbols[(uint16_t)((word >> 1) + code->offsets[shorter])], length, word);
}

static void make_code(txfi_huffman *code, const txfi_huffman_spec *spec, uint8_t dc_advance)
{
    code->spec = *spec;
    code->dc_advance = dc_advance;
    memset(code->terms, 0, sizeof code->terms);
    uint32_t word = 0;
    uint32_t place = 0;
    for (uint32_t length = 1; length <= TXFI_LONGEST_CODE; length++, word *= 2) {
        uint32_t count = spec->counts[length - 1];
        code->offsets[length - 1] = (uint16_t)(place - word);
        code->limits[length - 1] = (uint16_t)((word + count) << (TXFI_LONGEST_CODE - length));
        for (uint32_t i = 0; length < TXFI_TERM_INDEX_BITS && i < 2 * count; i++) {
            txfi_term term = term_of(code, spec->symbols[place + i / 2], length, 2 * word + i);
            size_t span = (size_t)1 << (TXFI_TERM_INDEX_BITS - 1 - length);
            txfi_term *entries = code->terms + (2 * word + i) * span;
            for (size_t j = 0; j < span; j++)
                memcpy(&entries[j], &term, sizeof term);
        }
        word += count;
        place += count;
    }
}

// While they are made, skips are numbers, with `bits` in the low byte: adding two joins them.
static uint16_t join(uint16_t first, uint16_t rest)
{
    uint16_t both = (uint16_t)(first + rest);
    bool fits = ((both & 0xff) <= TXFI_SKIP_MOST_BITS) & ((both >> 8) % TXFI_END_OF_BLOCK <= TXFI_SKIP_MOST_TERMS);
    return fits ? both : first;
}

// Fills the `2^free_bits` entries that begin with one symbol's code.
static void fill_symbol(uint16_t *restrict entries, uint32_t free_bits, uint32_t size, uint16_t skip,
                        const uint16_t *restrict narrower)
{
    size_t span = (size_t)1 << free_bits;
    if (!narrower || size >= free_bits || skip >> 8 == TXFI_END_OF_BLOCK) {
        for (size_t i = 0; i < span; i++)
            entries[i] = skip;
        return;
    }
    size_t rest = span >> size;
    for (size_t at = 0; at < span; at += rest) {
        for (size_t i = 0; i < rest; i++)
            entries[at + i] = join(skip, narrower[rest + i]);
    }
}

// Makes the table for an index of `width` bits. `narrower` holds the AC table of each lesser width w, from entry 2^w;
// without it, each entry is one symbol.
static void make_skips(uint16_t *entries, uint32_t width, const txfi_huffman *code, const uint16_t *narrower)
{
    const uint8_t *symbol = code->spec.symbols;
    size_t at = 0;
    for (uint32_t length = 1; length <= width; length++) {
        for (uint32_t i = 0; i < code->spec.counts[length - 1]; i++, symbol++) {
            uint32_t size = *symbol & 15U;
            uint32_t advance = advance_of(code, *symbol);
            uint32_t skip = length + size > TXFI_SKIP_MOST_BITS ? 0 : (length + size) | advance << 8;
            fill_symbol(entries + at, width - length, size, (uint16_t)skip, narrower);
            at += (size_t)1 << (width - length);
        }
    }
    memset(entries + at, 0, (((size_t)1 << width) - at) * sizeof *entries);
}

static void make_table(txfi_skip *table, const txfi_huffman *code, const uint16_t *narrower)
{
    uint16_t entries[1 << TXFI_SKIP_INDEX_BITS];
    make_skips(entries, TXFI_SKIP_INDEX_BITS, code, narrower);
    memcpy(table, entries, sizeof entries);
}

static void make_escapes(txfi_tables *tables)
{
    const txfi_huffman *code = &tables->ac;
    uint32_t end = 1U << TXFI_LONGEST_CODE;
    uint32_t prefix = end - (1U << TXFI_SKIP_INDEX_BITS);
    uint32_t first = TXFI_MAX(code->limits[TXFI_SKIP_INDEX_BITS - 1], prefix);
    for (uint32_t i = first >> TXFI_ESCAPE_BITS; i < end >> TXFI_ESCAPE_BITS; i++)
        tables->several[i] = tables->single[i] = (txfi_skip){.bits = TXFI_ESCAPE_BITS, .advance = TXFI_ESCAPE};
    for (uint32_t word = first; word < end; word++) {
        txfi_term term = txfi_huffman_search(code, (uint64_t)word << (64 - TXFI_LONGEST_CODE));
        bool fits = term.bits && term.bits <= TXFI_ESCAPE_BITS + TXFI_SKIP_MOST_BITS;
        tables->escaped[word - prefix] = fits ? (txfi_skip){(uint8_t)(term.bits - TXFI_ESCAPE_BITS), term.advance}
                                              : (txfi_skip){.advance = TXFI_ESCAPE};
    }
}

static uint8_t dc_advance_with(const txfi_huffman_spec *ac)
{
    return ac ? 1 : TXFI_END_OF_BLOCK;
}

bool txfi_tables_match(const txfi_tables *tables, const txfi_huffman_spec *dc, const txfi_huffman_spec *ac)
{
    return tables->dc.dc_advance == dc_advance_with(ac) && memcmp(&tables->dc.spec, dc, sizeof *dc) == 0 &&
           (!ac || memcmp(&tables->ac.spec, ac, sizeof *ac) == 0);
}

void txfi_tables_make(txfi_tables *tables, const txfi_huffman_spec *dc, const txfi_huffman_spec *ac)
{
    make_code(&tables->dc, dc, dc_advance_with(ac));
    if (!ac) {
        make_table(tables->first, &tables->dc, NULL);
        return;
    }
    make_code(&tables->ac, ac, 0);
    uint16_t narrower[1 << TXFI_SKIP_INDEX_BITS];
    for (uint32_t width = 1; width < TXFI_SKIP_INDEX_BITS; width++)
        make_skips(narrower + (1U << width), width, &tables->ac, narrower);
    make_table(tables->first, &tables->dc, narrower);
    make_table(tables->several, &tables->ac, narrower);
    make_table(tables->single, &tables->ac, NULL);
    make_escapes(tables);
}
