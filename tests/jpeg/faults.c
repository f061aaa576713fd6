// The reduced JPEG decoder with odd, cut and damaged files, and with failing reads and memory.
#include "base/numbers.h"
#include "files.h"
#include "fuzz/fuzz.h"
#include "images/jpeg/reduced_header.h"
#include "support/sweep.h"

#include <stdlib.h>
#include <string.h>

// A file to change, and what it showed before.
typedef struct subject {
    txfi_reduced *decoder;
    jpeg_file file;
    uint32_t shift;
    jpeg_picture whole, got;
} subject;

static txf_result decode(subject *self)
{
    return jpeg_decode_reduced(self->decoder, jpeg_file_input(&self->file), self->shift, &self->got);
}

static subject subject_of(jpeg_picture source, jpeg_coding coding)
{
    subject self = {
        .decoder = txfi_reduced_create(&(txf_allocator){0}, txfi_isa_best()),
        .file = jpeg_file_write(&source, coding),
        .shift = coding.progressive ? 3 : 2,
    };
    free(source.pixels);
    jpeg_decode_reduced(self.decoder, jpeg_file_input(&self.file), self.shift, &self.whole);
    return self;
}

static subject small_subject(jpeg_coding coding)
{
    return subject_of(jpeg_picture_paint(75, 90, 10, 1), coding);
}

// Fills several windows.
static subject large_subject(jpeg_coding coding)
{
    return subject_of(jpeg_picture_paint(640, 640, 60, 1), coding);
}

static void release(subject *self)
{
    txfi_reduced_destroy(self->decoder);
    free(self->file.bytes);
    free(self->whole.pixels);
    free(self->got.pixels);
}

static void assert_unchanged(subject *self)
{
    assert_int_equal(decode(self), TXF_OK);
    assert_int_equal(self->got.height, self->whole.height);
    assert_true(jpeg_picture_begins_with(&self->whole, &self->got));
}

static size_t find_marker(const subject *self, uint8_t marker, size_t from)
{
    const uint8_t *found = memmem(self->file.bytes + from, self->file.size - from, (uint8_t[]){0xff, marker}, 2);
    assert_non_null(found);
    return (size_t)(found - self->file.bytes);
}

static size_t segment_size(const subject *self, size_t at)
{
    return 2 + (size_t)self->file.bytes[at + 2] * 256 + self->file.bytes[at + 3];
}

static size_t scan_start(const subject *self)
{
    size_t at = find_marker(self, TXFI_MARKER_SOS, 0);
    return at + segment_size(self, at);
}

// Replaces `removed` bytes with `added` ones of 0xff, and returns those.
static uint8_t *splice(subject *self, size_t at, size_t removed, size_t added)
{
    uint8_t *bytes = realloc(self->file.bytes, self->file.size + added);
    if (!bytes)
        abort();
    memmove(bytes + at + added, bytes + at + removed, self->file.size - at - removed);
    self->file = (jpeg_file){bytes, self->file.size + added - removed};
    return memset(bytes + at, 0xff, added);
}

static void remove_segment(subject *self, uint8_t marker)
{
    size_t at = find_marker(self, marker, 0);
    splice(self, at, segment_size(self, at), 0);
}

static void test_other_codings_are_declined(void **state)
{
    (void)state;
    static const jpeg_coding codings[] = {
        {.rgb = true}, {.cmyk = true}, {.arithmetic = true}, {.separate_scans = true},
        {.across = 3}, {.down = 4},    {.chroma_across = 2},
    };
    for (size_t i = 0; i < TXFI_COUNT(codings); i++) {
        subject self = small_subject(codings[i]);
        assert_int_equal(decode(&self), TXF_ERROR_UNSUPPORTED);
        release(&self);
    }
}

// The last file's tables must not stand in for them.
static void test_missing_segments_are_declined(void **state)
{
    (void)state;
    static const uint8_t markers[] = {TXFI_MARKER_DHT, TXFI_MARKER_DQT, TXFI_MARKER_SOF0};
    for (size_t i = 0; i < TXFI_COUNT(markers); i++) {
        subject self = small_subject((jpeg_coding){0});
        remove_segment(&self, markers[i]);
        assert_int_equal(decode(&self), TXF_ERROR_UNSUPPORTED);
        release(&self);
    }
}

