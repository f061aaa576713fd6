// The texels are a JPEG scan with no header, full colour resolution and one quantiser step for every term: the
// finest step at which they fit. Alpha takes the place of a print's black.
#include "catalog/miniature.h"

#include "base/numbers.h"
#include "pixels/filter.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <texflow/pixels.h>

// After stdio.h, which it needs.
#include <jpeglib.h>

enum {
    SCAN_BYTES = 348, // With the rest that is kept for an image, this comes to about 535.
    FIRST_STEP = 12,
    FINEST_STEP = 2,
    COARSEST_STEP = 255,
    FILE_BYTES = 16384, // No scan of four planes can be longer.
    SNAP = 6,           // Alpha this near to clear or to opaque is taken to be so.
    FILTER_BYTES = 4096,
};

// Then come the cause of the damage, and the texels.
typedef struct header {
    uint32_t width, height;
    uint8_t taken[8];
    uint8_t planes; // With a step of 0, the texels are as they are.
    uint8_t step, flags, cause_length;
} header;

uint32_t txfi_miniature_level(uint32_t width, uint32_t height)
{
    uint32_t level = txf_level_fitting(width, height, TXF_MINIATURE_SIZE);
    return level > 0 || 4 * width * height <= SCAN_BYTES ? level : 1;
}

static txf_rect extent_of(const txfi_miniature *miniature)
{
    uint32_t level = txfi_miniature_level(miniature->width, miniature->height);
    return (txf_rect){0, 0, txf_level_size(miniature->width, level), txf_level_size(miniature->height, level)};
}

void txfi_texels_pad(uint8_t *texels, uint32_t width, uint32_t height)
{
    uint32_t padded = txfi_round_up(width, TXF_BLOCK_SIZE);
    for (size_t y = 0; y < txfi_round_up(height, TXF_BLOCK_SIZE); y++) {
        uint8_t *row = texels + y * TXFI_GATHER_STRIDE;
        if (y >= height)
            memcpy(row, row - TXFI_GATHER_STRIDE, (size_t)4 * padded);
        for (size_t x = width; x < padded; x++)
            memcpy(row + 4 * x, row + 4 * (x - 1), 4);
    }
}

typedef struct trap {
    struct jpeg_error_mgr errors;
    jmp_buf jump;
} trap;

static void spring(j_common_ptr codec)
{
    longjmp(((trap *)codec->err)->jump, 1);
}

static void stay_silent(j_common_ptr codec)
{
    (void)codec;
}

static struct jpeg_error_mgr *set_trap(trap *faults)
{
    jpeg_std_error(&faults->errors);
    faults->errors.error_exit = spring;
    faults->errors.output_message = stay_silent;
    return &faults->errors;
}

// Writes what comes before the scan, and returns its size. Without Huffman tables, the standard ones are meant.
static size_t write_preamble(const header *head, txf_rect extent, uint8_t *out)
{
    uint8_t *next = out;
    const uint8_t start[] = {0xff, 0xd8, 0xff, 0xdb, 0, 67, 0};
    next = mempcpy(next, start, sizeof start);
    next = (uint8_t *)memset(next, head->step, DCTSIZE2) + DCTSIZE2;
    const uint8_t frame[] = {
        0xff,        0xc0, 0, (uint8_t)(8 + 3 * head->planes), 8, 0, (uint8_t)extent.height, 0, (uint8_t)extent.width,
        head->planes};
    next = mempcpy(next, frame, sizeof frame);
    for (uint8_t plane = 1; plane <= head->planes; plane++)
        next = mempcpy(next, (const uint8_t[]){plane, 0x11, 0}, 3);
    next = mempcpy(next, (const uint8_t[]){0xff, 0xda, 0, (uint8_t)(6 + 2 * head->planes), head->planes}, 5);
    for (uint8_t plane = 1; plane <= head->planes; plane++)
        next = mempcpy(next, (const uint8_t[]){plane, plane == 2 || plane == 3 ? 0x11 : 0}, 2);
    next = mempcpy(next, (const uint8_t[]){0, 63, 0}, 3);
    return (size_t)(next - out);
}

// Leaves the scan at the start of `file`, and returns its size.
static size_t compress_once(j_compress_ptr codec, JSAMPARRAY rows, uint32_t step, uint8_t *file)
{
    for (int i = 0; i < DCTSIZE2; i++)
        codec->quant_tbl_ptrs[0]->quantval[i] = (UINT16)step;
    unsigned long size = FILE_BYTES;
    jpeg_mem_dest(codec, &file, &size);
    jpeg_suppress_tables(codec, TRUE);
    jpeg_start_compress(codec, FALSE);
    jpeg_write_scanlines(codec, rows, codec->image_height);
    jpeg_finish_compress(codec);
    size_t markers = 2 + (10 + 3 * (size_t)codec->num_components) + (8 + 2 * (size_t)codec->num_components);
    memmove(file, file + markers, size - markers - 2);
    return size - markers - 2;
}

