#include "files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    float positions[12], uvs[8];
    uint16_t indices[6], short_uvs[8];
    int16_t short_positions[16];
    uint8_t colours[16];
    uint32_t sparse_index;
    float sparse_value[3];
} square = {
    {-1, 1, 0, -1, -1, 0, 1, -1, 0, 1, 1, 0},
    {0, 0, 0, 1, 1, 1, 1, 0},
    {0, 1, 2, 0, 2, 3},
    {65535, 0, 65535, 65535, 0, 65535, 0, 0},
    {-32767, 32767, 0, 9, -32768, -32767, 0, 9, 32767, -32767, 0, 9, 32767, 32767, 0, 9},
    {255, 51, 0, 255, 255, 51, 0, 255, 255, 51, 0, 255, 255, 51, 0, 255},
    2,
    {5, 6, 7},
};

static const char layout[] =
    "'bufferViews': [{'buffer': 0, 'byteLength': 172}, {'buffer': 0, 'byteOffset': 108, 'byteLength': 32, "
    "'byteStride': 8}],"
    "'accessors': [{'bufferView': 0, 'componentType': 5126, 'type': 'VEC3', 'count': 4},"
    "{'bufferView': 0, 'byteOffset': 48, 'componentType': 5126, 'type': 'VEC2', 'count': 4},"
    "{'bufferView': 0, 'byteOffset': 80, 'componentType': 5123, 'type': 'SCALAR', 'count': 6},"
    "{'bufferView': 0, 'byteOffset': 92, 'componentType': 5123, 'normalized': true, 'type': 'VEC2', 'count': 4},"
    "{'bufferView': 1, 'componentType': 5122, 'normalized': true, 'type': 'VEC3', 'count': 4},"
    "{'bufferView': 0, 'byteOffset': 140, 'componentType': 5121, 'normalized': true, 'type': 'VEC4', 'count': 4},"
    "{'bufferView': 0, 'componentType': 5126, 'type': 'VEC3', 'count': 4, 'sparse': {'count': 1,"
    "'indices': {'bufferView': 0, 'byteOffset': 156, 'componentType': 5125}, 'values': {'bufferView': 0, 'byteOffset': "
    "160}}}]";

void write_whole(const char *path, const void *bytes, size_t size)
{
    write_text(path, "");
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

char *read_whole(const char *path, size_t *size)
{
    enum { MOST = 1 << 22 };
    char *bytes = calloc(MOST + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    *size = fread(bytes, 1, MOST, file);
    assert_int_equal(fclose(file), 0);
    return bytes;
}

void write_gltf(const char *path, const char *uri, const char *members)
{
    char file[16384], *json = uri ? file : file + 20;
    size_t length =
        (size_t)snprintf(json, sizeof file - 512, "{%s, 'asset': {'version': '2.0'}, 'buffers': [{'%s': '%s'}], %s}   ",
                         members, uri ? "uri" : "name", uri ? uri : "", layout) /
        4 * 4;
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    if (!uri) {
        const uint32_t head[] = {0x46546c67, 2, (uint32_t)(28 + length + sizeof square), (uint32_t)length, 0x4e4f534a};
        memcpy(file, head, sizeof head);
        memcpy(mempcpy(json + length, (uint32_t[]){sizeof square, 0x4e4942}, 8), &square, sizeof square);
        length = head[2];
    }
    write_whole(path, file, length);
    write_whole("square.bin", &square, sizeof square);
}

void write_quarters(const char *path, uint32_t side, uint32_t alpha)
{
    static const uint32_t colours[] = {RED, GREEN, BLUE, YELLOW};
    bitmap picture = bitmap_make(side, side);
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t right = i % side >= side / 2, below = i / side >= side / 2;
        picture.pixels[i] = (right ? 255 : alpha) << 24 | colours[2 * below + right];
    }
    bitmap_write(path, picture);
    free(picture.pixels);
}
