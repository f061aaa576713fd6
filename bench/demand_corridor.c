// The corridor flight of driftengine's tests, at eight times its size: pages that a frame needs and does not have.
//
// What a frame needs is worked out here, by that project's rules, and not taken from the survey. A load lands three
// frames after it starts. Predictions are the path's own next six views.
#include "bench.h"
#include "null_gpu.h"

#include "base/numbers.h"
#include "residency/pages.h"

#include <math.h>
#include <stdio.h>

enum { STATIONS = 80, PANELS = 2 * STATIONS, MATERIALS = 64, SIDE = 256, BASE_LEVEL = 5, WIDTH = 640, HEIGHT = 360 };
enum { FRAMES = 40, LATENCY = 3, HORIZON = 6, MAX_LOADS = 512 };
// The original's cache holds 256 pages. Base pages are not counted in `max_pages`, so every one is taken off it.
enum { ROOMY_PAGES = 256 - MATERIALS };

#define FOV 1.04719755F
#define RADIUS 2.82842712F
#define DENSITY 4.0F
#define NEAR_PLANE 0.1F
#define FAR_PLANE 24.0F

typedef struct panel {
    float x, y, z, radius, density;
    uint32_t material;
} panel;

typedef struct flight {
    bool erratic, predicts;
    uint32_t pages, budget_kib; // 0: the default, which is plenty.
} flight;

typedef struct corridor {
    panel panels[PANELS];
    txf_texture textures[1 + MATERIALS];
    txf_streamer *streamer;
    uint32_t frame;
    txf_load *started[FRAMES][MAX_LOADS];
    uint32_t start_counts[FRAMES];
    uint32_t needed, late;
} corridor;

// A load's state is the count of the frame that it started in.
static txf_step step(void *user, txf_load *load)
{
    corridor *hall = user;
    if (txf_load_cancelled(load))
        return TXF_STEP_DONE;
    if (!load->state) {
        load->state = &hall->start_counts[hall->frame];
        hall->started[hall->frame][hall->start_counts[hall->frame]++] = load;
    }
    // What ends in one frame is placed in the next.
    bool due = hall->frame + 1 >= (uint32_t)((uint32_t *)load->state - hall->start_counts) + LATENCY;
    return due ? null_gpu_stamp_pages(NULL, load) : TXF_STEP_WAIT;
}

static float position(const flight *plan, uint32_t frame)
{
    if (!plan->erratic)
        return 2 * (float)frame;
    uint32_t held = frame < 30 ? frame : 30;
    return (held / 3 % 2 == 0 ? 2.0F : -2.0F) * (float)held;
}

// The finest level that a panel needs, or TXF_NONE if it is out of view.
static uint32_t level_needed(const panel *of, double eye)
{
    double radius = (double)RADIUS;
    double depth = (double)of->x - eye;
    double tangent = tan((double)FOV / 2);
    double wide = tangent * WIDTH / HEIGHT;
    if (depth + radius < (double)NEAR_PLANE || depth - radius > (double)FAR_PLANE ||
        fabs((double)of->z) - depth * wide > radius * hypot(1, wide) || -depth * tangent > radius * hypot(1, tangent))
        return TXF_NONE;
    if (depth <= radius)
        return 0;
    double level = floor(log2(SIDE * (depth - radius) / ((double)DENSITY * HEIGHT / 2 / tangent)) - 0.125);
    return (uint32_t)fmin(fmax(level, 0), BASE_LEVEL);
}

static bool is_resident(const txf_streamer *streamer, txf_texture texture, uint32_t level, uint32_t tile)
{
    txf_texture_status status;
    if (level == BASE_LEVEL)
        return txf_texture_query(streamer, texture, &status) == TXF_OK && status.resident_level != TXF_NONE;
    uint32_t record = txfi_page_find(streamer, (txfi_page_key){texture.id, level, tile % 2, tile / 2});
    return record && (streamer->pages[record].state & TXFI_RESIDENT);
}

static void count_late(corridor *hall, float eye)
{
    for (uint32_t material = 1; material <= MATERIALS; material++) {
        uint32_t finest = TXF_NONE;
        for (const panel *each = hall->panels; each < hall->panels + PANELS; each++) {
            uint32_t level = each->material == material ? level_needed(each, (double)eye) : TXF_NONE;
            finest = level < finest ? level : finest;
        }
        for (uint32_t level = finest; level <= BASE_LEVEL; level++) {
            for (uint32_t tile = 0; tile < (level == 0 ? 4U : 1U); tile++) {
                hall->needed++;
                hall->late += !is_resident(hall->streamer, hall->textures[material], level, tile);
            }
        }
    }
}

