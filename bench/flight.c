// Flies three paths through 23 GB of textures with each source of demand, and compares every frame with the same view
// drawn with no limits. docs/demand.md describes the scene and the rows.
#include "flight.h"

#include "../tests/support/blocks.h"
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUDGET_MIB = 256, STARVED_MIB = 2, UNLIMITED_MIB = 1024, GPU_LAG = 2, IDENTICAL_DB = 99 };
enum { NEAR_AHEAD = 5, FAR_AHEAD = 10, CUT_AHEAD = 10, CUT_HOLD_MS = 300 };
// What fills the pool before the flight.
enum { EARLIER_TEXTURES = 64 };

const char *const flight_source_names[FLIGHT_SOURCES] = {"feedback", "survey", "levels"};
const char *const flight_path_names[WORLD_PATHS] = {"straight", "erratic", "cut"};

typedef struct setup {
    flight_sampling sampling;
    uint32_t budget_mib;
    bool predicts;
} setup;

// One streamer's tour of the paths.
typedef struct tour {
    setup plan;
    rig rig;
    flight_painter painter;
    world_store store;
    txf_survey *survey;
    txf_texture textures[1 + WORLD_QUADS]; // By material.
    double frame_ms;
} tour;

typedef struct flight {
    const char *device;
    uint32_t width, height;
    float bias; // Makes a small frame need the pages of a larger one.
    world world;
    txf_drawables drawables;
    uint8_t *references;
    tour tour;
    flight_results results;
} flight;

static txf_view view_at(const flight *f, world_path path, uint32_t frame)
{
    txf_view view = world_view(path, frame < f->results.moves ? frame : f->results.moves, f->results.moves);
    view.width = f->width;
    view.height = f->height;
    return view;
}

static size_t frame_bytes(const flight *f)
{
    return (size_t)f->width * f->height * 4;
}

static uint8_t *reference_at(const flight *f, world_path path, uint32_t frame)
{
    uint32_t moves = f->results.moves;
    return f->references + (path * (moves + 1) + (frame < moves ? frame : moves)) * frame_bytes(f);
}

static txf_scene scene_of(const flight *f, const txf_view *views, uint32_t count)
{
    return (txf_scene){views, count, &f->drawables, 1, {1 + WORLD_QUADS, 1, {f->tour.textures, 0}}};
}

// Surveys `count` views, and draws `drawn` unless it is NULL. Every frame is waited for, but the streamer hears of that
// as late as it would from a GPU that runs behind.
static bool run_frame(flight *f, const txf_view *views, uint32_t count, const txf_view *drawn)
{
    tour *t = &f->tour;
    if (!host_frames_begin(&t->rig.frames))
        return false;
    uint64_t index = t->store.frame = t->rig.frames.index;
    uint64_t lag = t->store.instant ? 1 : GPU_LAG;
    txf_frame frame = {index, index > lag ? index - lag : 0, index * WORLD_FRAME_NS};
    txf_scene scene = scene_of(f, views, count);
    double start = bench_thread_ms();
    if ((count > 0 && txf_survey_update(t->survey, &scene) != TXF_OK) ||
        txf_streamer_update(t->rig.streamer, &frame) != TXF_OK)
        return false;
    txf_vulkan_record_uploads(t->rig.vulkan, t->rig.frames.commands);
    t->frame_ms = bench_thread_ms() - start;
    flight_painter_bind_changes(&t->painter);
    if (drawn)
        flight_painter_draw(&t->painter, &f->world, drawn, f->bias);
    return rig_end(&t->rig, true);
}

static bool add_texture(tour *t, const txf_source *source, uint64_t key, txf_texture *out)
{
    txf_texture_desc desc = {.source = source,
                             .key = key,
                             .width = WORLD_SIDE,
                             .height = WORLD_SIDE,
                             .flags = TXF_TEXTURE_WRAP,
                             .planes = {{WORLD_FORMAT, 0}},
                             .kind = t->plan.sampling == FLIGHT_LEVELS ? TXF_WHOLE_LEVELS : TXF_PAGED};
    return txf_texture_add(t->rig.streamer, &desc, out) == TXF_OK;
}

