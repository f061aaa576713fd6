// How often files are read, and in how much memory.
#include "base/numbers.h"
#include "images/files.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

// Long enough for a pass to be worth parking, and with no two tiles alike.
enum { WIDTH = 2200, HEIGHT = 2900, ACROSS = 18, TILES = ACROSS * 23 };

static test_texture add_large(test_folder *folder, bool png)
{
    test_image image = test_image_blank(WIDTH, HEIGHT);
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++)
            *test_texel(image, x, y) = (uint8_t)(x / 9 + y / 7 * (1 + x / 128));
    test_texture texture =
        test_folder_add(folder, png ? test_png_write(image, (test_png){0}) : test_jpeg_write(image, (jpeg_coding){0}));
    free(image.rgba);
    return texture;
}

static test_texture reopen(test_folder *folder, txf_images_desc desc)
{
    assert_int_equal(test_folder_restart(folder, desc), TXF_OK);
    test_texture texture = test_folder_describe(folder, folder->path);
    texture.desc.planes[0].format = TXF_FORMAT_BC4;
    assert_int_equal(test_texture_open(&texture), TXF_OK);
    return texture;
}

static test_load *load_tiles(test_texture *texture, uint32_t level, uint32_t first, uint32_t count)
{
    test_load *load = test_load_pages(texture, level, first, count);
    test_load_run(load, UINT32_MAX);
    assert_int_equal(texture->result, TXF_OK);
    return load;
}

// Frees `load`.
static void assert_pages_equal(test_load *load, const txf_page *wanted)
{
    for (const txf_page *page = load->pages; page; page = page->next, wanted++)
        assert_memory_equal(page->data, wanted->data,
                            txf_format_bytes(page->format, page->rect.width, page->rect.height));
    test_load_free(load);
}

static void pan(test_texture *texture, const test_load *all, int moves)
{
    uint64_t seed = 1;
    for (int move = 0; move < moves; move++) {
        uint32_t first = move < 4 ? (uint32_t)move * 40 : test_below(&seed, TILES);
        if (move % 2 == 0) {
            test_load *cancelled = test_load_pages(texture, 0, TXFI_MIN(first + 30, TILES - 1U), 3);
            test_load_run(cancelled, 4);
            test_load_free(cancelled);
        }
        assert_pages_equal(load_tiles(texture, 0, first, 3), &all->pages[first]);
    }
}

static void test_panning_never_repeats_the_pass(void **state)
{
    test_folder *folder = *state;
    add_large(folder, false);
    test_texture texture = reopen(folder, (txf_images_desc){0});
    test_load *all = load_tiles(&texture, 0, 0, TILES);
    for (int spill = 0; spill < 2; spill++) {
        texture = reopen(folder, (txf_images_desc){.store_bytes = spill ? 100 * TXFI_KIB : 0});
        pan(&texture, all, 200);
        assert_pages_equal(load_tiles(&texture, 0, TILES - ACROSS, ACROSS), &all->pages[TILES - ACROSS]);
        txf_images_stats stats = test_folder_stats(folder);
        assert_int_equal(stats.passes, 2); // One at an eighth, for the base page.
        assert_int_equal(stats.decoded, 1);
        assert_int_equal(stats.spill_bytes > 0, spill);
        assert_true(!spill || stats.store_bytes <= 100 * TXFI_KIB);
        assert_true(!spill || folder->heap.peak_bytes < (size_t)WIDTH * HEIGHT * 4 / 6); // Only a band is held.
    }
    test_load_free(all);
}

static void test_first_tiles_do_not_wait_for_the_last(void **state)
{
    add_large(*state, false);
    test_texture texture = reopen(*state, (txf_images_desc){0});
    test_load *top = test_load_pages(&texture, 0, 0, 4), *bottom = test_load_pages(&texture, 0, TILES - 4, 4);
    uint32_t steps = test_load_run(top, UINT32_MAX);
    assert_in_range(steps, 1, test_load_run(bottom, UINT32_MAX) / 5);
    test_load_free(top);
    test_load_free(bottom);
}