static bool run_frame(corridor *hall, txf_survey *survey, const flight *plan)
{
    txf_view views[1 + HORIZON];
    for (uint32_t ahead = 0; ahead <= HORIZON; ahead++) {
        views[ahead] = (txf_view){.eye = {position(plan, hall->frame + ahead), 1.5F, 0},
                                  .forward = {1, 0, 0},
                                  .up = {0, 1, 0},
                                  .fov_y = FOV,
                                  .near_plane = NEAR_PLANE,
                                  .far_plane = FAR_PLANE,
                                  .width = WIDTH,
                                  .height = HEIGHT,
                                  .frames_ahead = ahead};
    }
    const panel *first = hall->panels;
    txf_drawables batch = {.count = PANELS,
                           .x = {&first->x, sizeof *first},
                           .y = {&first->y, sizeof *first},
                           .z = {&first->z, sizeof *first},
                           .radius = {&first->radius, sizeof *first},
                           .material = {&first->material, sizeof *first},
                           .uv_density = {&first->density, sizeof *first}};
    txf_scene scene = {views, plan->predicts ? 1 + HORIZON : 1, &batch, 1, {1 + MATERIALS, 1, {hall->textures, 0}}};
    txf_frame frame = null_gpu_frame(hall->frame + 1);
    if (txf_survey_update(survey, &scene) != TXF_OK || txf_streamer_update(hall->streamer, &frame) != TXF_OK)
        return false;
    count_late(hall, views[0].eye[0]);
    for (uint32_t i = 0; hall->frame + 1 >= LATENCY && i < hall->start_counts[hall->frame + 1 - LATENCY]; i++)
        txf_load_wake(hall->started[hall->frame + 1 - LATENCY][i]);
    while (txf_streamer_work(hall->streamer))
        continue;
    return true;
}

// Returns the late pages, or 0 on failure: the first frames always have some.
static uint32_t fly(flight plan)
{
    corridor hall = {0};
    for (uint32_t i = 0; i < PANELS; i++) {
        uint32_t station = i / 2;
        hall.panels[i] = (panel){4 * ((float)station - 30),
                                 1.5F,
                                 i % 2 ? 4 : -4,
                                 RADIUS,
                                 DENSITY,
                                 1 + (7 * station + 11 * (i % 2)) % MATERIALS};
    }
    null_gpu gpu = {0};
    txf_source source = {.step = step, .user = &hall};
    txf_streamer_desc desc = {.struct_size = sizeof desc,
                              .backend = null_gpu_backend(&gpu),
                              .budget_bytes = (uint64_t)plan.budget_kib << 10,
                              .max_pages = plan.pages,
                              .max_loads = MAX_LOADS,
                              .feedback_interval = TXF_NONE,
                              .fade_ms = TXF_NONE,
                              .threads = TXF_NONE};
    txf_survey *survey = NULL;
    bool ok =
        txf_streamer_create(&desc, &hall.streamer) == TXF_OK && txf_survey_create(hall.streamer, &survey) == TXF_OK;
    for (uint32_t i = 1; ok && i <= MATERIALS; i++) {
        txf_texture_desc texture = {
            .source = &source, .key = i, .width = SIDE, .height = SIDE, .flags = TXF_TEXTURE_WRAP};
        ok = txf_texture_add(hall.streamer, &texture, &hall.textures[i]) == TXF_OK;
    }
    if (ok)
        txf_survey_set_hysteresis(survey, 0); // The original has none, and it would only make reacting later.
    for (; ok && hall.frame < FRAMES; hall.frame++) {
        ok = run_frame(&hall, survey, &plan);
        // The original's first three frames need 102, 92 and 102 tiles.
        ok &= plan.erratic || hall.frame != 2 || hall.needed == 296;
    }
    txf_survey_destroy(survey);
    txf_streamer_destroy(hall.streamer);
    return ok ? hall.late : 0;
}

bool bench_corridor(bench *run)
{
    static const struct {
        const char *name, *reacting_name;
        double original, original_reacting;
    } paths[] = {{"demand.late_straight", "demand.late_straight_reacting", 296, 1294},
                 {"demand.late_erratic", "demand.late_erratic_reacting", 609, 1471}};
    // Too small for one frame, by the page table or by memory. The worst of them, on either path, counts.
    static const flight starved_pools[] = {{.pages = 8},        {.pages = 24},       {.pages = 40},
                                           {.pages = 56},       {.pages = 72},       {.budget_kib = 640},
                                           {.budget_kib = 832}, {.budget_kib = 1024}};
    double least_ratio = HUGE_VAL;
    for (uint32_t path = 0; path < 2; path++) {
        uint32_t predicting = fly((flight){path, true, ROOMY_PAGES, 0});
        uint32_t reacting = fly((flight){path, false, ROOMY_PAGES, 0});
        bool ok = predicting > 0 && reacting > 0;
        for (size_t i = 0; ok && i < TXFI_COUNT(starved_pools); i++) {
            flight plan = starved_pools[i];
            plan.erratic = path;
            double starved[2] = {fly(plan)};
            plan.predicts = true;
            starved[1] = fly(plan);
            ok = starved[0] > 0 && starved[1] > 0;
            least_ratio = fmin(least_ratio, starved[0] / starved[1]);
        }
        if (!ok) {
            (void)fputs("texflow-bench: the corridor flight failed, or is not the original's\n", stderr);
            return false;
        }
        bench_report(run,
                     (bench_row){paths[path].name, predicting, "pages", "driftengine's figure", paths[path].original});
        bench_report(run, (bench_row){paths[path].reacting_name, reacting, "pages", "driftengine's figure",
                                      paths[path].original_reacting});
    }
    bench_report(run,
                 (bench_row){"demand.late_ratio_starved", least_ratio, "x", "driftengine's figure", 3313.0 / 3675});
    return true;
}
