// Threads, a time budget and the host's jobs, each driving a whole streamer.
#include "jobs/workers.h"
#include "residency/fake_gpu.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TEXTURES = 6, WIDTH = 300, HEIGHT = 200, MAX_JOBS = 2 };

typedef enum driver { THREADS, SLICES, JOBS } driver;

typedef struct host {
    fake_gpu gpu;
    test_heap heap;
    txf_streamer *streamer;
    txf_source source;
    txf_texture_desc inner[TEXTURES];
    uint64_t frame;
    atomic_ullong digest; // Of every byte of every page, and where it belongs, in any order.
    atomic_uint polls, jobs;
    workers pool;
    txf_job *held[MAX_JOBS];
} host;

// A memory source, behind something that has to be polled now and then.
static txf_step step(void *user, txf_load *load)
{
    host *h = user;
    if (h->polls++ % 16 == 0)
        return TXF_STEP_POLL;
    const txf_source *inner = h->inner[load->key].source;
    txf_step next = inner->step(inner->user, load);
    for (const txf_page *page = load->pages; next == TXF_STEP_DONE && !txf_load_cancelled(load) && page;
         page = page->next) {
        uint64_t hash = load->key << 32 | page->level << 16 | page->tile_x << 8 | page->tile_y;
        for (size_t i = 0; i < txf_format_bytes(page->format, page->rect.width, page->rect.height); i++)
            hash = test_random(&hash) ^ ((const uint8_t *)page->data)[i];
        h->digest += hash;
    }
    return next;
}

static void release(void *user, uint64_t key)
{
    const txf_source *inner = ((host *)user)->inner[key].source;
    inner->release(inner->user, 0);
}

static void accept_block(void *user, const fake_sight *sight)
{
    (void)user;
    assert_in_range(sight->id, 0, TEXTURES - 1);
}

static bool run_job(void *job)
{
    return txf_job_step(job);
}

static void spawn_on_workers(void *user, txf_job *job)
{
    host *h = user;
    h->jobs++;
    workers_add(&h->pool, (task){run_job, job});
}

static void spawn_and_hold(void *user, txf_job *job)
{
    host *h = user;
    assert_in_range(h->jobs, 0, MAX_JOBS - 1);
    h->held[h->jobs++] = job;
}

static host *start(uint32_t threads, void (*spawn)(void *, txf_job *), txf_texture_kind kind)
{
    host *h = calloc(1, sizeof *h);
    h->gpu.check_block = accept_block;
    h->source = (txf_source){.step = step, .release = release, .user = h};
    txf_streamer_desc desc = {.struct_size = sizeof desc,
                              .backend = fake_gpu_backend(&h->gpu),
                              .budget_bytes = 16 << 20,
                              .level_share = kind != TXF_PAGED,
                              .threads = threads,
                              .jobs = {spawn, h, MAX_JOBS},
                              .allocator = test_allocator(&h->heap)};
    assert_int_equal(txf_streamer_create(&desc, &h->streamer), TXF_OK);
    static uint32_t pixels[WIDTH * HEIGHT];
    for (uint64_t key = 0, random = 1; key < TEXTURES; key++) {
        for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
            pixels[i] = (uint32_t)test_random(&random);
        txf_memory_source_desc picture = {
            .struct_size = sizeof picture, .width = WIDTH, .height = HEIGHT, .pixels = pixels};
        txf_memory_source *source = NULL;
        assert_int_equal(txf_memory_source_create(&picture, &source), TXF_OK);
        txf_memory_source_describe(source, &h->inner[key]);
        txf_memory_source_release(source);
        txf_texture_desc texture = h->inner[key];
        texture.source = &h->source;
        texture.key = key;
        texture.kind = kind;
        assert_int_equal(txf_texture_add(h->streamer, &texture, &(txf_texture){0}), TXF_OK);
    }
    txf_streamer_warm_up(h->streamer, WIDTH);
    return h;
}

static txf_stats update(host *h)
{
    fake_gpu_retire(&h->gpu, h->frame++);
    assert_int_equal(txf_streamer_update(h->streamer, &(txf_frame){h->frame, h->frame - 1, h->frame * 1000000}),
                     TXF_OK);
    txf_stats stats;
    txf_streamer_stats(h->streamer, &stats);
    return stats;
}

static uint64_t digest_with(driver how, txf_texture_kind kind)
{
    host *h = start(how == SLICES ? TXF_NONE : 3, how == JOBS ? spawn_on_workers : NULL, kind);
    txf_budget *budget = NULL;
    assert_int_equal(txf_budget_create(NULL, &budget), TXF_OK);
    assert_true(workers_start(&h->pool));
    txf_stats stats;
    while (stats = update(h), stats.warm_up_remaining > 0 || stats.loading > 0) {
        txf_budget_begin(budget, h->frame % 3 ? 500000 : 0);
        if (how == SLICES)
            txf_streamer_work_for(h->streamer, budget);
        else
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    // Levels of 300 and 150 texels have 6 and 2 tiles, and five smaller ones have a page each.
    assert_int_equal(stats.uploads, TEXTURES * 13);
    assert_int_equal(h->jobs > 0, how == JOBS);
    fake_gpu_retire(&h->gpu, h->frame);
    txf_streamer_destroy(h->streamer);
    workers_stop(&h->pool);
    txf_budget_destroy(budget);
    assert_int_equal(h->heap.live_bytes, 0);
    uint64_t digest = h->digest;
    free(h);
    return digest;
}

static void all_three_drivers_give_the_same_pages(void **state)
{
    (void)state;
    uint64_t digest = digest_with(THREADS, TXF_PAGED);
    assert_int_equal(digest_with(SLICES, TXF_PAGED), digest);
    assert_int_equal(digest_with(JOBS, TXF_PAGED), digest);
    for (driver how = THREADS; how <= JOBS; how++)
        assert_int_equal(digest_with(how, TXF_WHOLE_LEVELS), digest);
}

static void jobs_may_outlive_the_streamer(void **state)
{
    (void)state;
    host *h = start(0, spawn_and_hold, TXF_PAGED);
    assert_int_equal(h->jobs, 0);
    update(h);
    update(h);
    assert_int_equal(h->jobs, MAX_JOBS);
    assert_int_equal(h->polls, 0); // No thread of its own has run anything.
    assert_true(txf_job_step(h->held[0]) && txf_job_step(h->held[1]));
    fake_gpu_retire(&h->gpu, h->frame);
    txf_streamer_destroy(h->streamer);
    for (int i = 0; i < MAX_JOBS; i++)
        assert_false(txf_job_step(h->held[i]));
    assert_int_equal(h->heap.live_bytes, 0);
    free(h);
}

static void the_streamer_may_go_while_jobs_run(void **state)
{
    (void)state;
    for (long round = 0; round < 12; round++) {
        host *h = start(0, spawn_on_workers, TXF_PAGED);
        assert_true(workers_start(&h->pool));
        update(h);
        nanosleep(&(struct timespec){.tv_nsec = round * 100000}, NULL);
        fake_gpu_retire(&h->gpu, h->frame);
        txf_streamer_destroy(h->streamer);
        workers_stop(&h->pool);
        assert_int_equal(h->heap.live_bytes, 0);
        free(h);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_three_drivers_give_the_same_pages),
        cmocka_unit_test(jobs_may_outlive_the_streamer),
        cmocka_unit_test(the_streamer_may_go_while_jobs_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
