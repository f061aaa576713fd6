#include "images/png_direct.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

enum { BAND_BYTES = 128 << 10, ZLIB_HEADER = 2, SLACK = 16 };
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

struct txfi_png_direct {
    struct inflate_state inflater;
    uint32_t chunk_left, crc;
    bool in_chunk;
    uint32_t header_left; // Of zlib's, which says nothing that we need.
    txfi_fault fault;     // It waits until the rows before it have been given.
    uint32_t rows_left;
    size_t row_bytes, band_size, got, given; // Filtered rows, each after the byte that names its filter.
    uint8_t *band;
    const txfi_png_form *form;
    uint8_t *above; // The file's bytes of each pixel, in the room that the layout gives one.
    uint8_t *row;
};

static size_t filtered_row_bytes(const txfi_header *header, const txfi_png_form *form)
{
    return 1 + (size_t)header->width * form->pixel_bytes;
}

static size_t band_size(const txfi_header *header, const txfi_png_form *form)
{
    size_t row_bytes = filtered_row_bytes(header, form);
    return txfi_clamp(BAND_BYTES / row_bytes, 1, header->height) * row_bytes;
}

static size_t layout_row_bytes(const txfi_header *header)
{
    return (size_t)header->width * txfi_layout_bytes(header->layout);
}

uint64_t txfi_png_direct_bytes(const txfi_header *header, const txfi_png_form *form)
{
    return sizeof(txfi_png_direct) + band_size(header, form) + SLACK + 2 * layout_row_bytes(header);
}

txfi_png_direct *txfi_png_direct_create(txfi_decoder *decoder, const txfi_png_form *form, uint64_t offset)
{
    const txfi_header *header = &decoder->header;
    txfi_png_direct *direct = txfi_allocate_zeroed(decoder->allocator, 1, (size_t)txfi_png_direct_bytes(header, form));
    if (!direct)
        return NULL;
    isal_inflate_init(&direct->inflater);
    direct->form = form;
    direct->header_left = ZLIB_HEADER;
    direct->rows_left = header->height;
    direct->row_bytes = filtered_row_bytes(header, form);
    direct->band_size = band_size(header, form);
    direct->above = (uint8_t *)(direct + 1);
    direct->row = direct->above + layout_row_bytes(header);
    direct->band = direct->row + layout_row_bytes(header);
    txfi_reader_start(&decoder->reader, decoder->reader.input);
    decoder->reader.offset = offset;
    return direct;
}

static txf_result ends_early(txfi_png_direct *direct)
{
    return txfi_fault_set(&direct->fault, TXF_ERROR_TRUNCATED, "the PNG data ends early");
}

static txf_result damaged(txfi_png_direct *direct, const char *how)
{
    return txfi_fault_set(&direct->fault, TXF_ERROR_CORRUPT, "damaged PNG data (%s)", how);
}

static txf_result end_chunk(txfi_png_direct *direct, txfi_reader *reader)
{
    uint8_t crc[4];
    direct->in_chunk = false;
    if (txfi_reader_take(reader, crc, sizeof crc, &direct->fault) != TXF_OK)
        return ends_early(direct);
    return txfi_big_endian(crc, sizeof crc) == direct->crc ? TXF_OK : damaged(direct, "IDAT: CRC error");
}

static txf_result begin_chunk(txfi_png_direct *direct, txfi_reader *reader)
{
    uint8_t head[8];
    if (txfi_reader_take(reader, head, sizeof head, &direct->fault) != TXF_OK)
        return ends_early(direct);
    if (memcmp(head + 4, "IDAT", 4) != 0)
        return damaged(direct, "not enough image data");
    direct->in_chunk = true;
    direct->chunk_left = txfi_big_endian(head, 4);
    direct->crc = crc32_gzip_refl(0, head + 4, 4);
    return TXF_OK;
}

