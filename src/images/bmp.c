// BMP, through stb_image. It is given one band of rows at a time, as a small file with the one kind of header that it
// reads without fault. Rows come in the file's order, which is usually from the bottom: the orientation says so.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/bands.h"

#include <stb_image.h>
#include <string.h>

enum {
    FILE_HEADER = 14,
    CORE_HEADER = 12,
    INFO_HEADER = 40,
    V4_HEADER = 108,
    V5_HEADER = 124,
    MASKS_AT = FILE_HEADER + INFO_HEADER,
    PALETTE_AT = FILE_HEADER + V4_HEADER,
    PALETTE_BYTES = 256 * 4,
    BAND_PIXELS = 1 << 15,
    MAX_PROFILE_BYTES = 16 << 20,
};

enum { PLAIN, RUNS_OF_8, RUNS_OF_4, MASKED, ALPHA_MASKED = 6 };

typedef struct bmp_state {
    uint8_t lead[PALETTE_AT + PALETTE_BYTES]; // Of each band's file.
    size_t lead_size, stride;
    uint32_t coding, band_rows;
    uint32_t skipped_rows, next_x; // Where runs go on.
    uint8_t *profile, *band;
    txfi_bands bands;
} bmp_state;

static bool bmp_recognise(const uint8_t *bytes, size_t size)
{
    if (size < FILE_HEADER + CORE_HEADER || memcmp(bytes, "BM", 2) != 0)
        return false;
    uint32_t header_size = txfi_little_endian(bytes + FILE_HEADER, 4);
    return (header_size == CORE_HEADER || (header_size >= INFO_HEADER && header_size <= V5_HEADER)) &&
           size >= FILE_HEADER + header_size;
}

static void put_number(uint8_t *bytes, uint32_t value)
{
    for (size_t i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static txf_result ends_early(txfi_decoder *decoder)
{
    return txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the BMP data ends early");
}

static txf_result read_profile(txfi_decoder *decoder, bmp_state *state, const uint8_t *info)
{
    size_t size = txfi_little_endian(info + 116, 4), got = 0;
    if (memcmp(info + 56, "DEBM", 4) != 0 || size == 0 || size > MAX_PROFILE_BYTES)
        return TXF_OK;
    state->profile = txfi_allocate(decoder->allocator, 1, size);
    if (!state->profile)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    const txfi_input *input = &decoder->reader.input;
    uint64_t at = (uint64_t)FILE_HEADER + txfi_little_endian(info + 112, 4);
    if (input->read(input->user, at, state->profile, size, &got, &decoder->fault) == TXF_OK && got == size)
        decoder->header.colour = (txfi_colour_tags){.profile = state->profile, .profile_size = size};
    return decoder->fault.result;
}

// Fills in all of `lead` but the number of rows.
static void write_lead(txfi_decoder *decoder, bmp_state *state, uint32_t header_size, uint32_t bits)
{
    const uint8_t *file = decoder->reader.next;
    size_t available = TXFI_MIN(decoder->reader.available, txfi_little_endian(file + 10, 4));
    uint8_t *lead = state->lead;
    state->lead_size = PALETTE_AT + (bits <= 8 ? PALETTE_BYTES : 0);
    lead[0] = 'B';
    lead[1] = 'M';
    put_number(lead + 10, (uint32_t)state->lead_size);
    put_number(lead + 14, V4_HEADER);
    put_number(lead + 18, decoder->header.width);
    put_number(lead + 26, 1 | bits << 16);
    if (bits == 16 || bits == 32) {
        put_number(lead + 30, MASKED);
        for (uint32_t i = 0; i < 3; i++)
            put_number(lead + MASKS_AT + 4 * i, bits == 16 ? 0x7c00U >> 5 * i : 0xff0000U >> 8 * i);
        size_t mask_bytes = header_size >= INFO_HEADER + 16 || state->coding == ALPHA_MASKED ? 16 : 12;
        if (state->coding != PLAIN && available >= MASKS_AT + mask_bytes)
            memcpy(lead + MASKS_AT, file + MASKS_AT, mask_bytes);
        decoder->header.alpha = txfi_little_endian(lead + MASKS_AT + 12, 4) != 0;
    }
    size_t entry = header_size == CORE_HEADER ? 3 : 4, at = FILE_HEADER + header_size;
    for (size_t i = 0; bits <= 8 && i < 256 && at + entry <= available; i++, at += entry)
        memcpy(lead + PALETTE_AT + 4 * i, file + at, 3);
}

static txf_result bmp_open(txfi_decoder *decoder)
{
    decoder->format = "bmp";
    bmp_state *state = decoder->state = txfi_allocate_zeroed(decoder->allocator, 1, sizeof *state);
    if (!state)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    const uint8_t *info = decoder->reader.next + FILE_HEADER;
    uint32_t header_size = txfi_little_endian(info, 4);
    size_t side_bytes = header_size == CORE_HEADER ? 2 : 4;
    uint32_t width = txfi_little_endian(info + 4, side_bytes),
             height = txfi_little_endian(info + 4 + side_bytes, side_bytes);
    uint32_t bits = txfi_little_endian(info + 6 + 2 * side_bytes, 2);
    uint32_t coding = state->coding = header_size == CORE_HEADER ? PLAIN : txfi_little_endian(info + 16, 4);
    bool runs = (coding == RUNS_OF_8 && bits == 8) || (coding == RUNS_OF_4 && bits == 4);
    bool masked = (coding == MASKED || coding == ALPHA_MASKED) && (bits == 16 || bits == 32);
    bool plain = coding == PLAIN && (bits == 1 || bits == 4 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
    if (!runs && !masked && !plain)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED,
                              "BMP of %u bits with compression %u is not supported", bits, coding);
    if (width == 0 || height == 0)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "the picture has no size");

    bool from_top = height > INT32_MAX;
    bits = runs ? 8 : bits;
    state->stride = (size_t)(((uint64_t)width * bits + 31) / 32 * 4);
    state->band_rows = TXFI_MAX(BAND_PIXELS / width, 1U);
    txfi_header *header = &decoder->header;
    *header = (txfi_header){.width = width, .height = from_top ? 0 - height : height, .orientation = from_top ? 1 : 4};
    header->least_bytes = (uint64_t)state->stride * header->height / (runs ? 1024 : 2);
    header->memory = header->least_memory = UINT64_C(8) * width * state->band_rows;
    write_lead(decoder, state, header_size, bits);
    return header_size == V5_HEADER ? read_profile(decoder, state, info) : TXF_OK;
}

static txf_result bmp_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    bmp_state *state = decoder->state;
    state->band = txfi_allocate(decoder->allocator, 1, state->lead_size + state->band_rows * state->stride);
    if (!state->band)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    memcpy(state->band, state->lead, state->lead_size);
    state->bands.rows_at = txfi_little_endian(decoder->reader.next + 10, 4);
    state->bands.alpha_unproven = decoder->header.alpha;
    txfi_reader_skip(&decoder->reader, state->bands.rows_at);
    return TXF_OK;
}

