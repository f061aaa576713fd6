// TGA, PSD and Radiance HDR, through stb_image. It decodes a whole picture in one call, which cannot be bounded.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/decoder.h"

#include <limits.h>
#include <stb_image.h>
#include <string.h>

enum { TGA_HEADER = 18, PSD_HEADER = 26, PSD_GREY = 1, PSD_RGB = 3, MAX_PROFILE_BYTES = 16 << 20 };

typedef struct stb_state {
    uint8_t *profile;
    uint8_t *pixels; // stb_image's.
    size_t next;
    bool grey_psd;
} stb_state;

static int read_bytes(void *user, char *bytes, int size)
{
    txfi_decoder *decoder = user;
    txfi_reader *reader = &decoder->reader;
    uint64_t at = reader->offset - reader->available;
    size_t count = at < reader->input.size ? (size_t)TXFI_MIN((uint64_t)size, reader->input.size - at) : 0;
    // stb_image takes no notice of the end of a file. It fills its own buffer of this size with as much as there is;
    // any other short read is of bytes that it needs. Line ends in their place bring each of its loops to an end.
    const int buffer_size = 128;
    if (count == 0 || (count < (size_t)size && size != buffer_size))
        txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the picture's data ends early");
    memset(bytes + count, '\n', (size_t)size - count);
    if (txfi_reader_take(reader, (uint8_t *)bytes, count, &decoder->fault) == TXF_OK)
        return count > 0 ? (int)count : size;
    txfi_fault_plain(&decoder->fault, TXF_ERROR_TRUNCATED);
    memset(bytes, '\n', (size_t)size);
    return size;
}

static void skip_bytes(void *user, int count)
{
    txfi_reader_skip(&((txfi_decoder *)user)->reader, count > 0 ? (size_t)count : 0);
}

static int at_end(void *user)
{
    const txfi_reader *reader = &((txfi_decoder *)user)->reader;
    return reader->offset - reader->available >= reader->input.size;
}

static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, at_end};

static txf_result refuse(txfi_decoder *decoder)
{
    const char *reason = stbi_failure_reason();
    if (reason && strcmp(reason, "outofmem") == 0)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "damaged or unsupported data (%s)",
                          reason ? reason : decoder->format);
}

// `pixels_a_byte` is the most that the format can pack.
static txf_result finish_header(txfi_decoder *decoder, uint32_t pixels_a_byte)
{
    txfi_header *header = &decoder->header;
    uint64_t pixels = (uint64_t)header->width * header->height;
    uint64_t most = INT_MAX / txfi_layout_bytes(header->layout);
    if (pixels == 0)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "the picture has no size");
    if (pixels > most)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_LIMIT, "%ux%u is past this format's limit of %u pixels",
                              header->width, header->height, (unsigned)most);
    if (decoder->reader.input.size < pixels / pixels_a_byte)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the picture's data ends early");
    // It may hold the picture as stored beside the result.
    header->memory = header->least_memory = pixels * (txfi_layout_bytes(header->layout) + 4);
    return TXF_OK;
}

static stb_state *make_state(txfi_decoder *decoder, const char *format)
{
    decoder->format = format;
    decoder->state = txfi_allocate_zeroed(decoder->allocator, 1, sizeof(stb_state));
    if (!decoder->state)
        txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    return decoder->state;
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
    int kind = bytes[2] & ~8; // Without the bit for run lengths.
    return bytes[1] == 1 ? kind == 1 && is_tga_depth(bytes[7]) && bytes[16] <= 16
                         : bytes[1] == 0 && (kind == 2 || kind == 3);
}

static txf_result tga_open(txfi_decoder *decoder)
{
    if (!make_state(decoder, "tga"))
        return decoder->fault.result;
    const uint8_t *bytes = decoder->reader.next;
    bool grey = (bytes[2] & ~8) == 3;
    decoder->header = (txfi_header){
        .width = txfi_little_endian(bytes + 12, 2),
        .height = txfi_little_endian(bytes + 14, 2),
        .grey = grey,
        .alpha = bytes[bytes[1] ? 7 : 16] == (grey ? 16 : 32),
        .orientation = bytes[17] & 16 ? 2 : 1, // stb_image turns rows the right way up, but not columns.
    };
    return finish_header(decoder, bytes[2] & 8 ? 64 : 1);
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
    stb_state *state = make_state(decoder, "psd");
    if (!state)
        return decoder->fault.result;
    const uint8_t *bytes = decoder->reader.next;
    uint32_t depth = txfi_big_endian(bytes + 22, 2), mode = txfi_big_endian(bytes + 24, 2);
    uint32_t channels = txfi_big_endian(bytes + 12, 2);
    state->grey_psd = mode == PSD_GREY && channels <= 2;
    if (txfi_big_endian(bytes + 4, 2) != 1 || (depth != 8 && depth != 16) || (mode != PSD_RGB && !state->grey_psd))
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED,
                              "only RGB and grey PSD of 8 or 16 bits is supported");
    decoder->header = (txfi_header){
        .width = txfi_big_endian(bytes + 18, 4),
        .height = txfi_big_endian(bytes + 14, 4),
        .grey = state->grey_psd,
        .alpha = channels > (state->grey_psd ? 1U : 3U),
    };
    return finish_header(decoder, 64) == TXF_OK ? read_psd_profile(decoder, state) : decoder->fault.result;
}