// Gives the inflater the next bytes of the stream, if any come before the next chunk. They stay in the reader's buffer.
static txf_result feed(txfi_png_direct *direct, txfi_reader *reader)
{
    if (!direct->in_chunk)
        return begin_chunk(direct, reader);
    if (direct->chunk_left == 0)
        return end_chunk(direct, reader);
    if ((reader->available == 0 && txfi_reader_fill(reader, &direct->fault) != TXF_OK) || reader->available == 0)
        return ends_early(direct);
    uint32_t count = (uint32_t)TXFI_MIN(reader->available, direct->chunk_left);
    uint32_t skipped = TXFI_MIN(count, direct->header_left);
    direct->crc = crc32_gzip_refl(direct->crc, reader->next, count);
    direct->inflater.next_in = reader->buffer + (reader->next - reader->buffer) + skipped;
    direct->inflater.avail_in = count - skipped;
    direct->header_left -= skipped;
    direct->chunk_left -= count;
    txfi_reader_skip(reader, count);
    return TXF_OK;
}

static void inflate_more(txfi_png_direct *direct, txfi_decoder *decoder)
{
    struct inflate_state *inflater = &direct->inflater;
    if (direct->given == direct->got)
        direct->given = direct->got = 0;
    size_t end = TXFI_MIN(direct->band_size, direct->given + direct->rows_left * direct->row_bytes);
    inflater->next_out = direct->band + direct->got;
    inflater->avail_out = (uint32_t)(end - direct->got);
    uint32_t offered = inflater->avail_in;
    int result = isal_inflate(inflater);
    size_t made = end - inflater->avail_out - direct->got;
    direct->got += made;
    decoder->work += (made + offered - inflater->avail_in) / 4;
    if (direct->got == end)
        return;
    if (result != ISAL_DECOMP_OK || inflater->block_state == ISAL_BLOCK_FINISH)
        damaged(direct, result != ISAL_DECOMP_OK ? "invalid compressed data" : "not enough image data");
    else if (inflater->avail_in == 0)
        feed(direct, &decoder->reader);
}

// The bytes of a pixel. Those past its end belong to the next, and are never shown.
typedef int16_t pixel __attribute__((vector_size(16)));
typedef uint8_t pixel_bytes __attribute__((vector_size(16)));
typedef uint64_t pixel_words __attribute__((vector_size(16)));

static inline pixel load_pixel(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    pixel_bytes narrow = (pixel_bytes)(pixel_words){word};
    return (pixel)__builtin_shufflevector(narrow, (pixel_bytes){0}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                                          23);
}

static inline void store_pixel(uint8_t *bytes, size_t size, pixel value)
{
    pixel_bytes narrow = __builtin_shufflevector((pixel_bytes)value, (pixel_bytes)value, 0, 2, 4, 6, 8, 10, 12, 14, 16,
                                                 18, 20, 22, 24, 26, 28, 30);
    uint64_t word = ((pixel_words)narrow)[0];
    memcpy(bytes, &word, size);
}

static inline pixel pick(pixel mask, pixel set, pixel clear)
{
    return (mask & set) | (~mask & clear);
}

// Paeth's predictor, with little that waits for the pixel on the left. The corner wins only when it lies between the
// other two, and within the middle third; beyond that, the one that is further from it wins.
static inline pixel predict_paeth(pixel left, pixel above, pixel corner)
{
    pixel least, most;
    for (int i = 0; i < 8; i++) {
        least[i] = TXFI_MIN(left[i], above[i]);
        most[i] = TXFI_MAX(left[i], above[i]);
    }
    pixel bound = (3 * corner - above) - left;
    return pick(bound > least, pick(most > bound, corner, least), most);
}

// A pixel takes `step` bytes of the file, and `room` bytes of `row`.
__attribute__((always_inline)) static inline void unfilter_as(int filter, const uint8_t *from, size_t step, size_t room,
                                                              size_t width, uint8_t *row)
{
    pixel left = {0}, corner = {0};
    for (size_t x = 0; x < width; x++, from += step, row += room) {
        pixel above = load_pixel(row, room), guess = {0};
        if (filter == FILTER_SUB || filter == FILTER_UP)
            guess = filter == FILTER_SUB ? left : above;
        else if (filter != FILTER_NONE)
            guess = filter == FILTER_AVERAGE ? (left + above) >> 1 : predict_paeth(left, above, corner);
        left = (pixel)((pixel_bytes)guess + (pixel_bytes)load_pixel(from, room));
        corner = above;
        store_pixel(row, room, left);
    }
}

