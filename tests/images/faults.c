// Bad files, changing files and too little memory.
#include "base/numbers.h"
#include "images/files.h"
#include "support/blocks.h"

#include <fcntl.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BASELINE, PROGRESSIVE, ARITHMETIC, PNG, INTERLACED, KIND_COUNT };

static test_bytes write_kind(int kind, uint32_t width, uint32_t height)
{
    test_image image = test_photo(width, height, 1);
    jpeg_coding coding = {.across = 2, .down = 2, .progressive = kind == PROGRESSIVE, .arithmetic = kind == ARITHMETIC};
    test_png options = {.type = PNG_COLOR_TYPE_RGB, .interlaced = kind == INTERLACED};
    test_bytes file = kind < PNG ? test_jpeg_write(image, coding) : test_png_write(image, options);
    free(image.rgba);
    return file;
}

static void assert_names(const test_texture *texture, const char *path, const char *cause)
{
    size_t length = strlen(path);
    if (strncmp(texture->message, path, length) != 0 || strncmp(texture->message + length, ": ", 2) != 0 ||
        !strstr(texture->message, cause))
        fail_msg("expected %s and \"%s\" in \"%s\"", path, cause, texture->message);
}

static void assert_refused(test_folder *folder, const char *path, txf_result result, const char *cause)
{
    test_texture texture = test_folder_describe(folder, path);
    assert_int_equal(test_texture_open(&texture), result);
    assert_names(&texture, path, cause);
}

static void test_what_is_no_picture_is_named(void **state)
{
    test_folder *folder = *state;
    assert_refused(folder, "no/such/file.jpg", TXF_ERROR_IO, "No such file");
    assert_refused(folder, folder->name, TXF_ERROR_UNSUPPORTED, "not an ordinary file");
    assert_refused(folder, "/dev/zero", TXF_ERROR_UNSUPPORTED, "not an ordinary file");
    test_folder_add(folder, (test_bytes){malloc(1), 0});
    assert_refused(folder, folder->path, TXF_ERROR_TRUNCATED, "empty");
    test_folder_add(folder, (test_bytes){(uint8_t *)strdup("<html>"), 6});
    assert_refused(folder, folder->path, TXF_ERROR_UNSUPPORTED, "not a picture");
    assert_true(unlink(folder->path) == 0 && mkfifo(folder->path, 0600) == 0);
    assert_refused(folder, folder->path, TXF_ERROR_UNSUPPORTED, "not an ordinary file");
}

static void test_a_long_path_leaves_room_for_the_cause(void **state)
{
    char path[2000] = "";
    for (size_t at = 0; at + 20 < sizeof path; at += 7)
        (void)snprintf(path + at, sizeof path - at, "写真/%%s.jpg");
    test_texture texture = test_folder_describe(*state, path);
    assert_int_equal(test_texture_open(&texture), TXF_ERROR_IO);
    assert_non_null(strstr(texture.message, "/%s.jpg: No such file or directory"));
    assert_memory_equal(texture.message, "...", 3);
    assert_int_not_equal(texture.message[3] & 0xc0, 0x80);
}

static uint8_t *frame_header(test_bytes file, int kind)
{
    const uint8_t markers[] = {[BASELINE] = 0xc0, [PROGRESSIVE] = 0xc2, [ARITHMETIC] = 0xc9};
    return memmem(file.bytes, file.size, (uint8_t[]){0xff, markers[kind], 0, 17}, 4);
}

static void test_twelve_bits_are_refused_by_name(void **state)
{
    test_folder *folder = *state;
    test_bytes file = write_kind(BASELINE, 16, 16);
    frame_header(file, BASELINE)[1] = 0xc1;
    ((uint8_t *)memmem(file.bytes, file.size, "\xff\xc1", 2))[4] = 12;
    test_folder_add(folder, file);
    assert_refused(folder, folder->path, TXF_ERROR_UNSUPPORTED, "12-bit JPEG");
}

