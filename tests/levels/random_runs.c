// Seeded runs of everything that a host and a source can do to whole-level textures. The fake GPU checks each frame.
#include "gallery.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { MOST_LIVE = 60, RUNS = 60, ROUNDS = 4, FRAMES = 40 };

typedef struct entry {
    picture *of;
    txf_texture_desc desc;
    uint64_t changed_in; // The fake GPU remembers only an id's last few pictures.
} entry;

typedef struct run {
    gallery *g;
    uint64_t random, budget;
    bool has_pool;
    entry live[MOST_LIVE];
    uint32_t count;
} run;

static uint32_t below(run *r, uint32_t limit)
{
    return test_below(&r->random, limit);
}

static uint32_t any_side(run *r)
{
    return 1 + below(r, 8U << below(r, 8));
}

static void describe(run *r, entry *e, picture *of)
{
    bool sized = below(r, 2);
    e->desc.source = &r->g->w->source;
    e->desc.key = (uint64_t)(of - r->g->w->pictures);
    e->desc.width = sized ? of->width : 0;
    e->desc.height = sized ? of->height : 0;
    e->changed_in = r->g->w->frame;
    of->slow = below(r, 6) == 0;
    of->broken_from = below(r, 12) == 0 ? below(r, 4) - 1 : 0;
}

static void add(run *r)
{
    entry *e = &r->live[r->count];
    uint32_t width = any_side(r);
    *e = (entry){.of = world_picture(r->g->w, width, below(r, 2) ? width : any_side(r))};
    describe(r, e, e->of);
    if (!r->has_pool || below(r, 3)) {
        e->desc.kind = TXF_WHOLE_LEVELS;
        e->desc.plane_count = below(r, 4) ? 1 : 3;
        for (uint32_t plane = 0; plane < e->desc.plane_count; plane++)
            e->desc.planes[plane] = (txf_plane){(txf_format)below(r, TXF_FORMAT_COUNT), plane ? below(r, 3) : 0};
    }
    r->count += world_add_as(r->g->w, e->of, e->desc) == TXF_OK;
}

static void replace(run *r, entry *e)
{
    world *w = r->g->w;
    uint32_t width = any_side(r), height = any_side(r);
    picture *fresh = below(r, 2) ? world_picture(w, e->of->width, e->of->height) : world_picture(w, width, height);
    describe(r, e, fresh);
    assert_int_equal(world_replace(w, e->of, fresh, e->desc), TXF_OK);
    gallery_want(r->g, fresh, r->g->widths[e->of - w->pictures]);
    gallery_want(r->g, e->of, 0);
    e->of = fresh;
}

static void set_budget(run *r)
{
    uint64_t budget = r->budget / 2 + below(r, (uint32_t)r->budget * 2);
    r->g->most_budget = TXFI_MAX(r->g->most_budget, world_stats(r->g->w).budget_bytes);
    txf_result result = txf_streamer_set_budget(r->g->w->streamer, budget);
    assert_true(result == TXF_OK || result == TXF_ERROR_LIMIT);
}

static void act(run *r)
{
    world *w = r->g->w;
    uint32_t choice = below(r, 100);
    if (r->count == 0 || (choice < 20 && r->count < MOST_LIVE)) {
        add(r);
        return;
    }
    entry *e = &r->live[below(r, r->count)];
    if (choice < 60) {
        gallery_want(r->g, e->of, below(r, 4) ? (float)(8U << below(r, 9)) : 0);
        r->g->frames_ahead[e->of - w->pictures] = below(r, 5) ? 0 : below(r, 4);
    } else if (choice < 70) {
        e->of->version++;
        e->of->broken_from = below(r, 2) ? 0 : e->of->broken_from;
        txf_texture_invalidate(w->streamer, e->of->texture, NULL);
    } else if (choice < 80 && w->frame > e->changed_in) {
        if (choice < 75) {
            replace(r, e);
            return;
        }
        gallery_want(r->g, e->of, 0);
        assert_int_equal(txf_texture_remove(w->streamer, e->of->texture), TXF_OK);
        *e = r->live[--r->count];
    } else if (choice < 84) {
        txf_texture_set_priority(w->streamer, e->of->texture, (float)below(r, 20));
    } else if (choice < 86) {
        set_budget(r);
    } else if (choice < 88) {
        txf_streamer_warm_up(w->streamer, below(r, 3) * 32);
    } else if (choice < 90) {
        txf_texture_pin(w->streamer, e->of->texture, below(r, 6));
    } else if (choice < 95) {
        w->latency = 1 + below(r, 4);
        w->steps = below(r, 2) ? UINT32_MAX : 2 + below(r, 20);
    } else if (choice < 96) {
        w->gpu.images->fail_in = 1 + below(r, 8);
    } else {
        world_wake(w);
    }
}

