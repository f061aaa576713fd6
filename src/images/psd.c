// The merged picture of a Photoshop file, PSD or PSB. Its channels lie one after another, so a row is gathered from
// a place in each. stb_image reads only RGB, and takes a saved selection for transparency.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/decoder.h"

#include <string.h>

enum { HEADER_BYTES = 26, MAX_CHANNELS = 56, MAX_PROFILE_BYTES = 16 << 20, COUNTS_AT_ONCE = 1024 };
enum { BITMAP, GREY, INDEXED, RGB, CMYK, DUOTONE = 8, LAB };

typedef struct psd_state {
    uint32_t mode, depth, colours;
    uint32_t planes;      // Those that are read: the colours, and then transparency.
    uint32_t count_bytes; // Of a row's length in the table of them. 0 if rows are not packed.
    size_t row_bytes;     // Of one plane.
    uint64_t table_at;
    uint64_t next[4];    // Where each plane goes on.
    uint32_t counted, y; // Rows of the table that have been added up; rows given.
    bool alpha_unproven;
    uint64_t alpha_read; // Bytes, while it is unproven.
    uint8_t palette[3][256];
    uint8_t *profile, *row, *plane, *packed;
} psd_state;

static bool psd_recognise(const uint8_t *bytes, size_t size)
{
    return size >= HEADER_BYTES && memcmp(bytes, "8BPS", 4) == 0;
}

static txf_result ends_early(txfi_decoder *decoder)
{
    return txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the PSD data ends early");
}

static bool read_at(txfi_decoder *decoder, uint64_t at, void *bytes, size_t size)
{
    const txfi_input *input = &decoder->reader.input;
    size_t got = 0;
    if (at > input->size || input->read(input->user, at, bytes, size, &got, &decoder->fault) != TXF_OK || got < size)
        ends_early(decoder);
    return decoder->fault.result == TXF_OK;
}

// Of up to eight bytes, and no larger than the file. Moves `*at` past it.
static uint64_t take_number(txfi_decoder *decoder, uint64_t *at, size_t size)
{
    uint8_t bytes[8] = {0};
    read_at(decoder, *at, bytes + sizeof bytes - size, size);
    *at += size;
    uint64_t number = (uint64_t)txfi_big_endian(bytes, 4) << 32 | txfi_big_endian(bytes + 4, 4);
    return size < sizeof bytes ? number : TXFI_MIN(number, decoder->reader.input.size);
}

static void read_profile(txfi_decoder *decoder, psd_state *state, uint64_t at, size_t size)
{
    state->profile = txfi_allocate(decoder->allocator, 1, size);
    if (!state->profile)
        txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    else if (read_at(decoder, at, state->profile, size))
        decoder->header.colour = (txfi_colour_tags){.profile = state->profile, .profile_size = size};
}

// Each resource is a signature, a number, a name and data, padded to even sizes.
static void read_resources(txfi_decoder *decoder, psd_state *state, uint64_t at, uint64_t end)
{
    enum { PROFILE = 1039, CHANNEL_IDS = 1053, MOST_RESOURCES = 4096 };
    for (uint32_t i = 0; i < MOST_RESOURCES && at + 12 <= end && decoder->fault.result == TXF_OK; i++) {
        uint64_t number = take_number(decoder, &(uint64_t){at + 4}, 2);
        at += 7 + (take_number(decoder, &(uint64_t){at + 6}, 1) | 1);
        uint64_t size = take_number(decoder, &at, 4);
        if (size > end - TXFI_MIN(at, end))
            return;
        if (number == PROFILE && size > 0 && size <= MAX_PROFILE_BYTES && !state->profile && state->mode != LAB)
            read_profile(decoder, state, at, (size_t)size);
        // Transparency has the number 0. Any other channel is a saved selection or a spot colour.
        if (number == CHANNEL_IDS && size >= 4 && take_number(decoder, &(uint64_t){at}, 4) != 0)
            decoder->header.alpha = false;
        at += size + size % 2;
    }
}

// Walks the sections between the header and the merged picture.
static txf_result read_sections(txfi_decoder *decoder, psd_state *state, bool large, uint32_t channels)
{
    uint64_t at = HEADER_BYTES, size = take_number(decoder, &at, 4);
    if (state->mode == INDEXED)
        read_at(decoder, at, state->palette, sizeof state->palette);
    at += size;
    size = take_number(decoder, &at, 4);
    read_resources(decoder, state, at, at + size);
    at += size;

    size_t length_bytes = large ? 8 : 4;
    size = take_number(decoder, &at, length_bytes);
    // The count of layers is negative if the merged picture has transparency.
    uint64_t layers = at;
    if (size >= length_bytes + 2 && take_number(decoder, &layers, length_bytes) >= 2) {
        uint64_t count = take_number(decoder, &layers, 2);
        decoder->header.alpha &= count == 0 || count > INT16_MAX;
    }
    at += size;

    uint64_t coding = take_number(decoder, &at, 2);
    if (coding > 1)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED, "a deflated merged picture is not supported");
    state->planes = state->colours + decoder->header.alpha;
    state->count_bytes = coding == 0 ? 0 : (uint32_t)length_bytes / 2;
    state->table_at = at;
    at += (uint64_t)state->count_bytes * channels * decoder->header.height;
    for (uint32_t i = 0; i < state->planes; i++)
        state->next[i] = at + (coding == 0 ? (uint64_t)i * state->row_bytes * decoder->header.height : 0);
    return decoder->fault.result;
}

