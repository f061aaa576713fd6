// TGA and PSD, through stb_image. It decodes a whole file in one call, so it is given a band of rows at a time, as a
// file of its own with no run lengths.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/decoder.h"

#include <stb_image.h>
#include <string.h>

enum { TGA_HEADER = 18, TGA_RUNS = 8, TGA_FROM_RIGHT = 16, TGA_FROM_TOP = 32 };
enum { PSD_HEADER = 26, PSD_LEAD = PSD_HEADER + 14, PSD_GREY = 1, PSD_RGB = 3, MAX_PROFILE_BYTES = 16 << 20 };
enum { BAND_PIXELS = 16384, MAX_PLANES = 4 };

// Stored rows, which in both formats may be packets of units: one that is repeated, or some as they are.
typedef struct plane {
    txfi_reader reader;
    uint64_t start;
    uint32_t left; // Of the packet in hand.
    bool repeats;
    uint8_t unit[4];
} plane;

typedef struct stb_state {
    bool psd, grey_psd, runs;
    uint32_t unit_size, plane_count;
    size_t stride; // Of a row of one plane.
    uint8_t head[PSD_LEAD];
    uint8_t *profile;

    uint8_t *band;
    size_t lead_size;
    uint32_t band_rows, rows_read;
    uint8_t *pixels; // stb_image's.
    uint32_t pixel_rows, rows_given;
    bool alpha_unproven, alpha_unused;
    plane planes[];
} stb_state;

static txf_result ends_early(txfi_decoder *decoder)
{
    return txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the picture's data ends early");
}

// `pixels_a_byte` is the most that the format can pack.
static txf_result finish_header(txfi_decoder *decoder, uint32_t pixels_a_byte)
{
    txfi_header *header = &decoder->header;
    if (header->width == 0 || header->height == 0)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "the picture has no size");
    header->least_bytes = (uint64_t)header->width * header->height / pixels_a_byte;
    header->memory = header->least_memory = 512 * TXFI_KIB + UINT64_C(16) * header->width;
    return TXF_OK;
}

static stb_state *make_state(txfi_decoder *decoder, const char *format, uint32_t plane_count)
{
    decoder->format = format;
    stb_state *state = decoder->state =
        txfi_allocate(decoder->allocator, 1, sizeof *state + plane_count * sizeof(plane));
    if (state)
        *state = (stb_state){.plane_count = plane_count};
    else
        txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    return state;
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
    stb_state *state = make_state(decoder, "tga", 1);
    if (!state)
        return decoder->fault.result;
    const uint8_t *bytes = memcpy(state->head, decoder->reader.next, TGA_HEADER);
    bool grey = (bytes[2] & ~TGA_RUNS) == 3, from_right = bytes[17] & TGA_FROM_RIGHT;
    decoder->header = (txfi_header){
        .width = txfi_little_endian(bytes + 12, 2),
        .height = txfi_little_endian(bytes + 14, 2),
        .grey = grey,
        .alpha = bytes[bytes[1] ? 7 : 16] == (grey ? 16 : 32),
        .orientation = bytes[17] & TGA_FROM_TOP ? 1U + from_right : 4U - from_right,
    };
    state->runs = bytes[2] & TGA_RUNS;
    state->unit_size = txfi_divide_up(bytes[16], 8);
    state->stride = (size_t)state->unit_size * decoder->header.width;
    state->lead_size = TGA_HEADER + (size_t)bytes[1] * txfi_little_endian(bytes + 5, 2) * txfi_divide_up(bytes[7], 8);
    return finish_header(decoder, state->runs ? 64 : 1);
}

static bool psd_recognise(const uint8_t *bytes, size_t size)
{
    return size >= PSD_HEADER && memcmp(bytes, "8BPS", 4) == 0;
}

static uint32_t take_number(txfi_decoder *decoder, size_t size)
{
    uint8_t bytes[4] = {0};
    return txfi_reader_take(&decoder->reader, bytes, size, &decoder->fault) == TXF_OK ? txfi_big_endian(bytes, size)
                                                                                      : 0;
}

// Looks through the image resources, each of which is a signature, a number, a name and data, padded to even sizes.
static txf_result read_psd_profile(txfi_decoder *decoder, stb_state *state)
{
    enum { PROFILE = 1039, MOST_RESOURCES = 4096 };
    txfi_reader *reader = &decoder->reader;
    txfi_reader_skip(reader, PSD_HEADER);
    txfi_reader_skip(reader, take_number(decoder, 4));
    uint32_t count = take_number(decoder, 4) > 0 ? MOST_RESOURCES : 0;
    while (count-- > 0 && take_number(decoder, 4) == txfi_big_endian((const uint8_t *)"8BIM", 4)) {
        uint32_t number = take_number(decoder, 2);
        txfi_reader_skip(reader, take_number(decoder, 1) | 1);
        size_t size = take_number(decoder, 4);
        if (number == PROFILE && size > 0 && size <= MAX_PROFILE_BYTES) {
            state->profile = txfi_allocate(decoder->allocator, 1, size);
            if (!state->profile)
                return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
            if (txfi_reader_take(reader, state->profile, size, &decoder->fault) == TXF_OK)
                decoder->header.colour = (txfi_colour_tags){.profile = state->profile, .profile_size = size};
            break;
        }
        txfi_reader_skip(reader, size + size % 2);
    }
    return decoder->fault.result;
}