static void test_bad_fields_are_declined(void **state)
{
    (void)state;
    static const struct {
        uint8_t marker, offset, value;
    } edits[] = {
        {TXFI_MARKER_SOF0, 4, 12},    // Precision.
        {TXFI_MARKER_SOF0, 6, 0},     // Height.
        {TXFI_MARKER_SOF0, 8, 0},     // Width.
        {TXFI_MARKER_SOF0, 11, 0x10}, // Sampling.
        {TXFI_MARKER_SOF0, 12, 4},    // Quantiser.
        {TXFI_MARKER_DQT, 4, 0x10},   // 16 bits, in too short a segment.
        {TXFI_MARKER_DHT, 4, 4},      // Slot.
        {TXFI_MARKER_DHT, 5, 2},      // More codes than there is room for.
        {TXFI_MARKER_DHT, 21, 16},    // The size of a DC term.
        {TXFI_MARKER_SOS, 5, 2},      // The order of components.
        {TXFI_MARKER_SOS, 6, 0x0f},   // Table.
    };
    for (size_t i = 0; i < TXFI_COUNT(edits); i++) {
        subject self = small_subject((jpeg_coding){0});
        self.file.bytes[find_marker(&self, edits[i].marker, 0) + edits[i].offset] = edits[i].value;
        assert_int_equal(decode(&self), TXF_ERROR_UNSUPPORTED);
        release(&self);
    }
}

static void test_colour_space_is_judged_as_libjpeg_does(void **state)
{
    (void)state;
    subject self = small_subject((jpeg_coding){.rgb = true});
    size_t transform = find_marker(&self, TXFI_MARKER_APP14, 0) + 15;
    self.file.bytes[transform] = 1;
    assert_int_equal(decode(&self), TXF_OK);
    // Now only the components' names tell.
    remove_segment(&self, TXFI_MARKER_APP14);
    assert_int_equal(decode(&self), TXF_ERROR_UNSUPPORTED);
    release(&self);

    self = small_subject((jpeg_coding){0});
    remove_segment(&self, TXFI_MARKER_APP0);
    assert_unchanged(&self);
    release(&self);
}

static void test_harmless_oddities_change_nothing(void **state)
{
    (void)state;
    subject self = large_subject((jpeg_coding){.restart_interval = 7});
    splice(&self, self.file.size - 2, 0, 2);
    splice(&self, find_marker(&self, TXFI_MARKER_RST0 + 3, scan_start(&self)), 0, 200000);
    splice(&self, find_marker(&self, 0, scan_start(&self)), 0, 1);
    splice(&self, find_marker(&self, TXFI_MARKER_DHT, 0), 0, 5);
    assert_unchanged(&self);
    // The longest segments, of kinds that are skipped and kinds that are read.
    for (uint32_t marker = TXFI_MARKER_APP0; marker <= TXFI_MARKER_APP15; marker += 7)
        splice(&self, 2, 0, 2 + 65535)[1] = (uint8_t)marker;
    assert_unchanged(&self);
    memset(splice(&self, self.file.size, 0, 1000), 0x55, 900);
    assert_unchanged(&self);
    self.file.size -= 1004;
    assert_unchanged(&self);
    release(&self);
}

// Some encoders pad with zeros. A flat block is 001010 in the usual tables, and 00 in optimised ones.
static void test_zeros_before_restart_markers(void **state)
{
    (void)state;
    for (uint32_t optimise = 0; optimise < 2; optimise++) {
        jpeg_picture source = jpeg_picture_paint(1600, 400, 0, 1);
        memset(source.pixels, 128, source.capacity);
        subject self = subject_of(source, (jpeg_coding){.grey = true, .restart_interval = 1, .optimise = optimise});
        for (size_t at = scan_start(&self); at < self.file.size; at += 3) {
            assert_int_equal(self.file.bytes[at], optimise ? 0x3f : 0x2b);
            self.file.bytes[at] &= optimise ? 0xc0 : 0xfc;
        }
        assert_unchanged(&self);
        release(&self);
    }
}

