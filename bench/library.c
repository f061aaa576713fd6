#include "library.h"

#include "cli/message.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 72, FOLDER_SIZE = 400, CLUSTERS = 40 };

static const char root[] = "/home/me/Pictures/";

static uint32_t scramble(uint32_t number, uint32_t salt)
{
    uint64_t bits = ((uint64_t)salt << 32 | number) * 0x9e3779b97f4a7c15U;
    return (uint32_t)((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U >> 32);
}

static void read_images(void *user, uint32_t first, uint32_t count, txf_catalog_image *out)
{
    memcpy(out, ((const library *)user)->images + first, count * sizeof *out);
}

bool library_make(library *out)
{
    static const char *const trips[] = {"Zürich", "São Paulo", "Москва", "東京", "harbour", "Kraków", "garden"};
    static const char *const stems[] = {"IMG_", "DSC", "frame.", "Été ", "PXL_2024"};
    static const double shapes[] = {4.0 / 3, 3.0 / 4, 3.0 / 2, 2.0 / 3, 16.0 / 9, 1, 3.0 / 2, 3};
    *out = (library){.all = {LIBRARY_PICTURES, read_images, out, &out->given}};
    out->images = calloc(LIBRARY_PICTURES, sizeof *out->images);
    out->paths = malloc((size_t)LIBRARY_PICTURES * PATH_BYTES);
    if (!out->images || !out->paths)
        return complain("out of memory");
    char *path = out->paths;
    for (uint32_t i = 0; i < LIBRARY_PICTURES; i++) {
        uint32_t folder = i / FOLDER_SIZE, height = 1000 + scramble(i, 1) % 4000;
        out->images[i] = (txf_catalog_image){
            .file = {path, path + strlen(root)},
            .place = i,
            .facts = {(uint32_t)(height * shapes[scramble(i, 2) % 8]), height,
                      0xff606060U + (scramble(i, 3) & 0x7f7f7fU), scramble(i, 4) >> 6,
                      946684800 + scramble(i, 5) % 800000000, true},
        };
        path += 1 + snprintf(path, PATH_BYTES, "%s%u/%u %s/%s%07u.jpg", root, 2000 + folder / 100, folder % 100,
                             trips[folder % 7], stems[folder % 5], i);
    }
    return true;
}

bool library_add_positions(const library *from, arrangement *state)
{
    point *points = calloc(from->all.count, sizeof *points);
    for (uint32_t i = 0; points && i < from->all.count; i++) {
        uint32_t cluster = scramble(i, 6) % CLUSTERS;
        double radius = sqrt(-log((scramble(i, 7) + 1.0) * 0x1p-32)) * (0.05 + 0.02 * cluster);
        double angle = scramble(i, 8) * 0x1p-31 * M_PI;
        points[i] = (point){scramble(cluster, 9) * 0x1p-28 + radius * cos(angle),
                            scramble(cluster, 10) * 0x1p-29 + radius * sin(angle)};
    }
    state->has_map = points && scatter_make(&state->map, points, from->all.count);
    free(points);
    return state->has_map || complain("out of memory");
}

void library_free(library *from)
{
    free(from->images);
    free(from->paths);
}
