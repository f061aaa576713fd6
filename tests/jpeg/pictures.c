// The reduced JPEG decoder gives the right picture for every sound file that it takes.
#include "base/numbers.h"
#include "files.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

static const jpeg_coding samplings[] = {
    {.across = 1},
    {.across = 2},
    {.down = 2},
    {.across = 2, .down = 2},
    {.across = 4},
    {.across = 4, .down = 2},
    {.across = 2, .down = 2, .chroma_down = 2},
    {.across = 2, .down = 2, .chroma_across = 2},
    {.across = 3, .chroma_across = 3},
    {.down = 2, .chroma_down = 2},
    {.grey = true},
    {.grey = true, .across = 3, .down = 2},
};

static int create_decoder(void **state)
{
    *state = txfi_reduced_create(&(txf_allocator){0}, txfi_isa_best());
    return *state ? 0 : -1;
}

static int destroy_decoder(void **state)
{
    txfi_reduced_destroy(*state);
    return 0;
}

static jpeg_picture decode(txfi_reduced *decoder, jpeg_file file, uint32_t shift)
{
    jpeg_picture picture = {0};
    assert_int_equal(jpeg_decode_reduced(decoder, jpeg_file_input(&file), shift, &picture), TXF_OK);
    return picture;
}

static jpeg_file paint_file(uint32_t width, uint32_t height, uint32_t grain, jpeg_coding coding)
{
    jpeg_picture source = jpeg_picture_paint(width, height, grain, width + height);
    jpeg_file file = jpeg_file_write(&source, coding);
    free(source.pixels);
    return file;
}

typedef struct difference {
    double db;
    int most;
} difference;

static difference compare(const jpeg_picture *got, const jpeg_picture *wanted)
{
    assert_int_equal(got->width, wanted->width);
    assert_int_equal(got->height, wanted->height);
    size_t size = (size_t)got->width * got->height * 4;
    double squares = 1e-9;
    int most = 0;
    for (size_t i = 0; i < size; i++) {
        int error = abs(got->pixels[i] - wanted->pixels[i]);
        squares += error * error;
        most = TXFI_MAX(most, error);
    }
    return (difference){.db = 10 * log10(255.0 * 255 * 0.75 * (double)size / squares), .most = most};
}

static difference from_reference(txfi_reduced *decoder, jpeg_file file, uint32_t shift, bool first_scan)
{
    jpeg_picture got = decode(decoder, file, shift);
    jpeg_picture wanted = {0};
    jpeg_decode_reference(file, shift, first_scan, &wanted);
    difference result = compare(&got, &wanted);
    free(got.pixels);
    free(wanted.pixels);
    return result;
}

// A full decode, averaged down. The source's sides are multiples of 8.
static jpeg_picture true_picture(jpeg_file file, uint32_t shift)
{
    jpeg_picture full = {0};
    jpeg_picture small = {0};
    jpeg_decode_reference(file, 0, false, &full);
    jpeg_picture_resize(&small, full.width >> shift, full.height >> shift);
    uint32_t side = 1U << shift;
    for (uint32_t i = 0; i < small.width * small.height * 4; i++) {
        const uint8_t *corner = full.pixels + (i / 4 / small.width * full.width + i / 4 % small.width) * side * 4;
        uint32_t sum = side * side / 2;
        for (uint32_t j = 0; j < side * side; j++)
            sum += corner[(j / side * full.width + j % side) * 4 + i % 4];
        small.pixels[i] = (uint8_t)(sum >> 2 * shift);
    }
    free(full.pixels);
    return small;
}

// Chroma that is blocky, or half a sample out of place, loses several decibels here.
static void test_every_sampling_is_about_as_true_as_libjpeg(void **state)
{
    for (size_t i = 0; i < TXFI_COUNT(samplings); i++) {
        jpeg_file file = paint_file(328, 200, 2, samplings[i]);
        for (uint32_t shift = 1; shift <= 3; shift++) {
            jpeg_picture truth = true_picture(file, shift);
            jpeg_picture got = decode(*state, file, shift);
            jpeg_picture peer = {0};
            jpeg_decode_reference(file, shift, false, &peer);
            double db = compare(&got, &truth).db;
            double least = fmin(compare(&peer, &truth).db - 0.5, 40);
            if (db < least)
                fail_msg("sampling %zu, shift %u: %.1f dB, not %.1f", i, shift, db, least);
            free(truth.pixels);
            free(got.pixels);
            free(peer.pixels);
        }
        free(file.bytes);
    }
}

static void test_every_small_size_agrees_with_libjpeg(void **state)
{
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 600; round++) {
        jpeg_coding coding = samplings[round % TXFI_COUNT(samplings)];
        jpeg_file file = paint_file(1 + round / 12, 1 + test_below(&seed, 36), 0, coding);
        for (uint32_t shift = 1; shift <= 3; shift++)
            assert_in_range(from_reference(*state, file, shift, false).most, 0, coding.across == 4 ? 48 : 32);
        free(file.bytes);
    }
}