static void configure(j_compress_ptr codec, const header *head, txf_rect extent)
{
    codec->image_width = extent.width;
    codec->image_height = extent.height;
    codec->input_components = 4;
    codec->in_color_space = head->planes == 4 ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_set_defaults(codec);
    jpeg_set_colorspace(codec, head->planes == 4 ? JCS_YCCK : JCS_YCbCr);
    codec->write_JFIF_header = codec->write_Adobe_marker = FALSE;
    for (int i = 0; i < head->planes; i++) {
        codec->comp_info[i].h_samp_factor = codec->comp_info[i].v_samp_factor = 1;
        codec->comp_info[i].quant_tbl_no = 0;
    }
}

// The size falls about as the step's power of two thirds.
static size_t compress_to_fit(j_compress_ptr codec, JSAMPARRAY rows, header *head, uint8_t *file)
{
    uint32_t step = FIRST_STEP;
    for (bool first = true;; first = false) {
        size_t size = compress_once(codec, rows, step, file);
        bool fits = size <= SCAN_BYTES;
        if (step == COARSEST_STEP || (fits && (!first || size > SCAN_BYTES * 7 / 8))) {
            head->step = (uint8_t)step;
            return size;
        }
        float over = (float)size / (0.97F * SCAN_BYTES);
        step =
            txfi_clamp((uint64_t)ceilf((float)step * over * sqrtf(over)), fits ? FINEST_STEP : step + 1, COARSEST_STEP);
    }
}

// 0 if memory runs out.
static size_t compress(const txfi_miniature *miniature, header *head, uint8_t *file)
{
    txf_rect extent = extent_of(miniature);
    uint8_t copy[TXF_MINIATURE_SIZE][4 * TXF_MINIATURE_SIZE];
    JSAMPROW rows[TXF_MINIATURE_SIZE];
    head->planes = 3;
    for (size_t y = 0; y < extent.height; y++) {
        rows[y] = memcpy(copy[y], miniature->texels + y * TXFI_GATHER_STRIDE, (size_t)4 * extent.width);
        head->planes = miniature->flags && !txfi_texels_opaque(rows[y], extent.width) ? 4 : head->planes;
    }
    trap faults;
    struct jpeg_compress_struct codec = {.err = set_trap(&faults)};
    volatile size_t size = 0;
    if (setjmp(faults.jump) == 0) {
        jpeg_create_compress(&codec);
        configure(&codec, head, extent);
        size = compress_to_fit(&codec, rows, head, file);
    }
    jpeg_destroy_compress(&codec);
    return size;
}

size_t txfi_miniature_pack(const txfi_miniature *miniature, uint8_t out[TXFI_MINIATURE_BYTES])
{
    txf_rect extent = extent_of(miniature);
    header head = {.width = miniature->width, .height = miniature->height, .flags = (uint8_t)miniature->flags};
    memcpy(head.taken, &miniature->taken, sizeof head.taken);
    head.cause_length = miniature->damage.result != TXF_OK ? (uint8_t)strlen(miniature->damage.cause) : 0;
    uint8_t file[FILE_BYTES];
    size_t row_bytes = (size_t)4 * extent.width, size = row_bytes * extent.height;
    for (size_t y = 0; size <= SCAN_BYTES && y < extent.height; y++)
        memcpy(file + y * row_bytes, miniature->texels + y * TXFI_GATHER_STRIDE, row_bytes);
    size = size <= SCAN_BYTES ? size : compress(miniature, &head, file);
    if (size == 0 || sizeof head + head.cause_length + size > TXFI_MINIATURE_BYTES)
        return 0;
    memcpy(mempcpy(mempcpy(out, &head, sizeof head), miniature->damage.cause, head.cause_length), file, size);
    return sizeof head + head.cause_length + size;
}

static bool decompress(const header *head, const uint8_t *scan, size_t size, txfi_miniature *out)
{
    txf_rect extent = extent_of(out);
    uint8_t file[256 + TXFI_MINIATURE_BYTES];
    uint8_t *end = mempcpy(file + write_preamble(head, extent, file), scan, size);
    end = mempcpy(end, (const uint8_t[]){0xff, 0xd9}, 2);
    JSAMPROW rows[TXF_MINIATURE_SIZE];
    for (size_t y = 0; y < extent.height; y++)
        rows[y] = out->texels + y * TXFI_GATHER_STRIDE;

    trap faults;
    struct jpeg_decompress_struct codec = {.err = set_trap(&faults)};
    volatile bool whole = false;
    if (setjmp(faults.jump) == 0) {
        jpeg_create_decompress(&codec);
        jpeg_mem_src(&codec, file, (unsigned long)(end - file));
        jpeg_read_header(&codec, TRUE);
        codec.jpeg_color_space = head->planes == 4 ? JCS_YCCK : JCS_YCbCr;
        codec.out_color_space = head->planes == 4 ? JCS_CMYK : JCS_EXT_RGBA;
        jpeg_start_decompress(&codec);
        while (codec.output_scanline < extent.height)
            jpeg_read_scanlines(&codec, rows + codec.output_scanline, extent.height - codec.output_scanline);
        whole = faults.errors.num_warnings == 0;
    }
    jpeg_destroy_decompress(&codec);
    return whole;
}