static void add_claiming(test_folder *folder, int kind, uint32_t width, uint32_t height)
{
    test_bytes file = write_kind(kind, 16, 16);
    if (kind < PNG) {
        png_save_uint_16(frame_header(file, kind) + 5, height);
        png_save_uint_16(frame_header(file, kind) + 7, width);
    } else {
        png_save_uint_32(file.bytes + 16, width);
        png_save_uint_32(file.bytes + 20, height);
        png_save_uint_32(file.bytes + 29, (png_uint_32)crc32(0, file.bytes + 12, 17));
    }
    test_folder_add(folder, file);
}

static void test_giant_claims_are_refused_from_the_header(void **state)
{
    test_folder *folder = *state;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        add_claiming(folder, kind, 65000, 65000);
        assert_refused(folder, folder->path, TXF_ERROR_LIMIT, "65000x65000 is past the limit");
        add_claiming(folder, kind, 30000, 26000);
        assert_refused(folder, folder->path, TXF_ERROR_TRUNCATED, "too few for a picture of 30000x26000");
    }
    add_claiming(folder, PNG, 1U << 30, 1);
    assert_refused(folder, folder->path, TXF_ERROR_LIMIT, "past the limit");
    assert_int_equal(test_folder_stats(folder).passes, 0);
    assert_in_range(folder->heap.peak_bytes, 0, 2 * TXFI_MIB);
}

// A damaged header may claim millions of pixels. One page of those is enough.
static uint32_t pages_to_load(const test_texture *texture)
{
    return texture->desc.width * texture->desc.height < 200000 ? UINT32_MAX : 1;
}

// Loads the base page and level 0. Returns how many messages they gave.
static int load_damaged(test_folder *folder, test_texture *texture, test_image *image)
{
    int messages = 0;
    *image = (test_image){0};
    for (int turn = 0; turn < 2 && texture->result == TXF_OK; turn++) {
        test_load *load = turn == 0 ? test_load_base(texture) : test_load_pages(texture, 0, 0, pages_to_load(texture));
        test_load_run(load, UINT32_MAX);
        if (turn == 1 && texture->result == TXF_OK && pages_to_load(texture) > 1)
            *image = test_load_image(load);
        test_load_free(load);
        if (texture->result != TXF_OK || texture->message[0]) {
            assert_names(texture, folder->path, "");
            messages++;
        }
    }
    return messages;
}

static void test_a_cut_file_shows_what_it_has(void **state)
{
    test_folder *folder = *state;
    test_image whole = test_photo(320, 300, 1);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        test_bytes file = write_kind(kind, whole.width, whole.height);
        file.size = file.size * 6 / 10;
        test_texture texture = test_folder_add(folder, file);
        test_image got;
        assert_int_equal(load_damaged(folder, &texture, &got), 1);
        assert_int_equal(texture.result, TXF_OK);
        size_t rows = kind == PROGRESSIVE || kind == INTERLACED ? whole.height : whole.height / 3;
        assert_in_range(test_psnr(got.rgba, whole.rgba, rows * whole.width, 0, 4), 26, 99);
        free(got.rgba);
    }
    free(whole.rgba);
}

// A cut is either reported or harmless.
static void test_files_cut_anywhere(void **state)
{
    test_folder *folder = *state;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        test_bytes file = write_kind(kind, 260, 40);
        test_texture texture = test_folder_add(folder, write_kind(kind, 260, 40));
        test_image whole = test_texture_level(&texture, 0), got;
        for (size_t size = 0; size < file.size;
             size += size < 300 || size + 100 > file.size ? 1 : 1 + file.size / 200) {
            assert_int_equal(test_folder_restart(folder, (txf_images_desc){.spill_bytes = 1}), TXF_OK);
            test_file_write(folder->path, (test_bytes){file.bytes, size});
            texture = test_folder_describe(folder, folder->path);
            int messages = load_damaged(folder, &texture, &got);
            // In its last row of blocks, an arithmetic-coded file that is cut cannot be told from a whole one.
            if (kind == ARITHMETIC)
                got.height = whole.height = TXFI_MIN(whole.height, 30U);
            if (messages == 0 && test_image_distance(got, whole) != 0)
                fail_msg("kind %d, cut at %zu of %zu, is wrong and not reported", kind, size, file.size);
            free(got.rgba);
        }
        free(whole.rgba);
        free(file.bytes);
    }
}