static void test_dc_terms_are_libjpegs(void **state)
{
    // The lowest quality has 16-bit quantisation tables.
    static const int qualities[] = {3, 50, 100};
    for (size_t i = 0; i < TXFI_COUNT(qualities); i++) {
        jpeg_file file = paint_file(701, 403, 90, (jpeg_coding){.quality = qualities[i]});
        assert_in_range(from_reference(*state, file, 3, false).most, 0, 3);
        free(file.bytes);
    }
}

// By definition: the full inverse transform of the lowest side x side terms, averaged over one sample's square.
static double sample_of(const JCOEF *terms, const UINT16 *quantiser, uint32_t side, uint32_t x, uint32_t y)
{
    double means[2][4] = {{0}};
    for (uint32_t u = 0; u < side; u++) {
        for (uint32_t i = 0; i < 8 / side; i++) {
            uint32_t places[2] = {x * (8 / side) + i, y * (8 / side) + i};
            for (uint32_t axis = 0; axis < 2; axis++)
                means[axis][u] += cos((2 * places[axis] + 1) * u * M_PI / 16) * (u ? 0.5 : sqrt(0.125)) * side / 8;
        }
    }
    double sum = 128;
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t term = i / side * 8 + i % side;
        sum += terms[term] * quantiser[term] * means[0][i % side] * means[1][i / side];
    }
    return fmin(fmax(sum, 0), 255);
}

static void check_samples(jpeg_file file, const jpeg_picture *got, uint32_t side)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.bytes, file.size);
    jpeg_read_header(&codec, TRUE);
    jvirt_barray_ptr blocks = jpeg_read_coefficients(&codec)[0];
    for (uint32_t y = 0; y < got->height; y++) {
        JBLOCKROW row = codec.mem->access_virt_barray((j_common_ptr)&codec, blocks, y / side, 1, FALSE)[0];
        for (uint32_t x = 0; x < got->width; x++) {
            double wanted = sample_of(row[x / side], codec.quant_tbl_ptrs[0]->quantval, side, x % side, y % side);
            assert_true(fabs(got->pixels[(y * got->width + x) * 4] - wanted) < 0.51);
        }
    }
    jpeg_destroy_decompress(&codec);
}

static void test_samples_follow_from_the_kept_terms(void **state)
{
    static const int qualities[] = {20, 75, 100};
    for (size_t i = 0; i < TXFI_COUNT(qualities); i++) {
        jpeg_file file = paint_file(2200, 40, 200, (jpeg_coding){.grey = true, .quality = qualities[i]});
        for (uint32_t shift = 1; shift <= 3; shift++) {
            jpeg_picture got = decode(*state, file, shift);
            check_samples(file, &got, 8U >> shift);
            free(got.pixels);
        }
        free(file.bytes);
    }
}

static void assert_same(const jpeg_picture *got, const jpeg_picture *wanted)
{
    assert_int_equal(compare(got, wanted).most, 0);
}

// Flat bands are where lanes do not meet, and where a window holds more blocks than the index.
static jpeg_picture paint_with_band(uint64_t *seed)
{
    static const uint32_t grains[] = {0, 3, 20, 250};
    jpeg_picture source =
        jpeg_picture_paint(1 + test_below(seed, 900), 1 + test_below(seed, 600), grains[test_below(seed, 4)], *seed);
    size_t row_size = (size_t)source.width * 4;
    uint32_t top = test_below(seed, source.height);
    memset(source.pixels + top * row_size, 128, test_below(seed, source.height - top) * row_size);
    return source;
}

// The same terms in other codes meet the lanes and windows at other places.
static void test_entropy_coding_and_instruction_set_change_nothing(void **state)
{
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 48; round++) {
        jpeg_picture source = paint_with_band(&seed);
        jpeg_coding coding = samplings[round % TXFI_COUNT(samplings)];
        coding.quality = test_below(&seed, 3) ? 1 + (int)test_below(&seed, 100) : 100;
        coding.progressive = test_below(&seed, 6) == 0;
        uint32_t shift = coding.progressive ? 3 : 1 + test_below(&seed, 3);
        jpeg_file plain = jpeg_file_write(&source, coding);
        jpeg_picture wanted = decode(*state, plain, shift);
        for (uint32_t isa = 0; isa <= txfi_isa_best(); isa++) {
            uint32_t tables = test_below(&seed, 4);
            coding.one_table = tables == 1;
            coding.three_tables = tables == 2;
            coding.optimise = coding.three_tables || test_below(&seed, 2);
            coding.restart_interval = test_below(&seed, 1U << test_below(&seed, 10));
            jpeg_file file = jpeg_file_write(&source, coding);
            txfi_reduced *decoder = txfi_reduced_create(&(txf_allocator){0}, (txfi_isa)isa);
            jpeg_picture got = decode(decoder, file, shift);
            assert_same(&got, &wanted);
            txfi_reduced_destroy(decoder);
            free(got.pixels);
            free(file.bytes);
        }
        free(wanted.pixels);
        free(plain.bytes);
        free(source.pixels);
    }
}

