// PNG, through libpng.
#include "base/memory.h"
#include "base/numbers.h"
#include "images/decoder.h"
#include "images/orientation.h"

#include <math.h>
#include <png.h>
#include <string.h>

enum {
    MAX_DEFLATE_RATIO = 1032,
    WORK_PER_PIXEL = 4,
    // Of Adam7's seven passes these fill the even rows. The last has the odd rows, whole and in order.
    EVEN_PASSES = 6,
};

typedef struct png_state {
    png_structp png;
    png_infop info;
    size_t row_bytes;
    uint8_t *row;
    uint8_t *even_rows; // Only for an interlaced file.
    uint32_t pass, y;
    bool lost; // An interlaced file has ended early: the even rows stand for all.
} png_state;

static void on_error(png_structp png, png_const_charp text)
{
    txfi_decoder *decoder = png_get_error_ptr(png);
    txfi_fault_set(&decoder->fault, TXF_ERROR_CORRUPT, "damaged PNG data (%s)", text);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp text)
{
    (void)png;
    (void)text;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    txfi_decoder *decoder = png_get_io_ptr(png);
    if (txfi_reader_take(&decoder->reader, bytes, size, &decoder->fault) == TXF_OK)
        return;
    txfi_fault_set(&decoder->fault, TXF_ERROR_TRUNCATED, "the PNG data ends early");
    png_longjmp(png, 1);
}

static bool png_recognise(const uint8_t *bytes, size_t size)
{
    return size >= 8 && png_sig_cmp(bytes, 0, 8) == 0;
}

static txfi_colour_tags colour_tags(const png_state *state)
{
    txfi_colour_tags tags = {0};
    png_charp name = NULL;
    png_bytep profile = NULL;
    png_uint_32 size = 0;
    int unused = 0;
    if (png_get_iCCP(state->png, state->info, &name, &unused, &profile, &size))
        return (txfi_colour_tags){.profile = profile, .profile_size = size};
    if (png_get_valid(state->png, state->info, PNG_INFO_sRGB))
        return tags;
    // Writers put 1 / 2.2 to mean sRGB.
    double encoding = 0;
    if (png_get_gAMA(state->png, state->info, &encoding) && fabs(encoding * 2.2 - 1) > 0.02)
        tags.gamma = 1 / encoding;
    double *xy = tags.chromaticity;
    png_get_cHRM(state->png, state->info, xy, xy + 1, xy + 2, xy + 3, xy + 4, xy + 5, xy + 6, xy + 7);
    return tags;
}

static txf_result read_orientation(txfi_decoder *decoder, const png_state *state)
{
    png_bytep tiff = NULL;
    png_uint_32 size = 0;
    if (!png_get_eXIf_1(state->png, state->info, &size, &tiff))
        return TXF_OK;
    uint8_t *block = txfi_allocate(decoder->allocator, 1, sizeof TXFI_EXIF_PREFIX + size);
    if (!block)
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    memcpy(block, TXFI_EXIF_PREFIX, sizeof TXFI_EXIF_PREFIX);
    memcpy(block + sizeof TXFI_EXIF_PREFIX, tiff, size);
    decoder->header.orientation = txfi_exif_orientation(block, sizeof TXFI_EXIF_PREFIX + size);
    txfi_release(decoder->allocator, block);
    return TXF_OK;
}

static bool is_interlaced(const png_state *state)
{
    return png_get_interlace_type(state->png, state->info) != PNG_INTERLACE_NONE;
}

static txf_result describe(txfi_decoder *decoder, png_state *state)
{
    int type = png_get_color_type(state->png, state->info);
    txfi_header *header = &decoder->header;
    *header = (txfi_header){
        .width = png_get_image_width(state->png, state->info),
        .height = png_get_image_height(state->png, state->info),
        .layout = png_get_bit_depth(state->png, state->info) == 16 ? TXFI_LAYOUT_RGBA16 : TXFI_LAYOUT_RGBA8,
        .grey = !(type & PNG_COLOR_MASK_COLOR),
        .alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(state->png, state->info, PNG_INFO_tRNS),
        .colour = colour_tags(state),
    };
    state->row_bytes = (size_t)header->width * txfi_layout_bytes(header->layout);
    header->least_bytes = (uint64_t)png_get_rowbytes(state->png, state->info) * header->height / MAX_DEFLATE_RATIO;
    header->memory = 96 * TXFI_KIB + (uint64_t)state->row_bytes * (3 + (is_interlaced(state) ? header->height / 2 : 0));
    return read_orientation(decoder, state);
}

