#include "catalog/runs.h"

#include "catalog/state.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

static void count_message(void *user, txf_message id, const char *text)
{
    (void)text;
    ((test_run *)user)->messages[id]++;
}

txf_result run_start(test_run *run, const char *root, txf_catalog_desc desc)
{
    root = root ? root : "in";
    const txf_scan_desc scan = {.struct_size = sizeof scan,
                                .paths = {&root, 1},
                                .allocator = test_allocator(&run->heap),
                                .log = run->log.write ? run->log : (txf_log){count_message, run}};
    assert_int_equal(txf_images_create(&(txf_images_desc){.struct_size = sizeof(txf_images_desc)}, &run->images),
                     TXF_OK);
    desc.struct_size = sizeof desc;
    desc.scan = &scan;
    desc.images = run->images;
    desc.cache_folder = desc.cache_folder ? desc.cache_folder : "cache";
    desc.threads = desc.threads ? desc.threads : TXF_NONE;
    return txf_catalog_create(&desc, &run->catalog);
}

txf_catalog_stats run_stats(test_run *run)
{
    txf_catalog_stats stats;
    txf_catalog_get_stats(run->catalog, &stats);
    return stats;
}

txf_catalog_stats run_finish(test_run *run)
{
    while (!run_stats(run).finished) {
        if (run->catalog->desc.threads == TXF_NONE)
            assert_true(txf_catalog_work(run->catalog));
        else
            sched_yield();
    }
    return run_stats(run);
}

uint64_t run_end(test_run *run)
{
    txf_catalog_destroy(run->catalog);
    txf_images_stats stats;
    txf_images_get_stats(run->images, &stats);
    txf_images_destroy(run->images);
    assert_int_equal(run->heap.live_bytes, 0);
    return stats.decoded;
}

uint64_t run_index(uint32_t size)
{
    test_run run = {0};
    assert_int_equal(run_start(&run, NULL, (txf_catalog_desc){.fill = true, .cached_size = size}), TXF_OK);
    txf_catalog_stats stats = run_finish(&run);
    assert_int_equal(stats.filled, stats.scan.images);
    assert_int_equal(stats.failed, 0);
    return run_end(&run);
}

test_texture run_texture(test_run *run, const char *name, txf_format format)
{
    uint32_t index = txf_catalog_find(run->catalog, name);
    assert_int_not_equal(index, TXF_NONE);
    return (test_texture){.desc = {.source = &run->catalog->source, .key = index, .planes[0].format = format}};
}

uint64_t run_pixels(test_run *run, uint32_t size)
{
    uint64_t hash = 0;
    for (uint32_t place = 0, count = run_finish(run).scan.images; place < count; place++) {
        const char *name = txf_catalog_get(run->catalog, txf_catalog_index_at(run->catalog, place)).file.name;
        test_texture texture = run_texture(run, name, TXF_FORMAT_BC7_SRGB);
        assert_int_equal(test_texture_open(&texture), TXF_OK);
        uint32_t width = texture.desc.width, height = texture.desc.height;
        for (uint32_t level = txf_level_fitting(width, height, size);
             level <= txf_level_fitting(width, height, TXF_BASE_SIZE); level++) {
            test_image image = test_texture_level(&texture, level);
            hash = XXH3_64bits_withSeed(image.rgba, (size_t)4 * image.width * image.height, hash);
            free(image.rgba);
        }
    }
    return hash;
}

void write_photo(const char *path, uint32_t width, uint32_t height, uint64_t seed)
{
    test_image photo = test_photo(width, height, seed);
    test_bytes file = test_jpeg_write(photo, (jpeg_coding){0});
    write_text(path, "");
    test_file_write(path, file);
    free(file.bytes);
    free(photo.rgba);
}

void write_photos(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "in/%u.jpg", i);
        write_photo(path, 3 + i * 67 % 290, 2 + i * 41 % 150, i);
    }
    let_files_settle();
}

void let_files_settle(void)
{
    usleep(30000);
}
