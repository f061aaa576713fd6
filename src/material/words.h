// Reading and writing runs of little-endian words, with the bounds checked in one place.
#ifndef TXFI_MATERIAL_WORDS_H
#define TXFI_MATERIAL_WORDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are used as files hold them");

typedef struct txfi_word_reader {
    const uint8_t *next;
    size_t left;
    bool cut; // Something was asked for that is not there.
} txfi_word_reader;

// Counts all that is put, and stores it unless `bytes` is NULL.
typedef struct txfi_word_writer {
    uint8_t *bytes;
    size_t size;
} txfi_word_writer;

// Steps over `size` bytes and their padding to a word. NULL if they are not all there.
static inline const void *txfi_take_bytes(txfi_word_reader *reader, uint64_t size)
{
    uint64_t padded = (size + 3) / 4 * 4;
    reader->cut |= padded > reader->left;
    if (reader->cut)
        return NULL;
    const uint8_t *taken = reader->next;
    reader->next += padded;
    reader->left -= (size_t)padded;
    return taken;
}

// Zeros if the bytes are not there.
static inline void txfi_take_into(txfi_word_reader *reader, void *out, size_t size)
{
    const void *taken = txfi_take_bytes(reader, size);
    if (taken)
        memcpy(out, taken, size);
    else
        memset(out, 0, size);
}

static inline uint32_t txfi_take_word(txfi_word_reader *reader)
{
    uint32_t word;
    txfi_take_into(reader, &word, sizeof word);
    return word;
}

// Pads with zeros to a word.
static inline void txfi_put_bytes(txfi_word_writer *writer, const void *bytes, size_t size)
{
    size_t padded = (size + 3) / 4 * 4;
    if (writer->bytes && size > 0) {
        memcpy(writer->bytes + writer->size, bytes, size);
        memset(writer->bytes + writer->size + size, 0, padded - size);
    }
    writer->size += padded;
}

static inline void txfi_put_word(txfi_word_writer *writer, uint32_t word)
{
    txfi_put_bytes(writer, &word, sizeof word);
}

#endif