static bool open_tour(flight *f, setup plan)
{
    tour *t = &f->tour;
    memset(t, 0, sizeof *t);
    t->plan = plan;
    bool unlimited = plan.budget_mib == UNLIMITED_MIB;
    world_store_init(&t->store, unlimited);
    txf_streamer_desc desc = {.budget_bytes = (uint64_t)plan.budget_mib << 20,
                              .level_share = plan.sampling == FLIGHT_LEVELS,
                              .upload_bytes_per_frame = unlimited ? 16 << 20 : 0,
                              .max_textures = WORLD_QUADS + EARLIER_TEXTURES,
                              .feedback_interval = plan.sampling == FLIGHT_FEEDBACK ? 0 : TXF_NONE,
                              .fade_ms = TXF_NONE};
    desc.pool_shares[txf_format_pool(WORLD_FORMAT)] = plan.sampling != FLIGHT_LEVELS;
    bool ok = rig_open(&t->rig, (host_device_desc){.choice = f->device}, (txf_vulkan_desc){0}, desc) &&
              flight_painter_open(&t->painter, &t->rig, plan.sampling, f->width, f->height) &&
              txf_survey_create(t->rig.streamer, &t->survey) == TXF_OK &&
              txf_streamer_set_bias(t->rig.streamer, f->bias) == TXF_OK;
    for (uint32_t quad = 0; ok && quad < WORLD_QUADS; quad++)
        ok = add_texture(t, &t->store.source, quad, &t->textures[1 + quad]);
    return ok;
}

static void close_tour(tour *t)
{
    txf_survey_destroy(t->survey);
    flight_painter_close(&t->painter);
    rig_close(&t->rig);
}

static txf_stats stats_of(const tour *t)
{
    txf_stats stats;
    txf_streamer_stats(t->rig.streamer, &stats);
    return stats;
}

static bool complain(const char *what)
{
    (void)fprintf(stderr, "texflow-bench: the flight failed: %s\n", what);
    return false;
}

// Loads are instant, and the camera waits for them. The shader confirms that no page is missing.
static bool draw_complete(flight *f, const txf_view *view)
{
    for (uint32_t waited = 0; waited < FLIGHT_MOST_SETTLING; waited++) {
        txf_stats stats = stats_of(&f->tour);
        bool draws = waited > 0 && stats.loading + stats.queued == 0;
        if (!run_frame(f, view, 1, draws ? view : NULL))
            return false;
        if (draws && flight_painter_late_pages(&f->tour.painter) == 0)
            return true;
    }
    return complain("a view with no limits lacks pages");
}

static bool draw_references(flight *f, flight_sampling sampling)
{
    tour *t = &f->tour;
    bool ok = open_tour(f, (setup){sampling, UNLIMITED_MIB, false});
    if (ok)
        txf_survey_set_hysteresis(t->survey, 0);
    for (world_path path = 0; path < WORLD_PATHS; path++) {
        for (uint32_t frame = 0; ok && frame <= f->results.moves; frame++) {
            txf_view view = view_at(f, path, frame);
            ok = draw_complete(f, &view);
            if (ok)
                memcpy(reference_at(f, path, frame), t->painter.pixels.mapped, frame_bytes(f));
        }
    }
    close_tour(t);
    return ok;
}

// They are never drawn, so a stamp that tells the pages apart is enough.
static txf_step stamp_pages(void *user, txf_load *load)
{
    (void)user;
    for (txf_page *page = load->pages; page; page = page->next)
        memcpy(page->data, (uint32_t[]){(uint32_t)load->key, page->level, page->tile_x, page->tile_y}, 16);
    return TXF_STEP_DONE;
}

// As after an hour's play: whatever the flight loads must take the room of something else.
static bool fill_pool(flight *f)
{
    static const txf_source source = {.step = stamp_pages};
    tour *t = &f->tour;
    txf_texture earlier[EARLIER_TEXTURES];
    bool ok = true;
    for (uint32_t i = 0; ok && i < EARLIER_TEXTURES; i++)
        ok = add_texture(t, &source, i, &earlier[i]);
    for (uint32_t frame = 0; ok && frame < FLIGHT_MOST_SETTLING; frame++) {
        for (uint32_t i = 0; ok && i < EARLIER_TEXTURES; i++)
            ok = txf_texture_want_level(t->rig.streamer, earlier[i], 0, NULL) == TXF_OK;
        ok = ok && run_frame(f, NULL, 0, NULL);
        if (ok && txf_streamer_ready(t->rig.streamer, 1))
            return stats_of(t).limited > 0 || complain("the pool is not full");
    }
    return complain("the pool does not fill");
}

