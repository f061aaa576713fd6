// The cache saves the work, and never changes the picture.
#include "base/numbers.h"
#include "catalog/runs.h"
#include "images/rig.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "cache/cache.sqlite"

enum { PHOTOS = 16, SIZE = 256 };

typedef struct seen {
    uint64_t pixels, decoded;
    uint32_t storage_messages;
} seen;

static seen look(txf_catalog_desc desc, uint32_t size)
{
    test_run run = {0};
    assert_int_equal(run_start(&run, NULL, desc), TXF_OK);
    seen result = {.pixels = run_pixels(&run, size)};
    result.decoded = run_end(&run);
    result.storage_messages = run.messages[TXF_MESSAGE_STORAGE];
    return result;
}

static uint64_t true_pixels(uint32_t size)
{
    return look((txf_catalog_desc){.no_cache = true}, size).pixels;
}

static void expect_look(uint32_t size, uint64_t decoded)
{
    seen result = look((txf_catalog_desc){0}, size);
    assert_int_equal(result.pixels, true_pixels(size));
    assert_int_equal(result.decoded, decoded);
    assert_int_equal(result.storage_messages, 0);
}

static uint64_t cache_bytes(uint64_t limit)
{
    txf_cache_info info;
    assert_int_equal(txf_cache_trim("cache", limit, NULL, &info), TXF_OK);
    return info.bytes;
}

static void test_viewing_fills_the_cache_with_the_same_pixels(void **state)
{
    (void)state;
    write_photos(PHOTOS);
    expect_look(SIZE, PHOTOS);
    expect_look(SIZE, 0);
    struct stat status;
    assert_true(stat("cache", &status) == 0 && (status.st_mode & 077) == 0);
    assert_true(stat(DATABASE, &status) == 0 && (status.st_mode & 077) == 0);
}

static void test_filling_reaches_its_size_on_any_number_of_threads(void **state)
{
    (void)state;
    write_photos(PHOTOS);
    for (uint32_t threads = 0; threads < 6; threads += 5) {
        cache_bytes(0);
        test_run run = {0};
        run_start(&run, NULL, (txf_catalog_desc){.fill = true, .cached_size = SIZE, .threads = threads});
        assert_int_equal(run_finish(&run).filled, PHOTOS);
        assert_int_equal(run_end(&run), PHOTOS);
        assert_int_equal(run_index(SIZE), 0);
        expect_look(SIZE, 0);
    }
}