// With optimised tables a flat block is two bits, and a window holds many restart markers.
static void test_large_flat_pictures(void **state)
{
    jpeg_picture source = {0};
    jpeg_picture_resize(&source, 2000, 1500);
    memset(source.pixels, 128, source.capacity);
    for (uint32_t i = 0; i < 8; i++) {
        jpeg_coding coding = {.across = 2, .down = 2, .grey = i & 1, .optimise = i & 2, .restart_interval = i / 4};
        jpeg_file file = jpeg_file_write(&source, coding);
        assert_int_equal(from_reference(*state, file, 3, false).most, 0);
        free(file.bytes);
    }
    free(source.pixels);
}

// Each block runs to its last term and is like the one before, so a lane that guessed wrong stays wrong.
static void test_dense_repeating_blocks(void **state)
{
    jpeg_picture source = {0};
    jpeg_picture_resize(&source, 800, 600);
    for (uint32_t i = 0; i < source.capacity; i++)
        source.pixels[i] = (i / 4 + i / 4 / source.width) % 2 ? 255 : 0;
    for (int optimise = 0; optimise < 2; optimise++) {
        jpeg_file file = jpeg_file_write(&source, (jpeg_coding){.quality = 100, .optimise = optimise});
        assert_in_range(from_reference(*state, file, 3, false).most, 0, 1);
        free(file.bytes);
    }
    free(source.pixels);
}

static void test_widest_and_tallest_pictures(void **state)
{
    for (uint32_t i = 0; i < 2; i++) {
        jpeg_file file = paint_file(i ? 65500 : 3, i ? 17 : 65500, 4, (jpeg_coding){.across = 2, .down = 2});
        for (uint32_t shift = 1; shift <= 3; shift++)
            assert_true(from_reference(*state, file, shift, false).db > 38);
        free(file.bytes);
    }
}

static void test_first_scan_of_progressive_files(void **state)
{
    for (size_t i = 0; i < TXFI_COUNT(samplings); i++) {
        jpeg_coding coding = samplings[i];
        coding.progressive = true;
        jpeg_file file = paint_file(328, 200, 2, coding);
        jpeg_picture truth = true_picture(file, 3);
        jpeg_picture got = decode(*state, file, 3);
        jpeg_picture peer = {0};
        jpeg_decode_reference(file, 3, true, &peer);
        assert_true(compare(&got, &truth).db > compare(&peer, &truth).db - 0.5);
        assert_int_equal(jpeg_decode_reduced(*state, jpeg_file_input(&file), 2, &got), TXF_ERROR_UNSUPPORTED);
        free(truth.pixels);
        free(got.pixels);
        free(peer.pixels);
        free(file.bytes);
    }
}

static void test_memory_follows_width_and_is_kept(void **state)
{
    (void)state;
    test_heap heap = {0};
    txf_allocator allocator = test_allocator(&heap);
    txfi_reduced *decoder = txfi_reduced_create(&allocator, txfi_isa_best());
    static const uint32_t sizes[][2] = {{600, 16}, {600, 3000}, {130, 50}};
    uint32_t first_allocations = 0;
    for (size_t i = 0; i < TXFI_COUNT(sizes); i++) {
        jpeg_file file = paint_file(sizes[i][0], sizes[i][1], 9, (jpeg_coding){.optimise = true});
        free(decode(decoder, file, 2).pixels);
        first_allocations = i ? first_allocations : heap.allocations;
        assert_int_equal(heap.allocations, first_allocations);
        assert_int_equal(heap.live_bytes, txfi_reduced_bytes(decoder));
        free(file.bytes);
    }
    assert_in_range(heap.peak_bytes, 1, 600 * TXFI_KIB);
    txfi_reduced_destroy(decoder);
    assert_int_equal(heap.live_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_sampling_is_about_as_true_as_libjpeg),
        cmocka_unit_test(test_every_small_size_agrees_with_libjpeg),
        cmocka_unit_test(test_dc_terms_are_libjpegs),
        cmocka_unit_test(test_samples_follow_from_the_kept_terms),
        cmocka_unit_test(test_entropy_coding_and_instruction_set_change_nothing),
        cmocka_unit_test(test_large_flat_pictures),
        cmocka_unit_test(test_dense_repeating_blocks),
        cmocka_unit_test(test_widest_and_tallest_pictures),
        cmocka_unit_test(test_first_scan_of_progressive_files),
        cmocka_unit_test(test_memory_follows_width_and_is_kept),
    };
    return cmocka_run_group_tests(tests, create_decoder, destroy_decoder);
}