static bool is_supported(uint32_t mode, uint32_t depth)
{
    switch (mode) {
    case BITMAP: return depth == 1;
    case INDEXED: return depth == 8;
    case GREY:
    case RGB: return depth == 8 || depth == 16 || depth == 32;
    case CMYK:
    case DUOTONE:
    case LAB: return depth == 8 || depth == 16;
    default: return false;
    }
}

static txf_result psd_open(txfi_decoder *decoder)
{
    decoder->format = "psd";
    psd_state *state = decoder->state = txfi_allocate_zeroed(decoder->allocator, 1, sizeof *state);
    if (!state)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    const uint8_t *bytes = decoder->reader.next;
    uint32_t version = txfi_big_endian(bytes + 4, 2), channels = txfi_big_endian(bytes + 12, 2);
    uint32_t depth = state->depth = txfi_big_endian(bytes + 22, 2), mode = state->mode = txfi_big_endian(bytes + 24, 2);
    if ((version != 1 && version != 2) || !is_supported(mode, depth))
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED,
                              "PSD of version %u, mode %u and %u bits is not supported", version, mode, depth);
    state->colours = mode == CMYK ? 4 : mode == RGB || mode == LAB ? 3 : 1;
    txfi_header *header = &decoder->header;
    *header = (txfi_header){
        .width = txfi_big_endian(bytes + 18, 4),
        .height = txfi_big_endian(bytes + 14, 4),
        .layout = mode == CMYK  ? TXFI_LAYOUT_CMYK8
                  : depth == 32 ? TXFI_LAYOUT_LIGHT
                  : depth == 16 ? TXFI_LAYOUT_RGBA16
                                : TXFI_LAYOUT_RGBA8,
        .grey = state->colours == 1 && mode != INDEXED,
        .alpha = channels > state->colours && (mode == GREY || mode == RGB) && depth < 32,
        .colour.lab = mode == LAB,
    };
    if (header->width == 0 || header->height == 0 || channels < state->colours || channels > MAX_CHANNELS)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "the PSD header is damaged");
    state->row_bytes = (size_t)(((uint64_t)header->width * depth + 7) / 8);
    header->least_bytes = (uint64_t)state->row_bytes / 64 * header->height;
    header->memory = header->least_memory = UINT64_C(32) * header->width;
    return read_sections(decoder, state, version == 2, channels);
}

// No sensible packing of a row is longer.
static size_t most_packed(const psd_state *state)
{
    return 2 * state->row_bytes + 2;
}

static txf_result psd_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    psd_state *state = decoder->state;
    size_t size = (size_t)decoder->header.width * txfi_layout_bytes(decoder->header.layout);
    state->row = txfi_allocate(decoder->allocator, 1, size + state->row_bytes + most_packed(state));
    if (!state->row)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    state->alpha_unproven = decoder->header.alpha;
    state->plane = state->row + size;
    state->packed = state->plane + state->row_bytes;
    return TXF_OK;
}

// A packed plane starts after all the rows of those before it.
static txf_result count_rows(txfi_decoder *decoder, psd_state *state, uint32_t total)
{
    uint8_t counts[4 * COUNTS_AT_ONCE];
    size_t count = TXFI_MIN(total - state->counted, (uint32_t)COUNTS_AT_ONCE), size = state->count_bytes;
    if (!read_at(decoder, state->table_at + state->counted * size, counts, count * size))
        return decoder->fault.result;
    for (size_t i = 0; i < count; i++, state->counted++)
        for (uint32_t plane = state->counted / decoder->header.height + 1; plane < state->planes; plane++)
            state->next[plane] += txfi_big_endian(counts + i * size, size);
    decoder->work += 4 * count;
    return TXF_OK;
}

// PackBits. False if the bytes do not fill the row.
static bool unpack(const uint8_t *from, size_t size, uint8_t *to, size_t wanted)
{
    for (const uint8_t *end = from + size; wanted > 0 && end - from >= 2;) {
        size_t code = *from++, count = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
        count = TXFI_MIN(count, wanted);
        if (code < 128 && count > (size_t)(end - from))
            return false;
        if (code < 128)
            memcpy(to, from, count);
        else
            memset(to, *from, count);
        from += code < 128 ? count : code > 128;
        to += count;
        wanted -= count;
    }
    return wanted == 0;
}

