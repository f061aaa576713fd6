// For tests of thumbnails: a thumbnailer on the folder's heap, and files that are put together byte by byte.
#ifndef TEST_THUMBNAIL_RIG_H
#define TEST_THUMBNAIL_RIG_H

#include "images/files.h"

#include <texflow/thumbnails.h>

// `file` begins empty.
void put_bytes(test_bytes *file, const void *bytes, size_t size);
// Each writes numbers of `size` bytes.
void put_numbers(test_bytes *file, size_t size, bool big_endian, const uint32_t *numbers, size_t count);
#define PUT_NUMBERS(file, size, big, ...)                                                                              \
    put_numbers(file, size, big, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define PUT_LITTLE(file, size, ...) PUT_NUMBERS(file, size, false, __VA_ARGS__)
#define PUT_BIG(file, size, ...) PUT_NUMBERS(file, size, true, __VA_ARGS__)

// Saves a new file in the folder, and frees `file`. The path lasts until the next.
const char *rig_save(test_folder *folder, test_bytes file);

txf_thumbnailer *rig_thumbnailer(test_folder *folder, txf_thumbnailer_desc desc);

typedef struct rig_outcome {
    txf_result result;
    txf_file_info file;
    test_image image; // From malloc. Empty after a failure.
} rig_outcome;

rig_outcome rig_make(txf_thumbnailer *thumbnailer, const char *path, uint32_t size);
// With a thumbnailer of its own. Frees `file`.
rig_outcome rig_make_from(test_folder *folder, test_bytes file, uint32_t size);
// Fails the test unless the outcome is undamaged and near enough. Frees its image.
void rig_expect(rig_outcome outcome, const char *format, test_image wanted, double least_db);
// Fails the test unless it is a failure whose cause has these words.
void rig_expect_failure(rig_outcome outcome, const char *words);

// Gives a JPEG file EXIF data with a thumbnail.
void rig_embed(test_bytes *file, test_image thumbnail, uint32_t orientation);

// How a stored picture looks when it is shown with an EXIF orientation.
test_image rig_upright(test_image stored, uint32_t orientation);

#endif