static void test_an_edit_shows_even_with_the_old_date_and_length(void **state)
{
    (void)state;
    write_photos(3);
    assert_int_equal(truncate("in/2.jpg", 40000), 0);
    let_files_settle();
    run_index(SIZE);
    struct stat before;
    assert_int_equal(stat("in/2.jpg", &before), 0);
    write_photo("in/2.jpg", 137, 84, 99);
    assert_int_equal(truncate("in/2.jpg", 40000), 0);
    assert_int_equal(utimensat(AT_FDCWD, "in/2.jpg", (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    expect_look(SIZE, 1);
}

static void test_moved_files_and_new_inodes_decode_nothing(void **state)
{
    (void)state;
    write_photos(PHOTOS);
    write_photo("in/large.jpg", 1500, 900, 1);
    assert_int_equal(truncate("in/large.jpg", 700000), 0); // So that it is hashed in several steps.
    assert_int_equal(run_index(32), PHOTOS + 1);
    assert_true(rename("in/1.jpg", "swap") == 0 && rename("in/2.jpg", "in/1.jpg") == 0 &&
                rename("swap", "in/2.jpg") == 0);
    expect_look(16, 0);

    // A share that is away, and comes back as copies.
    assert_true(rename("in", "away") == 0 && mkdir("in", 0777) == 0);
    assert_int_equal(run_index(32), 0);
    write_photos(PHOTOS);
    assert_int_equal(rename("away/large.jpg", "in/renamed.jpg"), 0);
    assert_int_equal(run_index(32), 0);
    expect_look(16, 0);
}

static void test_damage_anywhere_never_changes_a_picture(void **state)
{
    (void)state;
    write_photos(6);
    uint64_t wanted = true_pixels(64), seed = 11;
    for (uint32_t round = 0; round < 60; round++) {
        run_index(64);
        uint32_t size = (uint32_t)cache_bytes(UINT64_MAX);
        int file = open(DATABASE, O_WRONLY | O_CLOEXEC);
        for (uint32_t spot = 0; spot <= round % 7; spot++) {
            // A third of the spots are in the headers of pages, which are a small part of the file.
            uint64_t noise = test_random(&seed);
            uint32_t at =
                round % 3 ? test_below(&seed, size) : test_below(&seed, size / 8192) * 8192 + test_below(&seed, 120);
            assert_true(pwrite(file, &noise, 1 + round % 8, at) > 0);
        }
        if (round % 10 == 9)
            assert_int_equal(ftruncate(file, test_below(&seed, size)), 0);
        close(file);
        seen result = look((txf_catalog_desc){0}, 64);
        assert_int_equal(result.pixels, wanted);
        assert_int_equal(result.storage_messages, 0);
    }
    run_index(64);
    expect_look(64, 0);
}

static void test_a_cache_that_others_made_is_emptied(void **state)
{
    (void)state;
    write_photos(3);
    run_index(32);
    sqlite3 *file = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &file), SQLITE_OK);
    assert_int_equal(sqlite3_exec(file, "UPDATE about SET made_with = 'another'", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(file);
    assert_int_equal(run_index(32), 3);
    assert_int_equal(run_index(32), 0);
}

static void test_the_cap_holds_and_finer_levels_go_first(void **state)
{
    (void)state;
    enum { MANY = 60, CAP = 300000 };
    write_photos(MANY);
    run_index(SIZE);
    assert_true(cache_bytes(UINT64_MAX) > 2 * CAP);
    assert_in_range(cache_bytes(CAP), 1, CAP);
    expect_look(16, 0);
    assert_int_equal(look((txf_catalog_desc){.cache_bytes = CAP}, SIZE).pixels, true_pixels(SIZE));
    assert_in_range(cache_bytes(UINT64_MAX), 1, CAP);
    expect_look(16, 0);
    cache_bytes(0);
    expect_look(16, MANY);
}

static void test_a_cache_that_cannot_be_written_costs_one_message(void **state)
{
    (void)state;
    write_photos(PHOTOS);
    write_text("file", "");
    seen result = look((txf_catalog_desc){.cache_folder = "file/cache"}, SIZE);
    assert_true(result.pixels == true_pixels(SIZE) && result.storage_messages == 1);

    // As on a disk that fills up.
    run_index(32);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){cache_bytes(UINT64_MAX) + 20000, before.rlim_max});
    result = look((txf_catalog_desc){0}, SIZE);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_true(result.pixels == true_pixels(SIZE) && result.storage_messages == 1);
    expect_look(16, 0);
}

static void test_two_catalogs_share_a_cache_that_is_cleared_under_them(void **state)
{
    (void)state;
    write_photos(PHOTOS);
    test_run runs[2] = {0};
    for (int i = 0; i < 2; i++)
        run_start(&runs[i], NULL, (txf_catalog_desc){.fill = true, .cached_size = SIZE, .threads = 2});
    cache_bytes(0);
    for (int i = 0; i < 2; i++)
        assert_int_equal(run_finish(&runs[i]).failed, 0);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(txf_catalog_save(runs[i].catalog), TXF_OK);
        run_end(&runs[i]);
    }
    assert_int_equal(look((txf_catalog_desc){0}, SIZE).pixels, true_pixels(SIZE));
    expect_look(SIZE, 0);
}

static void test_a_cut_file_is_decoded_once_and_reported_each_time(void **state)
{
    (void)state;
    write_photo("in/cut.jpg", 300, 200, 1);
    assert_int_equal(truncate("in/cut.jpg", 3000), 0);
    write_text("in/bad.jpg", "not a picture");
    for (uint32_t round = 0; round < 2; round++) {
        test_run run = {0};
        run_start(&run, NULL, (txf_catalog_desc){.fill = true});
        assert_int_equal(run_finish(&run).failed, 1);
        assert_int_equal(run_end(&run), round == 0);
        assert_true(run.messages[TXF_MESSAGE_DAMAGED] == 1 && run.messages[TXF_MESSAGE_LOAD_FAILED] == 1);
    }
}