static bool read_plane(txfi_decoder *decoder, psd_state *state, uint32_t plane)
{
    uint64_t at = state->next[plane];
    if (state->count_bytes == 0) {
        state->next[plane] += state->row_bytes;
        return read_at(decoder, at, state->plane, state->row_bytes);
    }
    uint64_t entry = state->table_at + ((uint64_t)plane * decoder->header.height + state->y) * state->count_bytes;
    uint64_t stored = take_number(decoder, &entry, state->count_bytes);
    size_t size = (size_t)TXFI_MIN(stored, most_packed(state));
    state->next[plane] += stored;
    if (read_at(decoder, at, state->packed, size) && !unpack(state->packed, size, state->plane, state->row_bytes))
        txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "a row of the PSD data is damaged");
    return decoder->fault.result == TXF_OK;
}

static void put_channel(const txfi_header *header, const psd_state *state, size_t channel)
{
    const uint8_t *from = state->plane;
    size_t step = state->depth / 8;
    if (header->layout == TXFI_LAYOUT_LIGHT) {
        for (size_t x = 0; x < header->width; x++)
            memcpy(state->row + 16 * x + 4 * channel, &(uint32_t){txfi_big_endian(from + 4 * x, 4)}, 4);
    } else if (header->layout == TXFI_LAYOUT_RGBA16) {
        for (size_t x = 0; x < header->width; x++)
            memcpy(state->row + 8 * x + 2 * channel, &(uint16_t){(uint16_t)txfi_big_endian(from + 2 * x, 2)}, 2);
    } else if (state->mode == BITMAP) {
        for (size_t x = 0; x < header->width; x++)
            state->row[4 * x + channel] = (from[x / 8] << x % 8) & 128 ? 0 : 255;
    } else {
        for (size_t x = 0; x < header->width; x++)
            state->row[4 * x + channel] = state->mode == INDEXED ? state->palette[channel][from[x]] : from[step * x];
    }
}

static uint32_t without_white(uint32_t sample, uint32_t alpha, uint32_t most)
{
    return alpha == 0 || sample + alpha <= most ? 0 : ((sample + alpha - most) * most + alpha / 2) / alpha;
}

// Where the merged picture is partly clear, it has been blended with white.
static void finish_alpha(const txfi_header *header, bool alpha, uint8_t *row)
{
    for (size_t x = 0; x < header->width; x++) {
        if (header->layout == TXFI_LAYOUT_LIGHT) {
            memcpy(row + 16 * x + 12, &(float){1}, sizeof(float));
        } else if (header->layout == TXFI_LAYOUT_RGBA16) {
            uint16_t texel[4];
            memcpy(texel, row + 8 * x, sizeof texel);
            texel[3] = alpha ? texel[3] : UINT16_MAX;
            for (size_t c = 0; c < 3 && texel[3] < UINT16_MAX; c++)
                texel[c] = (uint16_t)without_white(texel[c], texel[3], UINT16_MAX);
            memcpy(row + 8 * x, texel, sizeof texel);
        } else {
            uint8_t *texel = row + 4 * x;
            texel[3] = alpha ? texel[3] : UINT8_MAX;
            for (size_t c = 0; c < 3 && texel[3] < UINT8_MAX; c++)
                texel[c] = (uint8_t)without_white(texel[c], texel[3], UINT8_MAX);
        }
    }
}

// Some writers leave a channel that they do not use at zero. So its rows are read until one is not, and then again.
static txf_result prove_alpha(txfi_decoder *decoder, psd_state *state)
{
    uint64_t *next = &state->next[state->colours], before = *next;
    if (!read_plane(decoder, state, state->colours))
        return decoder->fault.result;
    state->alpha_read += *next - before;
    decoder->work += decoder->header.width;
    uint8_t any = 0;
    for (size_t i = 0; i < state->row_bytes; i++)
        any |= state->plane[i];
    if (any == 0 && ++state->y < decoder->header.height)
        return TXF_OK;
    state->alpha_unproven = false;
    state->planes -= any == 0;
    *next -= state->alpha_read;
    state->y = 0;
    return TXF_OK;
}

static txf_result psd_read(txfi_decoder *decoder, uint8_t **row)
{
    psd_state *state = decoder->state;
    const txfi_header *header = &decoder->header;
    *row = NULL;
    uint32_t to_count = state->count_bytes > 0 ? (state->planes - 1) * header->height : 0;
    if (state->counted < to_count)
        return count_rows(decoder, state, to_count);
    if (state->alpha_unproven)
        return prove_alpha(decoder, state);
    for (uint32_t plane = 0; plane < state->planes; plane++) {
        if (!read_plane(decoder, state, plane))
            return decoder->fault.result;
        size_t first = plane == state->colours ? 3 : plane, last = state->colours == 1 && plane == 0 ? 2 : first;
        for (size_t channel = first; channel <= last; channel++)
            put_channel(header, state, channel);
    }
    if (state->mode != CMYK)
        finish_alpha(header, state->planes > state->colours, state->row);
    state->y++;
    decoder->work += UINT64_C(2) * header->width + UINT64_C(500) * state->planes;
    *row = state->row;
    return TXF_OK;
}

static void psd_close(txfi_decoder *decoder)
{
    psd_state *state = decoder->state;
    if (!state)
        return;
    txfi_release(decoder->allocator, state->row);
    txfi_release(decoder->allocator, state->profile);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_psd_codec = {psd_recognise, psd_open, psd_start, psd_read, psd_close};