// The host knows its last two views, and a cut shortly before it comes. It does not know the path.
static bool fly_frame(flight *f, world_path path, uint32_t frame, flight_log *log)
{
    tour *t = &f->tour;
    uint32_t moves = f->results.moves;
    uint32_t shot = world_shot(path, frame, moves);
    txf_view now = view_at(f, path, frame);
    txf_view views[3] = {now};
    uint32_t count = t->plan.sampling != FLIGHT_FEEDBACK;
    double start = bench_thread_ms();
    if (t->plan.predicts && frame > 0 && frame <= moves && world_shot(path, frame - 1, moves) == shot) {
        txf_view before = view_at(f, path, frame - 1);
        views[count++] = txf_view_extrapolate(&before, &now, NEAR_AHEAD);
        views[count++] = txf_view_extrapolate(&before, &now, FAR_AHEAD);
    }
    uint32_t later = frame + CUT_AHEAD;
    if (t->plan.predicts && later <= moves && world_shot(path, later, moves) != world_shot(path, later - 1, moves)) {
        txf_view next = view_at(f, path, later);
        next.frames_ahead = CUT_AHEAD;
        txf_scene scene = scene_of(f, &next, 1);
        if (txf_survey_prefetch(t->survey, &scene, CUT_HOLD_MS) != TXF_OK)
            return false;
    }
    double predicting_ms = bench_thread_ms() - start;
    if (!run_frame(f, views, count, &now))
        return false;
    double decibels = test_psnr(reference_at(f, path, frame), t->painter.pixels.mapped, frame_bytes(f) / 4, 0, 3);
    log->decibels[frame] = decibels;
    log->frames = frame + 1;
    if (frame > 0) {
        log->late_pages += flight_painter_late_pages(&t->painter);
        log->worst_ms = fmax(log->worst_ms, predicting_ms + t->frame_ms);
    }
    return true;
}

// Holds the view of `frame` until the streamer says that it is ready. The log's frames advance by `step`.
static bool settle(flight *f, world_path path, uint32_t frame, uint32_t step, flight_log *log)
{
    uint64_t since = f->tour.rig.frames.index + 1;
    for (uint32_t waited = 0; waited < FLIGHT_MOST_SETTLING; waited++) {
        if (!fly_frame(f, path, frame + waited * step, log))
            return false;
        if (txf_streamer_ready(f->tour.rig.streamer, since))
            return true;
    }
    return complain("a still view does not settle");
}

static bool fly_path(flight *f, world_path path, flight_log *log)
{
    tour *t = &f->tour;
    bool ok = settle(f, path, 0, 0, log);
    txf_stats before = stats_of(t);
    t->store.loaded_bytes = t->store.reloaded_bytes = 0;
    for (uint32_t frame = 1; ok && frame < f->results.moves; frame++)
        ok = fly_frame(f, path, frame, log);
    ok = ok && settle(f, path, f->results.moves, 1, log);
    log->loaded_bytes = t->store.loaded_bytes;
    log->reloaded_bytes = t->store.reloaded_bytes;
    log->evictions = stats_of(t).evictions - before.evictions;
    return ok && (log->evictions > 0 || complain("nothing was evicted"));
}

static bool fly_tour(flight *f, setup plan, uint32_t paths, flight_log *logs)
{
    bool ok = open_tour(f, plan) && fill_pool(f);
    for (world_path path = 0; ok && path < paths; path++)
        ok = fly_path(f, path, &logs[path]);
    close_tour(&f->tour);
    return ok;
}

static double settled_decibels(const flight_log *log)
{
    return fmin(log->decibels[0], log->decibels[log->frames - 1]);
}

enum { SHARP_MS, LATE, LOADED, RELOADED, WORST_MS, MOVING_DB, WORST_DB, FIGURES };