static void check_cuts(subject self, size_t step)
{
    size_t start = scan_start(&self);
    size_t end = find_marker(&self, self.shift == 3 ? TXFI_MARKER_DHT : TXFI_MARKER_EOI, start);
    uint32_t rows = 0;
    for (self.file.size = 0; self.file.size < end; self.file.size += step) {
        assert_int_equal(decode(&self), self.file.size < start ? TXF_ERROR_UNSUPPORTED : TXF_ERROR_TRUNCATED);
        assert_true(jpeg_picture_begins_with(&self.whole, &self.got));
        assert_in_range(self.got.height, rows, self.whole.height - 1);
        rows = self.got.height;
    }
    assert_true(rows >= self.whole.height * 3 / 4);
    self.file.size = end;
    assert_unchanged(&self);
    release(&self);
}

static void test_a_cut_file_gives_its_sound_rows(void **state)
{
    (void)state;
    check_cuts(small_subject((jpeg_coding){.across = 2, .down = 2}), 1);
    check_cuts(small_subject((jpeg_coding){.down = 2, .restart_interval = 3, .optimise = true}), 1);
    check_cuts(small_subject((jpeg_coding){.across = 2, .down = 2, .progressive = true}), 1);
    check_cuts(large_subject((jpeg_coding){.restart_interval = 1}), 4099);
}

static void assert_damaged_near_middle(subject *self)
{
    assert_int_equal(decode(self), TXF_ERROR_CORRUPT);
    assert_in_range(self->got.height, self->whole.height * 4 / 10, self->whole.height * 6 / 10);
    assert_true(jpeg_picture_begins_with(&self->whole, &self->got));
    release(self);
}

static void test_damage_ends_the_picture(void **state)
{
    (void)state;
    static const uint8_t ones[] = {0xff, 0, 0xff, 0, 0xff, 0, 0xff, 0, 0xff, 0, 0xff, 0};
    subject self = large_subject((jpeg_coding){0});
    memcpy(splice(&self, find_marker(&self, 0, self.file.size / 2), 0, sizeof ones), ones, sizeof ones);
    assert_damaged_near_middle(&self);

    self = large_subject((jpeg_coding){0});
    splice(&self, find_marker(&self, 0, self.file.size / 2), 0, 2)[1] = TXFI_MARKER_RST0;
    assert_damaged_near_middle(&self);

    // A lost marker, a lost interval, and a byte too many.
    for (uint32_t kind = 0; kind < 3; kind++) {
        self = large_subject((jpeg_coding){.restart_interval = 5});
        size_t at = find_marker(&self, TXFI_MARKER_RST0, self.file.size / 2);
        if (kind == 2)
            *splice(&self, at, 0, 1) = 0x12;
        else
            splice(&self, at, kind ? find_marker(&self, TXFI_MARKER_RST0 + 1, at) - at : 2, 0);
        assert_damaged_near_middle(&self);
    }
}

typedef struct failing_input {
    txfi_reduced_input sound;
    uint32_t reads, fail_at;
    uint64_t next_offset;
} failing_input;

static txf_result read_or_fail(void *user, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    failing_input *input = user;
    assert_true(offset >= input->next_offset && input->reads < input->fail_at);
    input->next_offset = offset + size;
    return ++input->reads == input->fail_at ? TXF_ERROR_IO
                                            : input->sound.read(input->sound.user, offset, bytes, size, got);
}

static void test_a_failed_read_is_passed_on(void **state)
{
    (void)state;
    subject self = large_subject((jpeg_coding){.restart_interval = 40});
    for (uint32_t fail_at = 1;; fail_at++) {
        failing_input input = {.sound = jpeg_file_input(&self.file), .fail_at = fail_at};
        txf_result result = jpeg_decode_reduced(self.decoder, (txfi_reduced_input){read_or_fail, &input}, 2, &self.got);
        assert_true(jpeg_picture_begins_with(&self.whole, &self.got));
        assert_int_equal(result, input.reads == fail_at ? TXF_ERROR_IO : TXF_OK);
        if (result == TXF_OK) {
            assert_true(fail_at > 4);
            break;
        }
    }
    release(&self);
}

