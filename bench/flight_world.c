#include "flight_world.h"

#include "../tests/support/numbers.h"

#include <math.h>
#include <string.h>

enum { SHOTS = 3, TOP_TILES = WORLD_SIDE / TXF_TILE_SIZE };

#define SPEED 0.3F // Metres in a frame.

static void cut_into_patches(const world_quad *quad, world_patch *out)
{
    const float step = 1.0F / WORLD_CUTS;
    for (uint32_t i = 0; i < WORLD_CUTS * WORLD_CUTS; i++) {
        uint32_t row = i / WORLD_CUTS;
        float u = (float)(i % WORLD_CUTS) * step;
        float v = (float)row * step;
        out[i] = (world_patch){.radius = WORLD_CELL * step * sqrtf(0.5F),
                               .density = WORLD_CELL,
                               .material = quad->id + 1,
                               .rect = {u, v, u + step, v + step}};
        for (uint32_t axis = 0; axis < 3; axis++)
            out[i].centre[axis] =
                quad->corner[axis] + quad->across[axis] * (u + step / 2) + quad->down[axis] * (v + step / 2);
    }
}

// Rows of panels, each turned a little, line streets that run along x.
void world_build(world *scene)
{
    uint64_t random = 1;
    for (uint32_t id = 0; id < WORLD_QUADS; id += 2) {
        uint32_t row = id / 2 / WORLD_COLUMNS;
        float x = (float)(id / 2 % WORLD_COLUMNS) * WORLD_CELL;
        float z = (float)row * WORLD_CELL;
        scene->quads[id] = (world_quad){{x, 0, z}, id, {WORLD_CELL, 0, 0}, {0, 0, WORLD_CELL}};
        float turn = test_between(&random, -0.7F, 0.7F);
        float half[2] = {cosf(turn) * WORLD_CELL / 2, sinf(turn) * WORLD_CELL / 2};
        scene->quads[id + 1] = (world_quad){{x + WORLD_CELL / 2 - half[0], WORLD_CELL, z - half[1]},
                                            id + 1,
                                            {2 * half[0], 0, 2 * half[1]},
                                            {0, -WORLD_CELL, 0}};
    }
    for (size_t id = 0; id < WORLD_QUADS; id++)
        cut_into_patches(&scene->quads[id], &scene->patches[id * WORLD_CUTS * WORLD_CUTS]);
}

txf_drawables world_drawables(const world *scene)
{
    const world_patch *first = scene->patches;
    return (txf_drawables){.count = WORLD_PATCHES,
                           .x = {&first->centre[0], sizeof *first},
                           .y = {&first->centre[1], sizeof *first},
                           .z = {&first->centre[2], sizeof *first},
                           .radius = {&first->radius, sizeof *first},
                           .material = {&first->material, sizeof *first},
                           .uv_density = {&first->density, sizeof *first},
                           .uv_rect = {&first->rect, sizeof *first}};
}

// Views are level, so the plan alone decides.
uint32_t world_cull(const world *scene, const txf_view *view, world_quad *out)
{
    float slope = tanf(view->fov_y / 2) * (float)view->width / (float)view->height;
    float reach = WORLD_CELL * sqrtf(0.5F);
    uint32_t count = 0;
    for (const world_quad *quad = scene->quads; quad < scene->quads + WORLD_QUADS; quad++) {
        float x = quad->corner[0] + (quad->across[0] + quad->down[0]) / 2 - view->eye[0];
        float z = quad->corner[2] + (quad->across[2] + quad->down[2]) / 2 - view->eye[2];
        float depth = x * view->forward[0] + z * view->forward[2];
        float aside = fabsf(z * view->forward[0] - x * view->forward[2]);
        if (depth - reach < view->far_plane && aside - reach < (depth + reach) * slope)
            out[count++] = *quad;
    }
    return count;
}

double world_bytes(void)
{
    double bytes = 0;
    for (uint32_t side = WORLD_SIDE; side >= TXF_BASE_SIZE; side /= 2)
        bytes += (double)txf_format_bytes(WORLD_FORMAT, side, side);
    return bytes * WORLD_QUADS;
}

uint32_t world_shot(world_path path, uint32_t frame, uint32_t moves)
{
    return path == WORLD_CUT ? frame * SHOTS / moves : 0;
}