static void test_damaged_files_give_a_picture_or_a_named_error(void **state)
{
    test_folder *folder = *state;
    uint64_t seed = 1;
    // Nor do the libraries say anything by themselves.
    FILE *errors = tmpfile();
    int saved = dup(STDERR_FILENO), noticed = 0;
    assert_true(errors && saved >= 0 && dup2(fileno(errors), STDERR_FILENO) >= 0);
    for (int round = 0; round < 600; round++) {
        test_bytes file = write_kind(round % KIND_COUNT, 260, 24);
        for (int i = 0; i < 3; i++)
            file.bytes[test_below(&seed, (uint32_t)file.size)] ^= (uint8_t)(1U << test_below(&seed, 8));
        test_texture texture = test_folder_add(folder, file);
        test_image got;
        noticed += load_damaged(folder, &texture, &got) > 0;
        free(got.rgba);
    }
    off_t said = lseek(STDERR_FILENO, 0, SEEK_END);
    assert_true(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0 && fclose(errors) == 0);
    assert_int_equal(said, 0);
    assert_in_range(noticed, 200, 600);
}

static void test_a_changed_file_starts_afresh(void **state)
{
    test_folder *folder = *state;
    test_texture texture = test_folder_add(folder, write_kind(PNG, 100, 100));
    test_image before = test_texture_level(&texture, 0);

    test_image other = test_photo(100, 100, 2);
    test_bytes file = test_png_write(other, (test_png){.type = PNG_COLOR_TYPE_RGB});
    struct stat old;
    assert_int_equal(stat(folder->path, &old), 0);
    test_file_write(folder->path, file);
    assert_int_equal(utimensat(AT_FDCWD, folder->path, (struct timespec[]){old.st_atim, old.st_mtim}, 0), 0);
    assert_int_equal(test_texture_open(&texture), TXF_ERROR_CHANGED);
    assert_names(&texture, folder->path, "changed");

    texture.desc.width = texture.desc.height = 0;
    test_image after = test_texture_level(&texture, 0);
    assert_int_equal(test_image_distance(after, other), 0);

    // A file that is merely gone still shows what was read of it.
    assert_int_equal(unlink(folder->path), 0);
    assert_int_equal(test_texture_open(&texture), TXF_OK);
    free(before.rgba);
    free(after.rgba);
    free(other.rgba);
    free(file.bytes);
}

static void test_survives_out_of_memory(void **state)
{
    test_folder *folder = *state;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        test_image image = test_photo(300, 140, 1);
        test_png options = {.gamma = 1, .orientation = 6, .interlaced = kind == INTERLACED};
        test_bytes file = kind < PNG ? write_kind(kind, 300, 140) : test_png_write(image, options);
        file.size -= file.size / 10;
        test_texture texture = test_folder_add(folder, file);
        test_image whole = test_texture_level(&texture, 0), got = {0};
        for (folder->heap.fail_at = 1;; folder->heap.fail_at++) {
            txf_result result = test_folder_restart(folder, (txf_images_desc){.store_bytes = 100 * TXFI_KIB});
            if (result == TXF_OK) {
                texture = test_folder_describe(folder, folder->path);
                load_damaged(folder, &texture, &got);
                result = texture.result;
            }
            // Doing without the store is no failure.
            assert_true(result == TXF_OK ? test_image_distance(got, whole) == 0 : result == TXF_ERROR_MEMORY);
            free(got.rgba);
            got.rgba = NULL;
            if (!folder->heap.failed) {
                assert_int_equal(result, TXF_OK);
                break;
            }
        }
        folder->heap.fail_at = 0;
        free(whole.rgba);
        free(image.rgba);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(test_what_is_no_picture_is_named),
        FOLDER_TEST(test_a_long_path_leaves_room_for_the_cause),
        FOLDER_TEST(test_twelve_bits_are_refused_by_name),
        FOLDER_TEST(test_giant_claims_are_refused_from_the_header),
        FOLDER_TEST(test_a_cut_file_shows_what_it_has),
        FOLDER_TEST(test_files_cut_anywhere),
        FOLDER_TEST(test_damaged_files_give_a_picture_or_a_named_error),
        FOLDER_TEST(test_a_changed_file_starts_afresh),
        FOLDER_TEST(test_survives_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