static void test_running_out_of_memory(void **state)
{
    (void)state;
    subject self = small_subject((jpeg_coding){0});
    txfi_reduced_destroy(self.decoder);
    for (test_sweep sweep = {0}; test_sweep_next(&sweep);) {
        txf_allocator allocator = test_sweep_allocator(&sweep);
        self.decoder = txfi_reduced_create(&allocator, txfi_isa_best());
        assert_true(!self.decoder == sweep.failed);
        if (self.decoder) {
            txf_result result = decode(&self);
            test_sweep_expect(&sweep, result, TXF_ERROR_MEMORY);
            sweep.paused = true;
            assert_unchanged(&self);
        }
        txfi_reduced_destroy(self.decoder);
    }
    self.decoder = NULL;
    release(&self);
}

static void test_calls_out_of_order_are_refused(void **state)
{
    (void)state;
    subject self = small_subject((jpeg_coding){0});
    txfi_reduced_input input = jpeg_file_input(&self.file);
    txfi_reduced_info info;
    txfi_reduced_rows rows;
    assert_int_equal(txfi_reduced_step(self.decoder, &rows), TXF_ERROR_ARGUMENT);
    assert_int_equal(txfi_reduced_start(self.decoder, 3), TXF_ERROR_ARGUMENT);
    assert_int_equal(txfi_reduced_open(self.decoder, &input, &info), TXF_OK);
    assert_int_equal(txfi_reduced_start(self.decoder, 0), TXF_ERROR_UNSUPPORTED);
    assert_int_equal(txfi_reduced_start(self.decoder, 4), TXF_ERROR_UNSUPPORTED);
    assert_int_equal(txfi_reduced_step(self.decoder, &rows), TXF_ERROR_ARGUMENT);
    assert_int_equal(txfi_reduced_start(self.decoder, 3), TXF_OK);
    assert_unchanged(&self);
    release(&self);
}

static void mutate(subject *self, uint64_t *seed)
{
    size_t at = test_below(seed, (uint32_t)(test_below(seed, 3) ? self->file.size : 400) - 8);
    switch (test_below(seed, 5)) {
    case 0: self->file.bytes[at] ^= (uint8_t)(1U << test_below(seed, 8)); break;
    case 1: self->file.bytes[at] = (uint8_t)test_random(seed); break;
    case 2: splice(self, at, 0, 2)[1] = (uint8_t)(TXFI_MARKER_RST0 + test_below(seed, 10)); break;
    case 3: splice(self, at, test_below(seed, 8), 0); break;
    default: memset(self->file.bytes + at, 0, 8); break;
    }
}

static void test_mutated_files(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 1500; round++) {
        jpeg_coding coding = {
            .across = 1 << test_below(&seed, 3),
            .down = 1 << test_below(&seed, 2),
            .restart_interval = test_below(&seed, 3),
            .grey = test_below(&seed, 5) == 0,
            .optimise = test_below(&seed, 2),
            .progressive = test_below(&seed, 5) == 0,
        };
        subject self = round % 64 ? small_subject(coding) : large_subject(coding);
        for (uint32_t edits = 1 + test_below(&seed, 3); edits; edits--)
            mutate(&self, &seed);
        fuzz_try(self.file.bytes, self.file.size);
        release(&self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_other_codings_are_declined),
        cmocka_unit_test(test_missing_segments_are_declined),
        cmocka_unit_test(test_bad_fields_are_declined),
        cmocka_unit_test(test_colour_space_is_judged_as_libjpeg_does),
        cmocka_unit_test(test_harmless_oddities_change_nothing),
        cmocka_unit_test(test_zeros_before_restart_markers),
        cmocka_unit_test(test_a_cut_file_gives_its_sound_rows),
        cmocka_unit_test(test_damage_ends_the_picture),
        cmocka_unit_test(test_a_failed_read_is_passed_on),
        cmocka_unit_test(test_running_out_of_memory),
        cmocka_unit_test(test_calls_out_of_order_are_refused),
        cmocka_unit_test(test_mutated_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