static void snap_alpha(uint8_t *texels, txf_rect extent)
{
    for (size_t y = 0; y < extent.height; y++) {
        for (size_t x = 0; x < extent.width; x++) {
            uint8_t *texel = texels + y * TXFI_GATHER_STRIDE + 4 * x;
            if (texel[3] <= SNAP)
                memset(texel, 0, 4);
            else if (texel[3] >= 255 - SNAP)
                texel[3] = 255;
        }
    }
}

bool txfi_miniature_unpack(const uint8_t *bytes, size_t size, txfi_miniature *out)
{
    header head;
    if (size < sizeof head || size > TXFI_MINIATURE_BYTES)
        return false;
    memcpy(&head, bytes, sizeof head);
    if (head.cause_length > size - sizeof head || head.width - 1 >= TXF_MAX_SIZE || head.height - 1 >= TXF_MAX_SIZE ||
        (head.step > 0 && head.planes != 3 && head.planes != 4))
        return false;
    out->width = head.width;
    out->height = head.height;
    memcpy(&out->taken, head.taken, sizeof head.taken);
    out->flags = head.flags & TXF_TEXTURE_PREMULTIPLIED;
    out->damage.result = TXF_OK;
    if (head.cause_length > 0)
        txfi_fault_set(&out->damage, TXF_ERROR_CORRUPT, "%.*s", head.cause_length, (const char *)bytes + sizeof head);
    bytes += sizeof head + head.cause_length;
    size -= sizeof head + head.cause_length;

    txf_rect extent = extent_of(out);
    size_t row_bytes = (size_t)4 * extent.width;
    if (head.step > 0 ? !decompress(&head, bytes, size, out) : size != row_bytes * extent.height)
        return false;
    for (size_t y = 0; head.step == 0 && y < extent.height; y++)
        memcpy(out->texels + y * TXFI_GATHER_STRIDE, bytes + y * row_bytes, row_bytes);
    if (head.planes == 4)
        snap_alpha(out->texels, extent);
    txfi_texels_pad(out->texels, extent.width, extent.height);
    return true;
}

typedef txfi_light small_level[TXF_MINIATURE_SIZE / 2][TXF_MINIATURE_SIZE / 2];

// Makes `level` from the one before it: the miniature's texels, or else what `light` holds.
static void halve(const txfi_miniature *miniature, const txfi_palette *srgb, uint32_t level, small_level light)
{
    txfi_axis x = txfi_axis_halving(miniature->width, level), y = txfi_axis_halving(miniature->height, level);
    _Alignas(16) uint8_t memory[FILTER_BYTES];
    txfi_filter filter;
    txfi_filter_start(&filter, x, y, (txf_rect){0, 0, x.size, y.size}, memory);
    bool first = level - 1 == txfi_miniature_level(miniature->width, miniature->height);
    txfi_alpha alpha = miniature->flags ? TXFI_ALPHA_AS_IS : TXFI_ALPHA_OPAQUE;
    // Each row that comes out lands on one that has already gone in.
    for (size_t in = 0, out = 0; out < y.size; in++) {
        if (first)
            txfi_filter_push_texels(&filter, srgb, alpha, miniature->texels + in * TXFI_GATHER_STRIDE);
        else
            txfi_filter_push(&filter, light[in]);
        for (const txfi_light *row; (row = txfi_filter_pull(&filter)) != NULL;)
            memcpy(light[out++], row, x.size * sizeof *row);
    }
}

void txfi_miniature_write(const txfi_miniature *miniature, const txfi_palette *srgb, txf_page *page)
{
    const txf_load shape = {.width = miniature->width, .height = miniature->height, .flags = miniature->flags};
    uint32_t level = txfi_miniature_level(miniature->width, miniature->height);
    if (page->level == level) {
        txf_page_write(&shape, page, miniature->texels, TXFI_GATHER_STRIDE);
        return;
    }
    small_level light;
    while (level < page->level)
        halve(miniature, srgb, ++level, light);
    uint32_t width = txf_level_size(miniature->width, level), height = txf_level_size(miniature->height, level);
    uint8_t texels[TXF_MINIATURE_SIZE / 2 * TXFI_GATHER_STRIDE];
    for (size_t y = 0; y < height; y++)
        txfi_light_encode(light[y], width, true, texels + y * TXFI_GATHER_STRIDE);
    txfi_texels_pad(texels, width, height);
    txf_page_write(&shape, page, texels, TXFI_GATHER_STRIDE);
}