txf_view world_view(world_path path, uint32_t frame, uint32_t moves)
{
    // The last cut goes back to where the straight path began, which may have been evicted since.
    static const struct {
        float x, street, heading;
    } shots[SHOTS + 1] = {{180, 8, 0.3F}, {70, 24, 2.9F}, {200, 20, -0.4F}, {60, 10, 0}};
    float time = (float)frame;
    float x = 60 + SPEED * time;
    float street = 10;
    float heading = 0;
    if (path == WORLD_ERRATIC) {
        // It doubles back every 12 frames, and looks about.
        x = 130 + SPEED * (fabsf(fmodf(time + 12, 24) - 12) + time / 4);
        street = 16;
        heading = 1.3F * sinf(time / 7) + 0.4F * sinf(time / 2.3F);
    } else if (path == WORLD_CUT) {
        uint32_t shot = world_shot(path, frame, moves);
        x = shots[shot].x + (shot < SHOTS ? SPEED / 4 * time : 0);
        street = shots[shot].street;
        heading = shots[shot].heading;
    }
    return (txf_view){.eye = {x, 1.7F, (street + 0.5F) * WORLD_CELL},
                      .forward = {cosf(heading), 0, sinf(heading)},
                      .up = {0, 1, 0},
                      .fov_y = 1.0472F,
                      .near_plane = 0.1F,
                      .far_plane = 40};
}

// As flight.frag numbers them.
static uint32_t page_number(const txf_page *page)
{
    uint32_t tiles = TOP_TILES >> page->level;
    return tiles > 1 ? tiles * tiles + page->tile_y * tiles + page->tile_x + 16 : page->level;
}

// A chequer in the texture's own colour, under noise that differs in every block of every level. So no two pages are
// equal, and a coarser level is never a good likeness.
static void paint(uint64_t key, txf_page *page)
{
    uint64_t colour = test_random(&(uint64_t){key});
    uint32_t ends[2] = {0};
    page->mean = 0xff000000;
    for (uint32_t channel = 0; channel < 3; channel++) {
        static const uint32_t shifts[3] = {11, 6, 0}; // Green's last bit is left at 0.
        uint32_t low = 4 + (uint32_t)(colour >> 8 * channel & 15);
        ends[0] |= (low + 7 + (low << 16)) << shifts[channel];
        ends[1] |= (low + 11 + ((low + 4) << 16)) << shifts[channel];
        page->mean |= (8 * low + 48) << 8 * channel;
    }
    uint32_t last = (WORLD_SIDE / TXF_BLOCK_SIZE >> page->level) - 1;
    uint8_t *out = page->data;
    for (uint32_t row = 0; row < page->rect.height / TXF_BLOCK_SIZE; row++) {
        uint32_t y = ((uint32_t)(page->rect.y / (int32_t)TXF_BLOCK_SIZE) + row) & last;
        for (uint32_t column = 0; column < page->rect.width / TXF_BLOCK_SIZE; column++, out += 16) {
            uint32_t x = ((uint32_t)(page->rect.x / (int32_t)TXF_BLOCK_SIZE) + column) & last;
            uint64_t place = key << 32 | page->level << 24 | y << 12 | x;
            uint64_t block[2] = {0xffff, ends[(x ^ y) << page->level >> 7 & 1] | test_random(&place) << 32};
            memcpy(out, block, sizeof block);
        }
    }
}

static txf_step step(void *user, txf_load *load)
{
    world_store *store = user;
    if (txf_load_cancelled(load))
        return TXF_STEP_DONE;
    if (!load->state) {
        // What ends in one frame is placed in the next.
        uint64_t random = load->key << 16 | page_number(load->pages);
        uint64_t due =
            store->frame + WORLD_LEAST_LATENCY - 1 + test_below(&random, WORLD_MOST_LATENCY - WORLD_LEAST_LATENCY + 1);
        uint64_t *place = &store->due[due % (sizeof store->due / sizeof *store->due)];
        *place = due;
        load->state = place;
    }
    if (!store->instant && store->frame < *(const uint64_t *)load->state)
        return TXF_STEP_POLL;
    for (txf_page *page = load->pages; page; page = page->next) {
        paint(load->key, page);
        size_t bytes = txf_format_bytes(page->format, page->rect.width, page->rect.height);
        uint32_t *word = &store->loaded[load->key][page_number(page) / 32];
        uint32_t bit = 1U << page_number(page) % 32;
        store->loaded_bytes += bytes;
        store->reloaded_bytes += *word & bit ? bytes : 0;
        *word |= bit;
    }
    return TXF_STEP_DONE;
}

void world_store_init(world_store *store, bool instant)
{
    memset(store, 0, sizeof *store);
    store->source = (txf_source){.step = step, .user = store};
    store->instant = instant;
}