static void test_a_cancelled_first_load_is_resumed(void **state)
{
    test_texture texture = add_large(*state, true);
    for (int i = 0; i < 5; i++) {
        test_load *load = test_load_base(&texture);
        test_load_run(load, 5);
        assert_int_equal(texture.result, TXF_ERROR_CANCELLED);
        test_load_free(load);
    }
    assert_int_equal(test_texture_open(&texture), TXF_OK);
    assert_int_equal(texture.desc.height, HEIGHT);
    assert_int_equal(test_folder_stats(*state).passes, 1);
}

static void test_a_store_that_loses_pages_is_only_slower(void **state)
{
    test_folder *folder = *state;
    add_large(folder, false);
    test_texture texture = reopen(folder, (txf_images_desc){0});
    test_load *all = load_tiles(&texture, 0, 0, TILES);

    texture = reopen(folder, (txf_images_desc){.store_bytes = 1, .spill_bytes = TXFI_MIB});
    pan(&texture, all, 12);
    assert_in_range(test_folder_stats(folder).spill_bytes, 1, TXFI_MIB);
    assert_int_equal(folder->storage_messages, 0);

    texture = reopen(folder, (txf_images_desc){.store_bytes = 1, .spill_folder = "no such folder"});
    pan(&texture, all, 6);
    assert_int_equal(folder->storage_messages, 1);

    // As good as a full disk.
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){300001, limit.rlim_max}), 0);
    texture = reopen(folder, (txf_images_desc){.store_bytes = 1});
    pan(&texture, all, 6);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_int_equal(folder->storage_messages, 2);
    test_load_free(all);
}

static void test_a_cold_wall_decodes_each_file_once(void **state)
{
    const uint32_t cases[][3] = {{500, 375, 128}, {500, 375, 0}, {160, 120, 256}, {2400, 300, 256}, {700, 500, 512}};
    for (uint32_t i = 0; i < TXFI_COUNT(cases); i++) {
        test_image image = test_photo(cases[i][0], cases[i][1], i);
        test_texture texture = test_folder_add(*state, i < 4 ? test_jpeg_write(image, (jpeg_coding){0})
                                                             : test_png_write(image, (test_png){0}));
        texture.wanted_size = cases[i][2];
        assert_int_equal(test_texture_open(&texture), TXF_OK);
        uint32_t finest = txf_level_fitting(image.width, image.height, i == 0 || i == 1 ? 128 : 2 * cases[i][2] - 1);
        for (uint32_t level = txf_level_fitting(image.width, image.height, TXF_BASE_SIZE); level-- > finest;)
            test_load_free(load_tiles(&texture, level, 0, UINT32_MAX));
        assert_int_equal(test_folder_stats(*state).passes, i + 1);
        free(image.rgba);
    }
}

static int open_files(void)
{
    int count = 0;
    DIR *listing = opendir("/dev/fd");
    while (listing && readdir(listing))
        count++;
    assert_true(listing && closedir(listing) == 0);
    return count;
}

static void test_decoders_share_their_budget(void **state)
{
    enum { COUNT = 24 };
    test_folder *folder = *state;
    test_image image = test_photo(900, 500, 1);
    test_texture first = test_folder_add(folder, test_jpeg_write(image, (jpeg_coding){0}));
    test_image wanted = test_texture_level(&first, 1);
    const uint32_t threads[] = {0, 1, 16, 0, 16};
    for (size_t round = 0; round < TXFI_COUNT(threads); round++) {
        // A pass needs over a megabyte, so with the least budget each runs alone.
        uint64_t budget = round < 3 ? 4 * TXFI_MIB : 1;
        txf_images_desc desc = {.decoder_bytes = budget, .store_bytes = 1, .spill_bytes = 1};
        assert_int_equal(test_folder_restart(folder, desc), TXF_OK);
        test_texture textures[COUNT];
        test_load *loads[COUNT];
        for (uint32_t i = 0; i < COUNT; i++) {
            textures[i] = test_folder_describe(folder, folder->path);
            textures[i].desc.width = image.width;
            textures[i].desc.height = image.height;
            loads[i] = test_load_pages(&textures[i], 1, 0, UINT32_MAX);
        }
        test_loads_run(loads, COUNT, threads[round]);
        // Each thread may be reading a header as well.
        assert_in_range(folder->heap.peak_bytes, 0,
                        TXFI_MAX(budget, 3 * TXFI_MIB / 2) + 40 * TXFI_KIB * threads[round]);
        for (uint32_t i = 0; i < COUNT; i++) {
            test_image got = test_load_image(loads[i]);
            assert_int_equal(test_image_distance(got, wanted), 0);
            free(got.rgba);
            test_load_free(loads[i]);
        }
    }
    free(wanted.rgba);
    free(image.rgba);
}