// Turns the row above into this one. False for a filter that does not exist.
__attribute__((always_inline)) static inline bool unfilter(const uint8_t *from, size_t step, size_t room, size_t width,
                                                           uint8_t *row)
{
    switch (*from++) {
    case FILTER_NONE: unfilter_as(FILTER_NONE, from, step, room, width, row); return true;
    case FILTER_SUB: unfilter_as(FILTER_SUB, from, step, room, width, row); return true;
    case FILTER_UP: unfilter_as(FILTER_UP, from, step, room, width, row); return true;
    case FILTER_AVERAGE: unfilter_as(FILTER_AVERAGE, from, step, room, width, row); return true;
    case FILTER_PAETH: unfilter_as(FILTER_PAETH, from, step, room, width, row); return true;
    default: return false;
    }
}

static void expand_bytes(const txfi_header *header, const txfi_png_form *form, const uint8_t *restrict from,
                         uint8_t *restrict row)
{
    const size_t size = layout_row_bytes(header);
    if (form->pixel_bytes == 1) {
        for (size_t at = 0; at < size; at += 4)
            memcpy(row + at, form->palette[from[at]], 4);
        return;
    }
    const bool grey = header->grey;
    const uint32_t opaque = header->alpha ? 0 : 0xff000000U;
    for (size_t at = 0; at < size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, from + at, sizeof word);
        word = (grey ? (word & 0xff) * 0x0101 | word << 16 : word) | opaque;
        memcpy(row + at, &word, sizeof word);
    }
}

static void expand_words(const txfi_header *header, const uint8_t *restrict from, uint8_t *restrict row)
{
    const size_t size = layout_row_bytes(header);
    const bool grey = header->grey;
    const uint64_t opaque = header->alpha ? 0 : UINT64_C(0xffff) << 48, low = UINT64_C(0x00ff00ff00ff00ff);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, from + at, sizeof word);
        word = (word >> 8 & low) | (word & low) << 8;
        word = (grey ? (word & 0xffff) * 0x00010001 | word << 32 : word) | opaque;
        memcpy(row + at, &word, sizeof word);
    }
}

txf_result txfi_png_direct_read(txfi_png_direct *direct, txfi_decoder *decoder, uint8_t **row)
{
    const txfi_header *header = &decoder->header;
    bool sound = direct->fault.result == TXF_OK;
    if (direct->got - direct->given < direct->row_bytes) {
        if (sound)
            inflate_more(direct, decoder);
        else
            decoder->fault = direct->fault;
        return decoder->fault.result;
    }
    // The last row waits for the CRC that covers it.
    if (direct->rows_left == 1 && direct->in_chunk && sound) {
        feed(direct, &decoder->reader);
        decoder->work += direct->inflater.avail_in / 16;
        return TXF_OK;
    }
    const uint8_t *from = direct->band + direct->given;
    bool deep = header->layout == TXFI_LAYOUT_RGBA16;
    if (!(deep ? unfilter(from, direct->form->pixel_bytes, 8, header->width, direct->above)
               : unfilter(from, direct->form->pixel_bytes, 4, header->width, direct->above))) {
        damaged(direct, "unknown row filter");
        direct->got = direct->given;
        return TXF_OK;
    }
    direct->given += direct->row_bytes;
    if (--direct->rows_left == 0)
        decoder->damage = direct->fault;
    decoder->work += UINT64_C(2) * header->width;
    if (deep)
        expand_words(header, direct->above, direct->row);
    else
        expand_bytes(header, direct->form, direct->above, direct->row);
    *row = direct->row;
    return TXF_OK;
}