static void write_with_red_thumbnail(const char *path, off_t size)
{
    test_image picture = test_image_blank(640, 480), stale = test_image_blank(160, 120);
    for (size_t i = 0; i < (size_t)640 * 480; i++)
        memcpy(picture.rgba + 4 * i, (uint8_t[]){20, 40, 220, 255}, 4);
    for (size_t i = 0; i < (size_t)160 * 120; i++)
        memcpy(stale.rgba + 4 * i, (uint8_t[]){220, 40, 20, 255}, 4);
    test_bytes file = test_jpeg_write(picture, (jpeg_coding){0});
    rig_embed(&file, stale, 1);
    write_text(path, "");
    test_file_write(path, file);
    assert_int_equal(truncate(path, size), 0);
    void *const used[] = {picture.rgba, stale.rgba, file.bytes};
    for (size_t i = 0; i < TXFI_COUNT(used); i++)
        free(used[i]);
}

static void expect_first_picture(test_run *run, const char *name, bool allowed, bool provisional)
{
    test_texture texture = run_texture(run, name, TXF_FORMAT_BC7_SRGB);
    test_load *load = test_load_base(&texture);
    load->run.load.allow_provisional = allowed;
    test_load_run(load, UINT32_MAX);
    assert_true(texture.result == TXF_OK && texture.desc.width == 640);
    assert_int_equal(load->pages[0].provisional, provisional);
    assert_in_range(colour_distance(load->pages[0].mean, provisional ? 0x1428dc : 0xdc2814), 0, 4);
    test_load_free(load);
}

static void test_an_embedded_thumbnail_comes_first_and_is_never_kept(void **state)
{
    (void)state;
    write_with_red_thumbnail("in/large.jpg", 1000000);
    write_with_red_thumbnail("in/small.jpg", 50000);
    let_files_settle();
    for (uint32_t round = 0; round < 3; round++) {
        test_run run = {0};
        run_start(&run, NULL, (txf_catalog_desc){0});
        run_finish(&run);
        expect_first_picture(&run, "large.jpg", true, round < 2);
        if (round == 1) {
            expect_first_picture(&run, "large.jpg", false, false);
            expect_first_picture(&run, "small.jpg", true, false);
        }
        assert_int_equal(run_end(&run), round == 1 ? 2 : 0);
    }
}

static void test_running_out_of_memory_leaks_nothing_and_spoils_nothing(void **state)
{
    (void)state;
    write_photos(3);
    for (int warm = 0; warm < 2; warm++) {
        for (uint32_t fail_at = 1;; fail_at++) {
            if (!warm)
                cache_bytes(0);
            test_run run = {.heap.fail_at = fail_at};
            if (run_start(&run, NULL, (txf_catalog_desc){.fill = true, .cached_size = 64}) == TXF_OK)
                run_finish(&run);
            run_end(&run);
            if (!run.heap.failed)
                break;
            assert_int_equal(look((txf_catalog_desc){0}, 64).pixels, true_pixels(64));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(test_viewing_fills_the_cache_with_the_same_pixels),
        SANDBOX_TEST(test_filling_reaches_its_size_on_any_number_of_threads),
        SANDBOX_TEST(test_an_edit_shows_even_with_the_old_date_and_length),
        SANDBOX_TEST(test_moved_files_and_new_inodes_decode_nothing),
        SANDBOX_TEST(test_damage_anywhere_never_changes_a_picture),
        SANDBOX_TEST(test_a_cache_that_others_made_is_emptied),
        SANDBOX_TEST(test_the_cap_holds_and_finer_levels_go_first),
        SANDBOX_TEST(test_a_cache_that_cannot_be_written_costs_one_message),
        SANDBOX_TEST(test_two_catalogs_share_a_cache_that_is_cleared_under_them),
        SANDBOX_TEST(test_a_cut_file_is_decoded_once_and_reported_each_time),
        SANDBOX_TEST(test_an_embedded_thumbnail_comes_first_and_is_never_kept),
        SANDBOX_TEST(test_running_out_of_memory_leaks_nothing_and_spoils_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
