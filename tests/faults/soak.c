// Two flights side by side, one of them with every counter about to wrap. After each frame, both must keep the promises
// of docs/architecture.md, and they must have made the same plan. An argument sets the frames, and a second the seed.
#include "flight.h"

#include "base/numbers.h"
#include "residency/share.h"

#include <stdlib.h>
#include <string.h>

// The lists of hints grow to the most that one frame has had.
enum { MEMORY_SLACK = 16 * KIB };
// The longest that feedback takes to tell of a want.
enum { FEEDBACK_FRAMES = 16 };

static uint64_t frames = 6000, first_seed = 1, seeds = 2;

#define PROMISE(number, f, holds)                                                                                      \
    ((holds) ? (void)0 : (print_error("frame %lu breaks promise %d: %s\n", (f)->frames, number, #holds), fail()))

static void check_texture(flight *f, exhibit *e)
{
    const world *w = f->g->w;
    txf_texture_status status = world_status(w, e->of);
    bool has_base = status.resident_level != TXF_NONE;
    PROMISE(1, f, has_base || !e->has_base || txfi_bases_compete(w->streamer));
    // The old pages of one that was replaced go if its size turns out to differ.
    e->has_base = has_base && e->desc.kind == TXF_PAGED && e->shown_count == 1;
    // Each page backs off by itself, and one that never loaded has only its base page to ask for.
    PROMISE(7, f, e->shown_count > 1 || e->of->failures <= 3 + (w->time_ns - e->changed_ns) / MS / TXFI_FIRST_RETRY_MS);
    PROMISE(9, f, status.sharpness != TXF_BLURRED_FAILED || status.error != TXF_OK);
    if (f->phase != FLIGHT_STILL || status.wanted_level == TXF_NONE)
        return;
    PROMISE(1, f, has_base);
    PROMISE(9, f, status.width == e->of->width && status.height == e->of->height);
    PROMISE(9, f,
            status.sharpness == TXF_BLURRED_BUDGET ||
                (status.sharpness == TXF_SHARP && status.resident_level <= status.wanted_level));
}

static float weight_of(const world *w, fake_want want)
{
    return fake_gpu_weight(&w->gpu, want.id, want.level, want.x, want.y);
}

// In a row, this one aside.
static uint64_t frames_in_view(flight *f, fake_want want)
{
    uint64_t key = (uint64_t)want.id << 48 | (uint64_t)want.level << 32 | want.x << 16 | want.y, hashed = key;
    sighting *seen = &f->sightings[test_below(&hashed, TXFI_COUNT(f->sightings))];
    if (seen->key != key || seen->last + 1 < f->frames)
        *seen = (sighting){key, .first = f->frames};
    seen->last = f->frames;
    return seen->last - seen->first;
}

static const txf_plan *last_plan(const flight *f)
{
    return &f->g->w->gpu.queue[f->g->w->frame % FAKE_QUEUE].plan;
}

// The fake GPU checks promises 2 and 3 in every table that it is given, and the gallery checks 4.
static void run_frame(flight *f)
{
    static float weights[FAKE_MAX_WANTS];
    const world *w = f->g->w;
    flight_prepare(f);
    for (uint32_t i = 0; i < w->view_count; i++)
        weights[i] = weight_of(w, w->view[i]);
    uint32_t drawn_ms = w->gpu.params.time_ms;
    gallery_frames(f->g, 1);

    float most = (float)(w->gpu.params.time_ms - drawn_ms) / FLIGHT_FADE_MS + 0.001F;
    for (uint32_t i = 0; i < w->view_count; i++) {
        float weight = weight_of(w, w->view[i]);
        // The warm-up does not fade in a page that has only just come into view, since feedback has not named it yet.
        PROMISE(8, f, frames_in_view(f, w->view[i]) < FEEDBACK_FRAMES || weight - weights[i] <= most);
        PROMISE(8, f, f->phase != FLIGHT_STILL || (weight == weights[i] && (weight == 0 || weight == 1)));
    }
    for (exhibit *e = f->places; e < f->places + FLIGHT_PLACES; e++) {
        if (e->of)
            check_texture(f, e);
    }
    txf_stats stats = world_stats(w);
    PROMISE(5, f, f->phase != FLIGHT_STILL || stats.frame_uploads + stats.loading == 0);
    PROMISE(6, f, f->phase != FLIGHT_DARK || stats.wanted + stats.queued + stats.fading + stats.loading == 0);
    PROMISE(7, f, stats.loading <= FLIGHT_LOADS && w->messages[TXF_MESSAGE_LOAD_FAILED] <= f->breakages);
    PROMISE(9, f, f->phase != FLIGHT_STILL || txf_streamer_ready(w->streamer, w->still_since));
}

static bool same_list(const flight *a, txf_gpu_list in_a, const flight *b, txf_gpu_list in_b, size_t item_bytes)
{
    return in_a.count == in_b.count && memcmp(txf_gpu_listed(a->g->w->gpu.staging, in_a),
                                              txf_gpu_listed(b->g->w->gpu.staging, in_b), in_a.count * item_bytes) == 0;
}

// The cells themselves hold times, so only their places can be compared.
static void check_same_plan(const flight *a, const flight *b)
{
    const txf_plan *x = last_plan(a), *y = last_plan(b);
    PROMISE(10, a, same_list(a, x->base_copies, b, y->base_copies, sizeof(txf_gpu_copy)));
    PROMISE(10, a, same_list(a, x->page_copies, b, y->page_copies, sizeof(txf_gpu_copy)));
    PROMISE(10, a, same_list(a, x->cell_indices, b, y->cell_indices, sizeof(uint32_t)));
    PROMISE(10, a, x->move_count == y->move_count && x->readback == y->readback);
    PROMISE(10, a, x->image_copy_count == y->image_copy_count && x->image_upload_count == y->image_upload_count);
}

static void soak(uint64_t seed)
{
    flight *wrapping = flight_create(seed, true), *plain = flight_create(seed, false);
    const world *w = wrapping->g->w;
    size_t early_bytes = 0;
    uint32_t clock_wraps = 0, limited = 0;
    while (wrapping->frames < frames) {
        uint32_t before_ms = w->streamer->now.ms;
        run_frame(wrapping);
        run_frame(plain);
        check_same_plan(wrapping, plain);
        clock_wraps += w->streamer->now.ms < before_ms && wrapping->phase_frames > 1;
        limited += world_stats(w).limited > 0;
        early_bytes = wrapping->rests == 0 ? w->heap.live_bytes : early_bytes;
        assert_true(w->heap.live_bytes <= early_bytes + MEMORY_SLACK);
    }
    txf_stats stats = world_stats(w);
    print_message("seed %lu, %lu frames, %u short of room: %lu textures, %lu uploads, %lu evictions, %lu moves, %lu "
                  "swaps, %lu failures, %lu rests, %u wraps of the clock; heap %zu bytes, then %zu\n",
                  seed, frames, limited, wrapping->added, stats.uploads, stats.evictions, stats.moves, stats.swaps,
                  stats.failures, wrapping->rests, clock_wraps, early_bytes, (size_t)w->heap.live_bytes);
    assert_true(limited > 0 && stats.evictions > 0 && stats.swaps > 0 && stats.failures > 0 && clock_wraps > 1);
    assert_true(w->streamer->now.tick < UINT32_MAX / 2 && w->streamer->textures[0].generation < UINT32_MAX / 2);
    flight_destroy(wrapping);
    flight_destroy(plain);
}

static void promises_hold_while_counters_wrap(void **state)
{
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++)
        soak(seed);
}

int main(int argc, char **argv)
{
    frames = argc > 1 ? strtoull(argv[1], NULL, 10) : frames;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    seeds = argc > 1 ? 1 : seeds;
    const struct CMUnitTest tests[] = {cmocka_unit_test(promises_hold_while_counters_wrap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
