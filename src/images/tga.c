// TGA, through stb_image. It decodes a whole file in one call, so it is given a band of rows at a time, as a file of
// its own with no run lengths.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/bands.h"

#include <stb_image.h>
#include <string.h>

enum { TGA_HEADER = 18, TGA_RUNS = 8, TGA_FROM_RIGHT = 16, TGA_FROM_TOP = 32, BAND_PIXELS = 16384 };

typedef struct tga_state {
    bool runs;
    uint32_t unit_size; // Of a stored pixel.
    size_t stride;
    uint8_t head[TGA_HEADER];

    // The packet in hand: one unit that is repeated, or some as they are.
    uint32_t left;
    bool repeats;
    uint8_t unit[4];

    uint8_t *band;
    size_t lead_size;
    uint32_t band_rows;
    txfi_bands bands;
    bool alpha_unused;
} tga_state;

static txf_result ends_early(txfi_decoder *decoder)
{
    return txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the picture's data ends early");
}

static bool is_tga_depth(uint8_t bits)
{
    return bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

// The format has no signature, so its header must make sense.
static bool tga_recognise(const uint8_t *bytes, size_t size)
{
    if (size < TGA_HEADER || !is_tga_depth(bytes[16]) || bytes[17] >= 64)
        return false;
    int kind = bytes[2] & ~TGA_RUNS;
    return bytes[1] == 1 ? kind == 1 && is_tga_depth(bytes[7]) && bytes[16] <= 16
                         : bytes[1] == 0 && (kind == 2 || kind == 3);
}

static txf_result tga_open(txfi_decoder *decoder)
{
    decoder->format = "tga";
    tga_state *state = decoder->state = txfi_allocate_zeroed(decoder->allocator, 1, sizeof *state);
    if (!state)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    const uint8_t *bytes = memcpy(state->head, decoder->reader.next, TGA_HEADER);
    bool grey = (bytes[2] & ~TGA_RUNS) == 3, from_right = bytes[17] & TGA_FROM_RIGHT;
    txfi_header *header = &decoder->header;
    *header = (txfi_header){
        .width = txfi_little_endian(bytes + 12, 2),
        .height = txfi_little_endian(bytes + 14, 2),
        .grey = grey,
        .alpha = bytes[bytes[1] ? 7 : 16] == (grey ? 16 : 32),
        .orientation = bytes[17] & TGA_FROM_TOP ? 1U + from_right : 4U - from_right,
    };
    if (header->width == 0 || header->height == 0)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "the picture has no size");
    state->runs = bytes[2] & TGA_RUNS;
    state->unit_size = txfi_divide_up(bytes[16], 8);
    state->stride = (size_t)state->unit_size * header->width;
    state->lead_size = TGA_HEADER + (size_t)bytes[1] * txfi_little_endian(bytes + 5, 2) * txfi_divide_up(bytes[7], 8);
    state->bands.rows_at = state->lead_size + bytes[0];
    header->least_bytes = (uint64_t)header->width * header->height / (state->runs ? 64 : 1);
    header->memory = header->least_memory = 512 * TXFI_KIB + UINT64_C(16) * header->width;
    return TXF_OK;
}

static txf_result tga_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    tga_state *state = decoder->state;
    state->band_rows = txfi_clamp(BAND_PIXELS / decoder->header.width, 1, decoder->header.height);
    state->band = txfi_allocate(decoder->allocator, 1, state->lead_size + state->stride * state->band_rows);
    if (!state->band)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    txfi_reader *reader = &decoder->reader;
    txfi_reader_skip(reader, (size_t)TGA_HEADER + state->head[0]);
    if (txfi_reader_take(reader, state->band + TGA_HEADER, state->lead_size - TGA_HEADER, &decoder->fault) != TXF_OK)
        return ends_early(decoder);
    uint8_t *head = memcpy(state->band, state->head, TGA_HEADER);
    head[0] = head[3] = head[4] = 0; // No label, and nothing before the palette.
    head[2] &= (uint8_t)~TGA_RUNS;
    head[17] |= TGA_FROM_TOP;
    state->bands.alpha_unproven = decoder->header.alpha;
    return TXF_OK;
}

static bool take(txfi_decoder *decoder, uint8_t *bytes, size_t size)
{
    return txfi_reader_take(&decoder->reader, bytes, size, &decoder->fault) == TXF_OK;
}

static bool begin_packet(txfi_decoder *decoder, tga_state *state)
{
    uint8_t code = 0;
    if (!take(decoder, &code, 1))
        return false;
    state->repeats = code >= 128;
    state->left = (code & 127U) + 1;
    return !state->repeats || take(decoder, state->unit, state->unit_size);
}

// False if the file ends.
static bool expand(txfi_decoder *decoder, tga_state *state, uint8_t *out, size_t size)
{
    if (!state->runs)
        return take(decoder, out, size);
    for (const uint8_t *end = out + size; out < end;) {
        if (state->left == 0 && !begin_packet(decoder, state))
            return false;
        uint32_t units = (uint32_t)TXFI_MIN((size_t)state->left, (size_t)(end - out) / state->unit_size);
        size_t bytes = (size_t)units * state->unit_size;
        if (!state->repeats && !take(decoder, out, bytes))
            return false;
        for (size_t i = 0; i < units && state->repeats; i++)
            memcpy(out + i * state->unit_size, state->unit, state->unit_size);
        state->left -= units;
        out += bytes;
    }
    return true;
}

static txf_result decode_band(txfi_decoder *decoder)
{
    tga_state *state = decoder->state;
    const txfi_header *header = &decoder->header;
    uint32_t count = TXFI_MIN(state->band_rows, header->height - state->bands.rows_read);
    size_t size = count * state->stride;
    if (!expand(decoder, state, state->band + state->lead_size, size))
        return ends_early(decoder);
    state->band[14] = (uint8_t)count;
    state->band[15] = (uint8_t)(count >> 8);

    int width = 0, height = 0, channels = 0;
    stbi_image_free(state->bands.pixels);
    state->bands.pixels =
        stbi_load_from_memory(state->band, (int)(state->lead_size + size), &width, &height, &channels, 4);
    if (!state->bands.pixels || (uint32_t)width != header->width || (uint32_t)height != count)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "damaged or unsupported data (%s)",
                              state->bands.pixels ? decoder->format : stbi_failure_reason());
    txfi_bands_arrived(decoder, &state->bands, count);
    size_t texels = (size_t)count * header->width;
    for (size_t i = 0; state->alpha_unused && i < texels; i++)
        state->bands.pixels[4 * i + 3] = 255;
    return TXF_OK;
}

static void restart(txfi_decoder *decoder, bool has_alpha)
{
    tga_state *state = decoder->state;
    state->alpha_unused = !has_alpha;
    state->left = 0;
}

static txf_result tga_read(txfi_decoder *decoder, uint8_t **row)
{
    static const txfi_band_format format = {decode_band, restart};
    tga_state *state = decoder->state;
    return txfi_bands_read(decoder, &state->bands, &format, row);
}

static void tga_close(txfi_decoder *decoder)
{
    tga_state *state = decoder->state;
    if (!state)
        return;
    stbi_image_free(state->bands.pixels);
    txfi_release(decoder->allocator, state->band);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_tga_codec = {tga_recognise, tga_open, tga_start, tga_read, tga_close};