static void summarise(const flight_log *log, uint32_t moves, double out[FIGURES])
{
    uint32_t sharp = log->frames;
    while (sharp > moves && log->decibels[sharp - 1] >= FLIGHT_SHARP_DB)
        sharp--;
    double error = 0;
    out[WORST_DB] = IDENTICAL_DB;
    for (uint32_t frame = 1; frame <= moves; frame++) {
        error += pow(10, -log->decibels[frame] / 10) / moves;
        out[WORST_DB] = fmin(out[WORST_DB], log->decibels[frame]);
    }
    out[MOVING_DB] = -10 * log10(error);
    out[SHARP_MS] = (sharp - moves) * (WORLD_FRAME_NS / 1e6);
    out[LATE] = log->late_pages;
    out[LOADED] = (double)log->loaded_bytes / (1 << 20);
    out[RELOADED] = (double)log->reloaded_bytes / (1 << 20);
    out[WORST_MS] = log->worst_ms;
}

static void report(bench *run, const flight_results *results, const flight_log *starved)
{
    static const char *const labels[FIGURES][2] = {{"sharp_ms", "ms"},  {"late", "pages"},  {"loaded", "MiB"},
                                                   {"reloaded", "MiB"}, {"worst_ms", "ms"}, {"moving_psnr", "dB"},
                                                   {"worst_psnr", "dB"}};
    double settled = IDENTICAL_DB;
    for (uint32_t source = 0; source < FLIGHT_SOURCES; source++) {
        for (world_path path = 0; path < WORLD_PATHS; path++) {
            double figures[2][FIGURES];
            for (uint32_t predicts = 0; predicts < 2; predicts++) {
                summarise(&results->logs[source][predicts][path], results->moves, figures[predicts]);
                settled = fmin(settled, settled_decibels(&results->logs[source][predicts][path]));
            }
            for (uint32_t i = 0; i < FIGURES; i++) {
                char name[64];
                (void)snprintf(name, sizeof name, "demand.%s_%s_%s", flight_source_names[source],
                               flight_path_names[path], labels[i][0]);
                bench_report(run, (bench_row){name, figures[1][i], labels[i][1], "with no prediction", figures[0][i]});
            }
        }
    }
    bench_note(run, "demand.flight", results->setting);
    bench_report(run, (bench_row){"demand.flight_psnr", settled, "dB", "from 2 MiB", settled_decibels(starved)});
}

static bool choose_size(flight *f, bool quick)
{
    host_device gpu;
    if (!host_device_create(&gpu, &(host_device_desc){.choice = f->device}))
        return false;
    bool on_cpu = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    uint32_t cpu_height = quick ? 135 : 270;
    f->height = on_cpu ? cpu_height : 1080;
    f->width = f->height * 16 / 9;
    f->bias = on_cpu ? -2 : 0;
    f->results.moves = quick ? 36 : FLIGHT_MOST_MOVES;
    (void)snprintf(f->results.setting, sizeof f->results.setting,
                   "%.1f GB of textures through %d MiB, %ux%u with a bias of %.0f, on %.80s", world_bytes() / 1e9,
                   BUDGET_MIB, f->width, f->height, (double)f->bias, gpu.properties.deviceName);
    host_device_destroy(&gpu);
    f->references = malloc(frame_bytes(f) * WORLD_PATHS * (f->results.moves + 1));
    return f->references != NULL;
}

bool bench_flight(bench *run)
{
    flight *f = calloc(1, sizeof *f);
    if (!f)
        return false;
    f->device = run->device;
    world_build(&f->world);
    f->drawables = world_drawables(&f->world);
    // A pool that is too small shows that the comparison can tell.
    flight_log starved = {0};
    bool ok = choose_size(f, run->quick) && draw_references(f, FLIGHT_PAGES) &&
              fly_tour(f, (setup){FLIGHT_FEEDBACK, STARVED_MIB, false}, 1, &starved) &&
              (settled_decibels(&starved) < FLIGHT_SHARP_DB || complain("a starved pool passes for sharp"));
    for (flight_sampling source = 0; ok && source <= FLIGHT_LEVELS; source++) {
        // A sampler filters a little differently from the include.
        ok = source != FLIGHT_LEVELS || draw_references(f, source);
        for (uint32_t predicts = 0; ok && predicts < 2; predicts++)
            ok = fly_tour(f, (setup){source, BUDGET_MIB, predicts}, WORLD_PATHS, f->results.logs[source][predicts]);
    }
    if (ok)
        report(run, &f->results, &starved);
    else
        complain("it has no rows");
    ok = ok && (!run->plot || flight_plot(&f->results, run->plot));
    free(f->references);
    free(f);
    return ok;
}
