#include "flight.h"

#include "base/numbers.h"
#include "residency/state.h"

#include <math.h>
#include <stdlib.h>

enum { COLUMNS = 6, MOVING_FRAMES = 1500, QUIET_FRAMES = 70, LAPSE_FRAMES = 150, MOST_BUDGET = 4 * MIB };

static uint32_t below(flight *f, uint32_t limit)
{
    return test_below(&f->random, limit);
}

static picture *fresh_picture(flight *f, const picture *like)
{
    picture *made = NULL;
    uint32_t index = 0;
    for (uint32_t tries = 0; !made || f->free_from[index] > f->frames || (made->texture.generation && !made->releases);
         tries++) {
        assert_true(tries <= FLIGHT_PICTURES);
        index = f->next_picture++ % FLIGHT_PICTURES;
        made = &f->g->w->pictures[index];
    }
    f->free_from[index] = UINT64_MAX;
    uint32_t width = 1 + below(f, 16U << below(f, 9));
    uint32_t height = below(f, 2) ? width : 1 + below(f, 1024);
    *made = (picture){.width = like ? like->width : width, .height = like ? like->height : height};
    made->content = ++f->contents;
    made->slow = below(f, 5) == 0;
    made->has_preview = below(f, 5) == 0;
    made->broken_from = below(f, 10) == 0 ? below(f, 4) - 1 : 0;
    return made;
}

static void take_picture(flight *f, exhibit *e, picture *of)
{
    e->of = e->shown[e->shown_count++] = of;
    e->desc.source = &f->g->w->source;
    e->desc.key = world_describe(f->g->w, of).key;
    e->desc.width = below(f, 2) ? of->width : 0;
    e->desc.height = e->desc.width ? of->height : 0;
    e->has_base = false;
    e->changed_ns = f->g->w->time_ns;
    f->breakages += of->broken_from != 0;
}

static void vacate(flight *f, exhibit *e)
{
    for (uint32_t i = 0; i < e->shown_count; i++)
        f->free_from[e->shown[i] - f->g->w->pictures] = f->frames + FAKE_QUEUE;
    *e = (exhibit){0};
}

static void add(flight *f, exhibit *e)
{
    e->desc = (txf_texture_desc){.flags = below(f, 4), .plane_count = below(f, 4) ? 1 : 2};
    e->desc.kind = below(f, 3) ? TXF_PAGED : TXF_WHOLE_LEVELS;
    e->desc.planes[1] = (txf_plane){TXF_FORMAT_BC4, below(f, 2)};
    e->surveyed = e->desc.kind != TXF_PAGED || below(f, 3) == 0;
    const picture *twin = below(f, 6) ? NULL : f->places[below(f, FLIGHT_PLACES)].of;
    take_picture(f, e, fresh_picture(f, twin));
    e->of->content = twin ? twin->content : e->of->content;
    assert_int_equal(world_add_as(f->g->w, e->of, e->desc), TXF_OK);
    f->added++;
}

static void drop(flight *f, exhibit *e)
{
    assert_int_equal(txf_texture_remove(f->g->w->streamer, e->of->texture), TXF_OK);
    assert_int_equal(txf_texture_unpin(f->g->w->streamer, e->of->texture), TXF_ERROR_HANDLE);
    vacate(f, e);
}

static void replace(flight *f, exhibit *e)
{
    picture *old = e->of;
    take_picture(f, e, fresh_picture(f, below(f, 2) ? old : NULL));
    assert_int_equal(world_replace(f->g->w, old, e->of, e->desc), TXF_OK);
}

static void edit(flight *f, exhibit *e)
{
    e->of->version++;
    e->of->failures = 0;
    e->changed_ns = f->g->w->time_ns;
    f->breakages += e->of->broken_from != 0;
    assert_int_equal(txf_texture_invalidate(f->g->w->streamer, e->of->texture, NULL), TXF_OK);
}

static void hint(flight *f, txf_texture texture)
{
    txf_streamer *streamer = f->g->w->streamer;
    txf_hint when = {.frames_ahead = below(f, 30)};
    when.hold_ms = below(f, 800);
    when.rect.u1 = when.rect.v1 = test_between(&f->random, 0, 1);
    uint32_t choice = below(f, 10);
    if (choice < 3)
        assert_int_equal(txf_texture_want_level(streamer, texture, 1 + below(f, 6), &when), TXF_OK);
    else if (choice < 6)
        assert_int_equal(txf_texture_want_width(streamer, texture, (float)below(f, 600), &when), TXF_OK);
    else if (choice < 7)
        assert_int_equal(txf_texture_mark_sampled(streamer, texture), TXF_OK);
    else if (choice < 8)
        txf_texture_pin(streamer, texture, 3 + below(f, 4));
    else
        assert_int_equal(txf_texture_unpin(streamer, texture), TXF_OK);
}

