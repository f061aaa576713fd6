// Runs of a catalog of the folder "in", with its cache in "cache", as one process after another would make them.
#ifndef TEST_CATALOG_RUNS_H
#define TEST_CATALOG_RUNS_H

#include "app/sandbox.h"
#include "images/files.h"

#include <texflow/catalog.h>

// Start from a zeroed one. It must not move.
typedef struct test_run {
    test_heap heap;
    txf_log log; // Zeroed counts the messages.
    txf_images *images;
    txf_catalog *catalog;
    atomic_uint messages[TXF_MESSAGE_SCAN + 1];
} test_run;

// Starts no thread unless `desc` asks for some. `root` NULL selects "in".
txf_result run_start(test_run *run, const char *root, txf_catalog_desc desc);
txf_catalog_stats run_stats(test_run *run);
// Until the catalog is finished.
txf_catalog_stats run_finish(test_run *run);
// Returns the files decoded. The test fails if memory is left over.
uint64_t run_end(test_run *run);
// All three, to fill the cache up to `size`.
uint64_t run_index(uint32_t size);

// With loads made by hand.
test_texture run_texture(test_run *run, const char *name, txf_format format);
// A hash of every level of every image, in order of place, up to this size.
uint64_t run_pixels(test_run *run, uint32_t size);

// Writes a JPEG file that depends on the seed, and makes its folder.
void write_photo(const char *path, uint32_t width, uint32_t height, uint64_t seed);
// "in/0.jpg" and so on, of several shapes.
void write_photos(uint32_t count);
// Waits until the files' stamps are old enough to be kept.
void let_files_settle(void);

#endif
