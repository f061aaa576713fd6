// Small scenes for tests.
#ifndef TEST_SCENE_FILES_H
#define TEST_SCENE_FILES_H

#include "app/sandbox.h"

// Accessors of a square from -1 to 1 that faces +Z. Its first corner is the top left, and the rest go anticlockwise.
#define POSITIONS "0"
#define UVS "1"
#define INDICES "2"
#define SHORT_UVS "3"        // Normalised, and the other way across.
#define SHORT_POSITIONS "4"  // Normalised, with a stride.
#define BYTE_COLOURS "5"     // All orange.
#define SPARSE_POSITIONS "6" // The third corner is at 5, 6, 7.
#define SQUARE                                                                                                         \
    "'attributes': {'POSITION': " POSITIONS ", 'TEXCOORD_0': " UVS ", 'TEXCOORD_3': " SHORT_UVS "}, "                  \
    "'indices': " INDICES
#define ONE_SQUARE "'nodes': [{'mesh': 0}], 'meshes': [{'primitives': [{" SQUARE ", 'material': 0}]}]"

enum { RED = 0xe02020, GREEN = 0x20e020, BLUE = 0x2020e0, YELLOW = 0xe0e020 };

// `members` is JSON with single quotes. The accessors above are added, with their buffer at `uri`; NULL makes a GLB.
// It writes "square.bin" too.
void write_gltf(const char *path, const char *uri, const char *members);
// Quarters of red, green, blue and yellow, in reading order. `alpha` is that of the left half.
void write_quarters(const char *path, uint32_t side, uint32_t alpha);
// With a zero after it. Free it.
char *read_whole(const char *path, size_t *size);
void write_whole(const char *path, const void *bytes, size_t size);

#endif