// Adds `count` pixels to a row: from all of `bytes` in turn, or else from the first, over and over.
static void put_pixels(const txfi_decoder *decoder, bmp_state *state, const uint8_t *bytes, bool literal,
                       uint32_t count, uint8_t *row)
{
    bool halves = state->coding == RUNS_OF_4;
    for (uint32_t i = 0; i < count && state->next_x < decoder->header.width; i++) {
        uint8_t byte = bytes[literal ? i >> halves : 0];
        row[state->next_x++] = !halves ? byte : i % 2 ? byte & 15 : byte >> 4;
    }
}

// Expands a row of run lengths, which stb_image cannot, to a byte for each pixel. False if the file ends.
static bool expand_row(txfi_decoder *decoder, bmp_state *state, uint8_t *row)
{
    enum { END_OF_ROW, END_OF_PICTURE, JUMP };
    memset(row, 0, state->stride);
    if (state->skipped_rows > 0) {
        state->skipped_rows--;
        return true;
    }
    uint8_t code[2], bytes[256];
    while (txfi_reader_take(&decoder->reader, code, 2, &decoder->fault) == TXF_OK) {
        if (code[0] > 0) {
            put_pixels(decoder, state, code + 1, false, code[0], row);
            continue;
        }
        if (code[1] < JUMP) {
            state->next_x = 0;
            state->skipped_rows = code[1] == END_OF_PICTURE ? UINT32_MAX : 0;
            return true;
        }
        uint32_t size = code[1] == JUMP ? 2 : txfi_divide_up(code[1], state->coding == RUNS_OF_4 ? 2 : 1);
        if (txfi_reader_take(&decoder->reader, bytes, txfi_round_up(size, 2), &decoder->fault) != TXF_OK)
            break;
        if (code[1] > JUMP) {
            put_pixels(decoder, state, bytes, true, code[1], row);
            continue;
        }
        state->next_x = TXFI_MIN(state->next_x + bytes[0], decoder->header.width);
        if (bytes[1] > 0) {
            state->skipped_rows = bytes[1] - 1U;
            return true;
        }
    }
    return false;
}

static txf_result decode_band(txfi_decoder *decoder)
{
    bmp_state *state = decoder->state;
    bool runs = state->coding == RUNS_OF_8 || state->coding == RUNS_OF_4;
    uint32_t count = 0, wanted = TXFI_MIN(state->band_rows, decoder->header.height - state->bands.rows_read);
    for (uint8_t *row = state->band + state->lead_size; count < wanted; count++, row += state->stride)
        if (runs ? !expand_row(decoder, state, row)
                 : txfi_reader_take(&decoder->reader, row, state->stride, &decoder->fault) != TXF_OK)
            break;
    if (count == 0 || decoder->fault.result != TXF_OK)
        return ends_early(decoder);

    put_number(state->band + 22, 0 - count); // A negative height keeps the rows in order.
    int width = 0, height = 0, channels = 0;
    stbi_image_free(state->bands.pixels);
    state->bands.pixels = stbi_load_from_memory(state->band, (int)(state->lead_size + count * state->stride), &width,
                                                &height, &channels, 4);
    if (!state->bands.pixels)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED, "this BMP file is not supported (%s)",
                              stbi_failure_reason());
    txfi_bands_arrived(decoder, &state->bands, count);
    return TXF_OK;
}

static void restart(txfi_decoder *decoder, bool has_alpha)
{
    bmp_state *state = decoder->state;
    if (!has_alpha)
        put_number(state->band + MASKS_AT + 12, 0);
}

static txf_result bmp_read(txfi_decoder *decoder, uint8_t **row)
{
    static const txfi_band_format format = {decode_band, restart};
    bmp_state *state = decoder->state;
    return txfi_bands_read(decoder, &state->bands, &format, row);
}

static void bmp_close(txfi_decoder *decoder)
{
    bmp_state *state = decoder->state;
    if (!state)
        return;
    stbi_image_free(state->bands.pixels);
    txfi_release(decoder->allocator, state->band);
    txfi_release(decoder->allocator, state->profile);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_bmp_codec = {bmp_recognise, bmp_open, bmp_start, bmp_read, bmp_close};