static txf_result psd_open(txfi_decoder *decoder)
{
    const uint8_t *bytes = decoder->reader.next;
    uint32_t depth = txfi_big_endian(bytes + 22, 2), mode = txfi_big_endian(bytes + 24, 2);
    uint32_t channels = txfi_big_endian(bytes + 12, 2);
    stb_state *state = make_state(decoder, "psd", TXFI_MIN(channels, (uint32_t)MAX_PLANES));
    if (!state)
        return decoder->fault.result;
    memcpy(state->head, bytes, PSD_HEADER);
    state->psd = true;
    state->grey_psd = mode == PSD_GREY && channels <= 2;
    if (txfi_big_endian(bytes + 4, 2) != 1 || (depth != 8 && depth != 16) || channels == 0 ||
        (mode != PSD_RGB && !state->grey_psd))
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED,
                              "only RGB and grey PSD of 8 or 16 bits is supported");
    decoder->header = (txfi_header){
        .width = txfi_big_endian(bytes + 18, 4),
        .height = txfi_big_endian(bytes + 14, 4),
        .grey = state->grey_psd,
        .alpha = channels > (state->grey_psd ? 1U : 3U),
    };
    state->unit_size = 1;
    state->stride = (size_t)decoder->header.width * (depth / 8);
    state->lead_size = PSD_LEAD;
    return finish_header(decoder, 64) == TXF_OK ? read_psd_profile(decoder, state) : decoder->fault.result;
}

static uint64_t position_of(const txfi_reader *reader)
{
    return reader->offset - reader->available;
}

static txf_result find_tga_rows(txfi_decoder *decoder, stb_state *state)
{
    txfi_reader *reader = &decoder->reader;
    txfi_reader_skip(reader, (size_t)TGA_HEADER + state->head[0]);
    if (txfi_reader_take(reader, state->band + TGA_HEADER, state->lead_size - TGA_HEADER, &decoder->fault) != TXF_OK)
        return ends_early(decoder);
    state->planes[0].start = position_of(reader);
    uint8_t *head = memcpy(state->band, state->head, TGA_HEADER);
    head[0] = head[3] = head[4] = 0; // No label, and nothing before the palette.
    head[2] &= (uint8_t)~TGA_RUNS;
    head[17] |= TGA_FROM_TOP;
    return TXF_OK;
}

// Three sections come before the merged picture. With run lengths, the size of each row of each channel is listed.
static txf_result find_psd_rows(txfi_decoder *decoder, stb_state *state)
{
    txfi_reader *reader = &decoder->reader;
    txfi_reader_skip(reader, PSD_HEADER);
    for (int section = 0; section < 3; section++)
        txfi_reader_skip(reader, take_number(decoder, 4));
    uint32_t coding = take_number(decoder, 2), height = decoder->header.height;
    if (coding > 1)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED, "PSD with zip compression is not supported");
    state->runs = coding == 1;
    uint64_t at = position_of(reader) + (uint64_t)2 * coding * height * txfi_big_endian(state->head + 12, 2);
    for (uint32_t i = 0; i < state->plane_count; i++) {
        state->planes[i].start = at;
        if (at >= reader->input.size)
            return ends_early(decoder);
        for (uint32_t row = 0; row < height; row++)
            at += state->runs ? take_number(decoder, 2) : state->stride;
    }
    // stb_image reads only RGB, so it is given grey as red, and alpha as green.
    uint8_t *head = memcpy(state->band, state->head, PSD_LEAD);
    head[12] = 0;
    head[13] = (uint8_t)state->plane_count;
    head[PSD_HEADER - 1] = PSD_RGB;
    return decoder->fault.result;
}

static void rewind_planes(txfi_decoder *decoder, stb_state *state)
{
    state->rows_read = state->pixel_rows = state->rows_given = 0;
    for (plane *each = state->planes; each < state->planes + state->plane_count; each++) {
        txfi_reader_start(&each->reader, decoder->reader.input);
        txfi_reader_skip(&each->reader, (size_t)each->start);
        each->left = 0;
    }
}

static txf_result stb_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    stb_state *state = decoder->state;
    state->band_rows = txfi_clamp(BAND_PIXELS / decoder->header.width, 1, decoder->header.height);
    state->band =
        txfi_allocate(decoder->allocator, 1, state->lead_size + state->stride * state->plane_count * state->band_rows);
    if (!state->band)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    txfi_reader_start(&decoder->reader, decoder->reader.input);
    if ((state->psd ? find_psd_rows : find_tga_rows)(decoder, state) != TXF_OK)
        return decoder->fault.result;
    state->alpha_unproven = decoder->header.alpha;
    rewind_planes(decoder, state);
    return TXF_OK;
}