static void change_host(flight *f)
{
    world *w = f->g->w;
    w->latency = 1 + below(f, 4);
    w->steps = below(f, 2) ? UINT32_MAX : below(f, 10);
    txf_streamer_warm_up(w->streamer, below(f, 2) * below(f, 64));
    assert_int_equal(txf_streamer_set_bias(w->streamer, (float)below(f, 3) / 2), TXF_OK);
    if (below(f, 4) == 0) {
        f->g->most_budget = TXFI_MAX(f->g->most_budget, world_stats(w).budget_bytes);
        assert_int_equal(txf_streamer_set_budget(w->streamer, MOST_BUDGET - below(f, 2 * MIB)), TXF_OK);
    }
}

static void act(flight *f)
{
    exhibit *e = &f->places[below(f, FLIGHT_PLACES)];
    uint32_t choice = below(f, 100);
    if (choice < 30)
        world_wake(f->g->w);
    else if (choice < 32)
        change_host(f);
    else if (!e->of)
        add(f, e);
    else if (choice < 40)
        drop(f, e);
    else if (choice < 43 && e->shown_count < FLIGHT_REPLACEMENTS)
        replace(f, e);
    else if (choice < 46)
        edit(f, e);
    else if (choice < 48)
        txf_texture_set_priority(f->g->w->streamer, e->of->texture, (float)below(f, 8));
    else if (choice < 60)
        hint(f, e->of->texture);
}

// The places are unit squares at z = 0, and the camera looks down on them. Returns true for a cut.
static bool move_camera(flight *f)
{
    bool cut = below(f, 200) == 0, turn = below(f, 40) == 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float least = axis < 2 ? 0 : 0.1F, most = axis < 2 ? COLUMNS : 3;
        f->velocity[axis] = turn ? test_between(&f->random, -0.04F, 0.04F) : f->velocity[axis];
        f->view.eye[axis] = cut ? test_between(&f->random, least, most)
                                : fminf(fmaxf(f->view.eye[axis] + f->velocity[axis], least), most);
    }
    return cut;
}

// What shaders would ask of the part of a place that is in view.
static void draw(flight *f, const picture *of, float left, float top)
{
    const float *eye = f->view.eye;
    float from[2] = {eye[0] - eye[2] - left, eye[1] - eye[2] - top};
    uint32_t level = txf_level_fitting(of->width, of->height, (uint32_t)((float)f->view.height / eye[2]));
    uint32_t tiles[2] = {txf_level_tiles(of->width, level), txf_level_tiles(of->height, level)}, first[2], end[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        first[axis] = (uint32_t)(fmaxf(from[axis], 0) * (float)tiles[axis]);
        end[axis] = (uint32_t)ceilf(fmaxf(fminf(from[axis] + 2 * eye[2], 1), 0) * (float)tiles[axis]);
    }
    for (uint32_t y = first[1]; y < end[1]; y++) {
        for (uint32_t x = first[0]; x < end[0]; x++)
            world_look(f->g->w, of, level, x, y, 16 + below(f, 3));
    }
}

static void look(flight *f, const txf_view *before, bool cut)
{
    world *w = f->g->w;
    struct {
        float x, y, z, radius;
        uint32_t material;
    } things[FLIGHT_PLACES];
    txf_texture textures[FLIGHT_PLACES + 1] = {0};
    uint64_t still_since = w->still_since;
    world_look_away(w);
    for (uint32_t i = 0; i < FLIGHT_PLACES; i++) {
        const exhibit *e = &f->places[i];
        uint32_t column = i % COLUMNS, row = i / COLUMNS;
        things[i].x = (float)column + 0.5F, things[i].y = (float)row + 0.5F, things[i].z = 0;
        things[i].radius = f->phase < FLIGHT_LEAVING ? 0.5F : 0;
        things[i].material = i + 1;
        if (e->of && e->surveyed)
            textures[i + 1] = e->of->texture;
        else if (e->of && f->phase < FLIGHT_LEAVING)
            draw(f, e->of, (float)column, (float)row);
    }
    if (f->phase == FLIGHT_STILL || (f->phase == FLIGHT_SETTLING && f->phase_frames > 1))
        w->still_since = still_since;

    size_t stride = sizeof *things;
    txf_drawables batch = {FLIGHT_PLACES,        {&things->x, stride},      {&things->y, stride},
                           {&things->z, stride}, {&things->radius, stride}, .material = {&things->material, stride}};
    txf_view views[2] = {f->view, txf_view_extrapolate(before, &f->view, 10)};
    txf_scene scene = {
        views, f->phase == FLIGHT_MOVING && !cut ? 2 : 1, &batch, 1, {FLIGHT_PLACES + 1, 1, {textures, 0}}};
    assert_int_equal(txf_survey_update(f->survey, &scene), TXF_OK);
    if (cut)
        assert_int_equal(txf_survey_prefetch(f->survey, &scene, 300), TXF_OK);
}

static void come_to_rest(flight *f)
{
    world *w = f->g->w;
    w->latency = 2;
    w->steps = UINT32_MAX;
    txf_streamer_warm_up(w->streamer, 0);
    txf_streamer_drop_held(w->streamer);
    for (exhibit *e = f->places; e < f->places + FLIGHT_PLACES; e++) {
        if (!e->of)
            continue;
        assert_int_equal(txf_texture_unpin(w->streamer, e->of->texture), TXF_OK);
        if (e->of->broken_from != 0) {
            e->of->broken_from = 0;
            edit(f, e);
        }
    }
}