// Loads are stepped and cancelled in random order, as one thread with a time budget might.
static void test_waiting_loads_can_be_cancelled(void **state)
{
    enum { COUNT = 40 };
    test_folder *folder = *state;
    add_large(folder, false);
    assert_int_equal(test_folder_restart(folder, (txf_images_desc){.decoder_bytes = 1}), TXF_OK);
    txfi_scheduler *scheduler = NULL;
    assert_int_equal(txfi_scheduler_create(&(txfi_scheduler_desc){0}, &scheduler), TXF_OK);
    int files = open_files();
    test_texture textures[COUNT];
    test_load *loads[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        textures[i] = test_folder_describe(folder, folder->path);
        loads[i] = test_load_base(&textures[i]);
        loads[i]->run.scheduler = scheduler;
        // The first takes all the room, and then the others go ahead of it and find none.
        loads[i]->run.lane = i == 0 ? TXFI_LANE_WARM_UP : TXFI_LANE_BLANK;
        txfi_scheduler_submit(scheduler, &loads[i]->run);
        assert_true(txfi_scheduler_work(scheduler));
        assert_int_equal(loads[i]->run.state, i == 0 ? TXFI_RUN_QUEUED : TXFI_RUN_WAITING);
    }
    assert_int_equal(open_files(), files + 1);
    uint64_t seed = 2;
    for (uint32_t done = 0; done < COUNT;) {
        txfi_load *victim = &loads[test_below(&seed, COUNT)]->run;
        if (victim->state != TXFI_RUN_IDLE && test_below(&seed, 3) == 0)
            txfi_scheduler_hurry(victim, TXFI_LANE_CANCELLED);
        assert_true(txfi_scheduler_work(scheduler));
        for (txfi_load *run = txfi_scheduler_collect(scheduler); run; run = run->next, done++)
            assert_true(run->load.result == TXF_OK && (run->cancelled || run->load.width == WIDTH));
    }
    txfi_scheduler_destroy(scheduler);
    for (uint32_t i = 0; i < COUNT; i++)
        test_load_free(loads[i]);
}

static void test_parked_passes_hold_few_files(void **state)
{
    test_folder *folder = *state;
    test_image image = test_photo(64, 64, 1);
    int files = open_files();
    for (int i = 0; i < 100; i++) {
        test_texture texture = test_folder_add(folder, test_jpeg_write(image, (jpeg_coding){0}));
        test_load *load = test_load_base(&texture);
        test_load_run(load, 1);
        test_load_free(load);
    }
    assert_in_range(open_files(), files + 1, files + 16);
    assert_int_equal(test_folder_restart(folder, (txf_images_desc){0}), TXF_OK);
    assert_int_equal(open_files(), files);
    free(image.rgba);
}

static void test_a_described_file_costs_little(void **state)
{
    test_folder *folder = *state;
    size_t before = folder->heap.live_bytes;
    test_texture texture = test_folder_describe(folder, "not/there.jpg");
    assert_int_equal(texture.result, TXF_OK);
    assert_in_range(folder->heap.live_bytes - before, 1, sizeof "not/there.jpg" + 32);
    texture.desc.source->release(texture.desc.source->user, texture.desc.key);
    assert_int_equal(folder->heap.live_bytes, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(test_panning_never_repeats_the_pass),     FOLDER_TEST(test_first_tiles_do_not_wait_for_the_last),
        FOLDER_TEST(test_a_cancelled_first_load_is_resumed),  FOLDER_TEST(test_a_store_that_loses_pages_is_only_slower),
        FOLDER_TEST(test_a_cold_wall_decodes_each_file_once), FOLDER_TEST(test_decoders_share_their_budget),
        FOLDER_TEST(test_waiting_loads_can_be_cancelled),     FOLDER_TEST(test_parked_passes_hold_few_files),
        FOLDER_TEST(test_a_described_file_costs_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