static void check_settled(const run *r, const entry *e)
{
    const picture *of = e->of;
    txf_texture_status status = world_status(r->g->w, of);
    if (e->desc.kind == TXF_PAGED || of->broken_from != 0 || status.wanted_level == TXF_NONE || status.error != TXF_OK)
        return;
    assert_true(status.sharpness == TXF_SHARP || status.sharpness == TXF_BLURRED_BUDGET);
    assert_int_equal(gallery_level(r->g, of), status.resident_level);
    assert_true(status.resident_level <= (status.sharpness == TXF_SHARP ? status.wanted_level : status.base_level));
    for (uint32_t level = status.resident_level; level <= status.base_level; level++) {
        assert_int_equal(gallery_version(r->g, of, level, 0, 0), of->version & 0xff);
        assert_int_equal(gallery_version(r->g, of, level, txf_level_size(of->width, level) - 1,
                                         txf_level_size(of->height, level) - 1),
                         of->version & 0xff);
    }
}

// With no failures left to retry, a still view ends all work.
static void check_stillness(run *r)
{
    world *w = r->g->w;
    txf_streamer_warm_up(w->streamer, 0);
    for (entry *e = r->live; e < r->live + r->count; e++) {
        e->of->broken_from = 0;
        e->of->slow = false;
        r->g->frames_ahead[e->of - w->pictures] = 0;
        txf_texture_invalidate(w->streamer, e->of->texture, NULL);
    }
    w->gpu.images->fail_in = 0;
    w->steps = UINT32_MAX;
    w->latency = 2;
    gallery_frames(r->g, 30);
    gallery_settle(r->g);
    gallery_frames(r->g, 60); // Readiness does not wait for the bases of textures that nothing wants.
    uint32_t changes = r->g->changes;
    uint64_t loads = world_stats(w).loads;
    gallery_frames(r->g, 20);
    assert_int_equal(r->g->changes, changes);
    assert_int_equal(world_stats(w).loads, loads);
}

static void run_with(uint64_t seed)
{
    run r = {.random = seed};
    r.budget = (uint64_t)MIB << below(&r, 4);
    r.has_pool = below(&r, 3) == 0;
    txf_streamer_desc desc = {.budget_bytes = r.budget, .max_textures = 256};
    desc.pool_shares[TXF_POOL_BC7] = r.has_pool;
    desc.upload_bytes_per_frame = below(&r, 2) * 100 * KIB;
    desc.max_loads = below(&r, 2) * 8;
    desc.base_size = 4U << below(&r, 2);
    r.g = gallery_create(desc);
    r.g->w->source.in_order = below(&r, 2);
    r.g->w->source.pages_per_load = below(&r, 4);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t frame = 0; frame < FRAMES; frame++) {
            for (uint32_t actions = below(&r, 6); actions > 0; actions--)
                act(&r);
            gallery_frames(r.g, 1);
        }
        r.g->w->still_since = r.g->w->frame + 1;
        gallery_settle(r.g);
        assert_true(world_stats(r.g->w).gpu_bytes <= world_stats(r.g->w).budget_bytes);
        r.g->most_budget = 0;
        for (uint32_t i = 0; i < r.count; i++)
            check_settled(&r, &r.live[i]);
    }
    check_stillness(&r);
    gallery_destroy(r.g);
}

// An argument sets the number of runs, and a second the first seed.
static uint64_t first_seed = 1, runs = RUNS, seed;

static void every_run_keeps_its_promises(void **state)
{
    (void)state;
    for (seed = first_seed; seed < first_seed + runs; seed++)
        run_with(seed);
}

int main(int argc, char **argv)
{
    runs = argc > 1 ? strtoull(argv[1], NULL, 10) : runs;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_run_keeps_its_promises)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures)
        print_error("with seed %lu\n", seed);
    return failures;
}