static bool hdr_recognise(const uint8_t *bytes, size_t size)
{
    return size >= 11 && (memcmp(bytes, "#?RADIANCE\n", 11) == 0 || memcmp(bytes, "#?RGBE\n", 7) == 0);
}

static txf_result hdr_open(txfi_decoder *decoder)
{
    int width = 0, height = 0;
    if (!make_state(decoder, "hdr"))
        return decoder->fault.result;
    if (!stbi_info_from_callbacks(&callbacks, decoder, &width, &height, NULL) || width < 0 || height < 0)
        return txfi_fault_set(&decoder->fault, TXF_ERROR_UNSUPPORTED, "only RGBE data from the top left is supported");
    decoder->header = (txfi_header){.width = (uint32_t)width, .height = (uint32_t)height, .layout = TXFI_LAYOUT_LIGHT};
    return decoder->fault.result == TXF_OK ? finish_header(decoder, 16) : decoder->fault.result;
}

static txf_result stb_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    txfi_reader_start(&decoder->reader, decoder->reader.input);
    txf_result result = txfi_reader_fill(&decoder->reader, &decoder->fault);
    // stb_image reads only RGB, so it is given grey as red, and alpha as green.
    if (((stb_state *)decoder->state)->grey_psd)
        decoder->reader.buffer[PSD_HEADER - 1] = PSD_RGB;
    return result;
}

static txf_result decode(txfi_decoder *decoder, stb_state *state)
{
    const txfi_header *header = &decoder->header;
    int width = 0, height = 0, channels = 0;
    if (header->layout == TXFI_LAYOUT_LIGHT)
        state->pixels = (uint8_t *)stbi_loadf_from_callbacks(&callbacks, decoder, &width, &height, &channels, 4);
    else
        state->pixels = stbi_load_from_callbacks(&callbacks, decoder, &width, &height, &channels, 4);
    if (!state->pixels)
        return refuse(decoder);
    if ((uint32_t)width != header->width || (uint32_t)height != header->height)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_CHANGED);
    size_t count = (size_t)header->width * header->height;
    decoder->work += 2 * count;

    uint8_t most_alpha = 0;
    for (uint8_t *texel = state->pixels; (header->alpha || state->grey_psd) && texel < state->pixels + 4 * count;
         texel += 4) {
        if (state->grey_psd) {
            texel[3] = header->alpha ? texel[1] : 255;
            texel[1] = texel[2] = texel[0];
        }
        most_alpha |= texel[3];
    }
    // Many writers leave a fourth channel that they do not use at zero.
    for (size_t i = 0; header->alpha && most_alpha == 0 && i < count; i++)
        state->pixels[4 * i + 3] = 255;
    return decoder->fault.result;
}

static txf_result stb_read(txfi_decoder *decoder, uint8_t **row)
{
    stb_state *state = decoder->state;
    *row = NULL;
    if (!state->pixels)
        return decode(decoder, state);
    *row = state->pixels + state->next;
    state->next += (size_t)decoder->header.width * txfi_layout_bytes(decoder->header.layout);
    return TXF_OK;
}

static void stb_close(txfi_decoder *decoder)
{
    stb_state *state = decoder->state;
    if (!state)
        return;
    stbi_image_free(state->pixels);
    txfi_release(decoder->allocator, state->profile);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_tga_codec = {tga_recognise, tga_open, stb_start, stb_read, stb_close};
const txfi_codec txfi_psd_codec = {psd_recognise, psd_open, stb_start, stb_read, stb_close};
const txfi_codec txfi_hdr_codec = {hdr_recognise, hdr_open, stb_start, stb_read, stb_close};