static bool phase_is_over(flight *f)
{
    const world *w = f->g->w;
    if (f->phase != FLIGHT_SETTLING)
        return f->phase_frames >= (f->phase == FLIGHT_MOVING    ? MOVING_FRAMES
                                   : f->phase == FLIGHT_LEAVING ? LAPSE_FRAMES
                                                                : 20U);
    // Readiness does not wait for what was predicted, nor for the bases of textures that nothing wants.
    txf_stats stats = world_stats(w);
    bool idle = txf_streamer_ready(w->streamer, w->still_since) && stats.loading + stats.queued == 0;
    f->idle_frames = idle ? f->idle_frames + 1 : 0;
    if (f->phase_frames > 3000)
        fail_msg("frame %lu: the view never settled", f->frames);
    return f->idle_frames >= QUIET_FRAMES;
}

void flight_prepare(flight *f)
{
    world *w = f->g->w;
    if (phase_is_over(f)) {
        f->phase = f->phase == FLIGHT_DARK ? FLIGHT_MOVING : f->phase + 1;
        f->phase_frames = f->idle_frames = 0;
        if (f->phase == FLIGHT_SETTLING)
            come_to_rest(f);
        if (f->phase == FLIGHT_STILL)
            f->g->most_budget = 0;
        // The machine sleeps for seven weeks, and wakes with its millisecond clock a little short of where it began.
        if (f->phase == FLIGHT_MOVING)
            w->time_ns = f->first_ns + ((++f->rests << 32) - below(f, 16 * MOVING_FRAMES)) * MS;
    }
    f->frames++;
    f->phase_frames++;
    txf_view before = f->view;
    bool cut = f->phase == FLIGHT_MOVING && move_camera(f);
    if (f->phase == FLIGHT_MOVING)
        act(f);
    else
        world_wake(w);
    look(f, &before, cut);
}

static void approach_limits(world *w)
{
    txf_streamer *streamer = w->streamer;
    uint32_t ticks = UINT32_MAX - 500 - streamer->now.tick;
    streamer->now.tick += ticks;
    streamer->bases_unreported.tick += ticks;
    streamer->grants_mark.tick += ticks;
    streamer->updates = UINT16_MAX - 300;
    for (uint32_t id = 0; id < streamer->texture_limit; id++)
        streamer->textures[id].generation = UINT32_MAX - id % 3;
}

flight *flight_create(uint64_t seed, bool near_limits)
{
    flight *f = calloc(1, sizeof *f);
    f->random = seed;
    f->view =
        (txf_view){{3, 3, 1}, {0, 0, -1}, {0, 1, 0}, .fov_y = 1.57F, .near_plane = 0.01F, .width = 500, .height = 500};
    f->g = gallery_create((txf_streamer_desc){.budget_bytes = MOST_BUDGET,
                                              .pool_shares = {[TXF_POOL_BC7] = 4, [TXF_POOL_BC4] = 1},
                                              .level_share = 3,
                                              .max_textures = 4 * FLIGHT_PLACES,
                                              .max_pages = 128,
                                              .max_wants = 64,
                                              .max_loads = FLIGHT_LOADS,
                                              .release_ms = 3000,
                                              .fade_ms = FLIGHT_FADE_MS});
    world *w = f->g->w;
    w->picture_count = FLIGHT_PICTURES;
    // Only the low half of the index can wrap. The whole ends a few million frames short of its limit.
    w->frame = w->gpu.submitted = w->gpu.retired =
        near_limits ? (seed % 2 ? UINT64_MAX - (1U << 22) : UINT32_MAX) - 700 : 0;
    f->first_ns = w->time_ns = near_limits ? w->time_ns : UINT64_C(2000000000) * MS;
    assert_int_equal(txf_survey_create(w->streamer, &f->survey), TXF_OK);

    // An id has a generation only once it has been used.
    for (exhibit *e = f->places; e < f->places + FLIGHT_PLACES; e++)
        add(f, e);
    for (exhibit *e = f->places; e < f->places + FLIGHT_PLACES; e++)
        drop(f, e);
    gallery_frames(f->g, FAKE_QUEUE);
    if (near_limits)
        approach_limits(w);
    return f;
}

void flight_destroy(flight *f)
{
    world *w = f->g->w;
    for (exhibit *e = f->places; e < f->places + FLIGHT_PLACES; e++) {
        if (e->of)
            drop(f, e);
    }
    world_look_away(w);
    w->steps = UINT32_MAX;
    gallery_frames(f->g, LAPSE_FRAMES);
    const txf_streamer *streamer = w->streamer;
    txf_stats stats = world_stats(w);
    assert_true(stats.resident_bytes == 0 && stats.image_bytes == 0 && stats.loading == 0 && stats.failed == 0);
    assert_true(streamer->page_count == 0 && streamer->entry_count == 0);
    assert_int_equal(streamer->staging.free_count, streamer->staging.chunk_count);
    txf_survey_destroy(f->survey);
    gallery_destroy(f->g);
    free(f);
}
