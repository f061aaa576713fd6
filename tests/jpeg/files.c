#include "files.h"

#include "base/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

void jpeg_picture_resize(jpeg_picture *picture, uint32_t width, uint32_t height)
{
    size_t size = (size_t)width * height * 4;
    if (size > picture->capacity) {
        picture->capacity = TXFI_MAX(size, 2 * picture->capacity);
        uint8_t *pixels = realloc(picture->pixels, picture->capacity);
        if (!pixels)
            abort();
        picture->pixels = pixels;
    }
    picture->width = width;
    picture->height = height;
}

// Knuth's MMIX generator, from 0 to 1.
static float next_fraction(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (float)(*state >> 40) * 0x1p-24F;
}

void jpeg_picture_add_grain(jpeg_picture *picture, uint32_t grain, uint64_t seed)
{
    for (size_t i = 0; grain && i < (size_t)picture->width * picture->height; i++) {
        int noise = (int)(next_fraction(&seed) * (float)(2 * grain + 1)) - (int)grain;
        for (uint8_t *channel = picture->pixels + 4 * i; channel < picture->pixels + 4 * i + 3; channel++)
            *channel = (uint8_t)TXFI_MIN(TXFI_MAX(*channel + noise, 0), 255);
    }
}

bool jpeg_picture_begins_with(const jpeg_picture *picture, const jpeg_picture *top)
{
    return top->height == 0 || (top->width == picture->width && top->height <= picture->height &&
                                memcmp(top->pixels, picture->pixels, (size_t)top->width * top->height * 4) == 0);
}

// From -1 to 1, once for each unit of `phase`.
static float wave(float phase)
{
    float centred = 2 * (phase - (float)(int)phase) - 1;
    return 4 * centred * (1 - fabsf(centred));
}

jpeg_picture jpeg_picture_paint(uint32_t width, uint32_t height, uint32_t grain, uint64_t seed)
{
    jpeg_picture picture = {0};
    jpeg_picture_resize(&picture, width, height);
    float rates[3][4];
    for (uint32_t i = 0; i < 12; i++)
        rates[i / 4][i % 4] = (0.5F + next_fraction(&seed)) / (i % 4 < 2 ? 200.0F : 60.0F);
    uint8_t *pixel = picture.pixels;
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++, pixel += 4) {
            float tile = (x / 53 + y / 37) % 3 ? 20.0F : -20.0F;
            for (uint32_t c = 0; c < 3; c++) {
                float broad = wave((float)x * rates[c][0] + (float)y * rates[c][1]);
                float fine = wave((float)x * rates[c][2]) * wave((float)y * rates[c][3]);
                pixel[c] = (uint8_t)(128 + 60 * broad + 30 * fine + tile);
            }
            pixel[3] = 255;
        }
    }
    jpeg_picture_add_grain(&picture, grain, seed);
    return picture;
}

static void choose_coding(struct jpeg_compress_struct *codec, jpeg_coding coding)
{
    static const jpeg_scan_info separate[] = {{1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    jpeg_set_defaults(codec);
    if (coding.grey || coding.rgb)
        jpeg_set_colorspace(codec, coding.grey ? JCS_GRAYSCALE : JCS_RGB);
    // Not held to baseline, so that a low quality gives 16-bit tables.
    jpeg_set_quality(codec, coding.quality ? coding.quality : 90, FALSE);
    for (int i = 0; i < codec->num_components; i++) {
        jpeg_component_info *component = &codec->comp_info[i];
        component->h_samp_factor = TXFI_MAX(i ? coding.chroma_across : coding.across, 1);
        component->v_samp_factor = TXFI_MAX(i ? coding.chroma_down : coding.down, 1);
        if (coding.one_table || coding.three_tables)
            component->dc_tbl_no = component->ac_tbl_no = coding.one_table ? 0 : i;
    }
    codec->restart_interval = coding.restart_interval;
    codec->optimize_coding = coding.optimise;
    codec->arith_code = coding.arithmetic;
    if (coding.progressive)
        jpeg_simple_progression(codec);
    if (coding.separate_scans) {
        codec->scan_info = separate;
        codec->num_scans = TXFI_COUNT(separate);
    }
}

static void ignore_message(j_common_ptr codec, int level)
{
    (void)codec;
    (void)level;
}

jpeg_file jpeg_file_write(const jpeg_picture *picture, jpeg_coding coding)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    errors.emit_message = ignore_message;
    jpeg_create_compress(&codec);
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&codec, &bytes, &size);
    codec.image_width = picture->width;
    codec.image_height = picture->height;
    codec.input_components = 4;
    codec.in_color_space = coding.cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    choose_coding(&codec, coding);
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < picture->height) {
        JSAMPROW row = picture->pixels + (size_t)codec.next_scanline * picture->width * 4;
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return (jpeg_file){bytes, size};
}

static txf_result read_file(void *user, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    const jpeg_file *file = user;
    *got = offset < file->size ? TXFI_MIN(size, file->size - offset) : 0;
    if (*got)
        memcpy(bytes, file->bytes + offset, *got);
    return TXF_OK;
}

txfi_reduced_input jpeg_file_input(jpeg_file *file)
{
    return (txfi_reduced_input){.read = read_file, .user = file};
}

void jpeg_decode_reference(jpeg_file file, uint32_t shift, bool first_scan, jpeg_picture *out)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.bytes, file.size);
    jpeg_read_header(&codec, TRUE);
    codec.scale_denom = 1U << shift;
    codec.out_color_space = JCS_EXT_RGBA;
    codec.buffered_image = first_scan;
    codec.do_block_smoothing = FALSE;
    jpeg_start_decompress(&codec);
    if (first_scan)
        jpeg_start_output(&codec, 1);
    jpeg_picture_resize(out, codec.output_width, codec.output_height);
    while (codec.output_scanline < out->height) {
        JSAMPROW row = out->pixels + (size_t)codec.output_scanline * out->width * 4;
        jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_destroy_decompress(&codec);
}

txf_result jpeg_decode_reduced(txfi_reduced *decoder, txfi_reduced_input input, uint32_t shift, jpeg_picture *out)
{
    out->width = out->height = 0;
    txfi_reduced_info info;
    txf_result result = txfi_reduced_open(decoder, &input, &info);
    if (result == TXF_OK)
        result = txfi_reduced_start(decoder, shift);
    for (txfi_reduced_rows rows = {0}; result == TXF_OK && !rows.finished;) {
        result = txfi_reduced_step(decoder, &rows);
        // The steps' own promises: rows in order, and the last one announced.
        if (rows.first != out->height || rows.width != txfi_divide_up(info.width, 1U << shift) ||
            rows.finished != (rows.first + rows.count == txfi_divide_up(info.height, 1U << shift)))
            abort();
        jpeg_picture_resize(out, rows.width, rows.first + rows.count);
        size_t row_size = (size_t)rows.width * 4;
        for (uint32_t y = 0; y < rows.count; y++)
            memcpy(out->pixels + (rows.first + y) * row_size, rows.pixels + y * rows.stride, row_size);
    }
    return result;
}