static bool begin_packet(const stb_state *state, plane *from, txfi_fault *fault)
{
    uint8_t code = 0;
    if (txfi_reader_take(&from->reader, &code, 1, fault) != TXF_OK)
        return false;
    if (state->psd && code == 128) // It stands for nothing.
        return true;
    from->repeats = code >= 128;
    from->left = state->psd && from->repeats ? 257U - code : (code & 127U) + 1;
    return !from->repeats || txfi_reader_take(&from->reader, from->unit, state->unit_size, fault) == TXF_OK;
}

// False if the file ends.
static bool expand(const stb_state *state, plane *from, uint8_t *out, size_t size, txfi_fault *fault)
{
    if (!state->runs)
        return txfi_reader_take(&from->reader, out, size, fault) == TXF_OK;
    for (const uint8_t *end = out + size; out < end;) {
        if (from->left == 0 && !begin_packet(state, from, fault))
            return false;
        uint32_t units = (uint32_t)TXFI_MIN((size_t)from->left, (size_t)(end - out) / state->unit_size);
        size_t bytes = (size_t)units * state->unit_size;
        if (units > 0 && !from->repeats && txfi_reader_take(&from->reader, out, bytes, fault) != TXF_OK)
            return false;
        for (size_t i = 0; i < units && from->repeats; i++)
            memcpy(out + i * state->unit_size, from->unit, state->unit_size);
        from->left -= units;
        out += bytes;
    }
    return true;
}

static txf_result decode_band(txfi_decoder *decoder, stb_state *state)
{
    const txfi_header *header = &decoder->header;
    uint32_t count = TXFI_MIN(state->band_rows, header->height - state->rows_read);
    size_t size = state->lead_size;
    for (uint32_t i = 0; i < state->plane_count; i++, size += count * state->stride)
        if (!expand(state, &state->planes[i], state->band + size, count * state->stride, &decoder->fault))
            return ends_early(decoder);
    const uint8_t low = (uint8_t)count, high = (uint8_t)(count >> 8);
    memcpy(state->band + 14, state->psd ? (uint8_t[]){0, 0, high, low} : (uint8_t[]){low, high, 0, 0},
           state->psd ? 4 : 2);

    int width = 0, height = 0, channels = 0;
    stbi_image_free(state->pixels);
    state->pixels = stbi_load_from_memory(state->band, (int)size, &width, &height, &channels, 4);
    if (!state->pixels || (uint32_t)width != header->width || (uint32_t)height != count)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "damaged or unsupported data (%s)",
                              state->pixels ? decoder->format : stbi_failure_reason());
    state->rows_read += count;
    state->pixel_rows = count;
    state->rows_given = 0;
    size_t texels = (size_t)count * header->width;
    decoder->work += 2 * texels;
    for (uint8_t *texel = state->pixels; state->grey_psd && texel < state->pixels + 4 * texels; texel += 4) {
        texel[3] = header->alpha ? texel[1] : 255;
        texel[1] = texel[2] = texel[0];
    }
    for (size_t i = 0; state->alpha_unused && i < texels; i++)
        state->pixels[4 * i + 3] = 255;
    return TXF_OK;
}

// Many writers leave a fourth channel that they do not use at zero. So bands are read until one shows some alpha, and
// then read again.
static txf_result prove_alpha(txfi_decoder *decoder, stb_state *state)
{
    if (decode_band(decoder, state) != TXF_OK)
        return decoder->fault.result;
    uint8_t any = 0;
    for (size_t i = 0; i < (size_t)state->pixel_rows * decoder->header.width; i++)
        any |= state->pixels[4 * i + 3];
    if (any == 0 && state->rows_read < decoder->header.height)
        return TXF_OK;
    state->alpha_unproven = false;
    state->alpha_unused = any == 0;
    rewind_planes(decoder, state);
    return TXF_OK;
}

static txf_result stb_read(txfi_decoder *decoder, uint8_t **row)
{
    stb_state *state = decoder->state;
    *row = NULL;
    if (state->alpha_unproven)
        return prove_alpha(decoder, state);
    if (state->rows_given == state->pixel_rows)
        return decode_band(decoder, state);
    *row = state->pixels + (size_t)4 * decoder->header.width * state->rows_given++;
    return TXF_OK;
}

static void stb_close(txfi_decoder *decoder)
{
    stb_state *state = decoder->state;
    if (!state)
        return;
    stbi_image_free(state->pixels);
    txfi_release(decoder->allocator, state->band);
    txfi_release(decoder->allocator, state->profile);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_tga_codec = {tga_recognise, tga_open, stb_start, stb_read, stb_close};
const txfi_codec txfi_psd_codec = {psd_recognise, psd_open, stb_start, stb_read, stb_close};
