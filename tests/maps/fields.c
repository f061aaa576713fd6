#include "maps/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *pixels_of(const txf_map *map)
{
    void *pixels = NULL;
    memcpy((void *)&pixels, (const void *)&map->data, sizeof pixels);
    return pixels;
}

txf_map field_blank(const char *path, const char *roles, uint32_t width, uint32_t height, uint32_t components,
                    txf_map_samples samples)
{
    txf_map map = {.path = path, .width = width, .height = height, .components = components, .samples = samples};
    assert_true(txf_map_roles_parse(roles, map.roles));
    map.data = calloc((size_t)width * height * components, (size_t)1 << samples);
    assert_non_null(map.data);
    return map;
}

txf_map field_waves(const char *path, const char *roles, uint32_t width, uint32_t height, uint32_t components,
                    uint64_t seed)
{
    txf_map map = field_blank(path, roles, width, height, components, TXF_MAP_BYTES);
    for (uint32_t c = 0; c < components; c++) {
        double across = test_below(&seed, 628) / 100.0, down = test_below(&seed, 628) / 100.0;
        for (uint32_t i = 0; i < width * height; i++) {
            uint32_t x = i % width, y = i / width;
            field_set(&map, x, y, c,
                      0.5 + 0.2 * sin(2 * M_PI * (x + 0.5) / width + across) +
                          0.2 * sin(4 * M_PI * (y + 0.5) / height + down));
        }
    }
    return map;
}

txf_map field_normals(const char *path, const char *roles, uint32_t width, uint32_t height, bool y_down)
{
    txf_map map = field_blank(path, roles, width, height, 3, TXF_MAP_BYTES);
    for (uint32_t i = 0; i < width * height; i++) {
        uint32_t x = i % width, y = i / width;
        double u = 2 * M_PI * x / width, v = 2 * M_PI * y / height;
        // Of the height sin u sin v.
        double across = 0.6 * cos(u) * sin(v), down = 0.6 * sin(u) * cos(v),
               length = sqrt(1 + across * across + down * down);
        const double normal[] = {-across, y_down ? -down : down, 1};
        for (uint32_t c = 0; c < 3; c++)
            field_set(&map, x, y, c, 0.5 + 0.5 * normal[c] / length);
    }
    return map;
}

void fields_free(txf_map *maps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(pixels_of(&maps[i]));
}

double field_get(const txf_map *map, uint32_t x, uint32_t y, uint32_t component)
{
    size_t at = ((size_t)y * map->width + x) * map->components + component;
    if (map->samples == TXF_MAP_FLOATS)
        return (double)((const float *)map->data)[at];
    return map->samples == TXF_MAP_WORDS ? ((const uint16_t *)map->data)[at] / 65535.0
                                         : ((const uint8_t *)map->data)[at] / 255.0;
}

void field_set(txf_map *map, uint32_t x, uint32_t y, uint32_t component, double value)
{
    size_t at = ((size_t)y * map->width + x) * map->components + component;
    if (map->samples == TXF_MAP_FLOATS)
        ((float *)pixels_of(map))[at] = (float)value;
    else if (map->samples == TXF_MAP_WORDS)
        ((uint16_t *)pixels_of(map))[at] = (uint16_t)lround(value * 65535);
    else
        ((uint8_t *)pixels_of(map))[at] = (uint8_t)lround(value * 255);
}

double field_psnr(const txf_map *a, const txf_map *b)
{
    assert_int_equal(a->width, b->width);
    assert_int_equal(a->height, b->height);
    assert_int_equal(a->components, b->components);
    double squares = 0;
    for (uint32_t i = 0; i < a->width * a->height; i++)
        for (uint32_t c = 0; c < a->components; c++)
            squares +=
                pow(field_get(a, i % a->width, i / a->width, c) - field_get(b, i % a->width, i / a->width, c), 2);
    return squares > 0 ? -10 * log10(squares / (a->width * a->height * a->components)) : 200;
}

txf_targets_desc field_desc(const txf_map *maps, size_t count)
{
    return (txf_targets_desc){.struct_size = sizeof(txf_targets_desc), .maps = maps, .map_count = (uint32_t)count};
}

txf_targets *field_targets(txf_targets_desc desc)
{
    txf_targets *targets = NULL;
    assert_int_equal(txf_targets_create(&desc, &targets), TXF_OK);
    return targets;
}