static txf_result read_header(txfi_decoder *decoder, png_state *state)
{
    static const png_byte unused_chunks[] = "tEXt\0zTXt\0iTXt\0sPLT";
    if (setjmp(png_jmpbuf(state->png)))
        return decoder->fault.result;
    png_set_read_fn(state->png, decoder, read_bytes);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // The caller has limits for every format.
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_NEVER, unused_chunks, sizeof unused_chunks / 5);
    png_set_option(state->png, PNG_IGNORE_ADLER32, PNG_OPTION_ON); // Each chunk's CRC covers the same bytes.
    png_read_info(state->png, state->info);
    return describe(decoder, state);
}

static txf_result png_open(txfi_decoder *decoder)
{
    png_state *state = txfi_allocate_zeroed(decoder->allocator, 1, sizeof *state);
    decoder->state = state;
    if (state) {
        state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, on_error, on_warning);
        state->info = png_create_info_struct(state->png);
    }
    return state && state->info ? read_header(decoder, state) : txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
}

static txf_result png_start(txfi_decoder *decoder, uint32_t shift)
{
    (void)shift;
    png_state *state = decoder->state;
    state->row = txfi_allocate(decoder->allocator, 1, state->row_bytes);
    if (is_interlaced(state))
        state->even_rows = txfi_allocate(decoder->allocator, (decoder->header.height + 1) / 2, state->row_bytes);
    if (!state->row || (is_interlaced(state) && !state->even_rows))
        return txfi_fault_plain(&decoder->fault, TXF_ERROR_MEMORY);
    if (setjmp(png_jmpbuf(state->png)))
        return decoder->fault.result;
    png_set_expand(state->png);
    png_set_gray_to_rgb(state->png);
    png_set_add_alpha(state->png, UINT16_MAX, PNG_FILLER_AFTER);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    png_set_swap(state->png);
#endif
    png_set_interlace_handling(state->png);
    png_read_update_info(state->png, state->info);
    return TXF_OK;
}

static uint8_t *even_row(const png_state *state)
{
    return state->even_rows + state->y / 2 * state->row_bytes;
}

// Once the first pass is in, every even row has a likeness.
static txf_result keep_earlier_passes(txfi_decoder *decoder, png_state *state)
{
    txf_result result = decoder->fault.result;
    if (state->pass == 0 || result == TXF_ERROR_IO)
        return result;
    txfi_fault_set(&decoder->damage, result, "%s", decoder->fault.cause);
    decoder->fault.result = TXF_OK;
    if (state->pass < EVEN_PASSES)
        state->y = 0;
    state->pass = EVEN_PASSES;
    state->lost = true;
    return TXF_OK;
}

// libpng takes a call for every row in every pass. Its second kind of row gets each pixel as a block, which later
// passes refine.
static uint8_t *read_interlaced(png_state *state, uint32_t height)
{
    bool even = state->y % 2 == 0;
    if (state->pass < EVEN_PASSES) {
        png_read_row(state->png, NULL, even ? even_row(state) : NULL);
        state->y = (state->y + 1) % height;
        state->pass += state->y == 0;
        return NULL;
    }
    if (!state->lost)
        png_read_row(state->png, even ? NULL : state->row, NULL);
    if (even || state->lost)
        memcpy(state->row, even_row(state), state->row_bytes);
    state->y++;
    return state->row;
}

static txf_result png_read(txfi_decoder *decoder, uint8_t **row)
{
    png_state *state = decoder->state;
    *row = NULL;
    if (setjmp(png_jmpbuf(state->png)))
        return keep_earlier_passes(decoder, state);
    decoder->work += (uint64_t)decoder->header.width * WORK_PER_PIXEL;
    if (state->even_rows) {
        *row = read_interlaced(state, decoder->header.height);
    } else {
        png_read_row(state->png, state->row, NULL);
        *row = state->row;
    }
    return TXF_OK;
}

static void png_close(txfi_decoder *decoder)
{
    png_state *state = decoder->state;
    if (!state)
        return;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    txfi_release(decoder->allocator, state->even_rows);
    txfi_release(decoder->allocator, state->row);
    txfi_release(decoder->allocator, state);
}

const txfi_codec txfi_png_codec = {png_recognise, png_open, png_start, png_read, png_close};
