// txf_survey_update on 100,000 drawables with 1,000 materials of three textures each, under a camera that turns.
#include "bench.h"
#include "null_gpu.h"

#include "../tests/support/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAWABLES = 100000, MATERIALS = 1001, SLOTS = 3, TEXTURES = (MATERIALS - 1) * SLOTS, FRAMES = 201 };

typedef struct drawable {
    float centre[3], radius;
    uint32_t material, mesh, transform;
    uint8_t visible;
} drawable;

typedef struct city {
    drawable structs[DRAWABLES];
    float x[DRAWABLES], y[DRAWABLES], z[DRAWABLES], radius[DRAWABLES];
    uint32_t material[DRAWABLES];
    txf_texture textures[MATERIALS][SLOTS];

    float material_widths[MATERIALS], texture_widths[TEXTURES]; // The plain loop's, as is the rest.
    uint32_t asked[TEXTURES];
} city;

static void build(city *all)
{
    uint64_t random = 1;
    for (uint32_t i = 0; i < DRAWABLES; i++) {
        all->x[i] = test_between(&random, -1000, 1000);
        all->y[i] = test_between(&random, 0, 40);
        all->z[i] = test_between(&random, -1000, 1000);
        all->radius[i] = test_between(&random, 0.5F, 4);
        all->material[i] = 1 + test_below(&random, MATERIALS - 1);
        all->structs[i] = (drawable){{all->x[i], all->y[i], all->z[i]}, all->radius[i], all->material[i], .visible = 1};
    }
}

static bool in_frustum(const txf_view *view, float tangent, const float offset[3], float radius)
{
    float depth = offset[0] * view->forward[0] + offset[2] * view->forward[2];
    float right = offset[2] * view->forward[0] - offset[0] * view->forward[2];
    float wide = tangent * (float)view->width / (float)view->height;
    return depth + radius >= view->near_plane && fabsf(right) - depth * wide <= radius * sqrtf(1 + wide * wide) &&
           fabsf(offset[1]) - depth * tangent <= radius * sqrtf(1 + tangent * tangent);
}

static uint32_t plain_rung(float width, uint32_t held)
{
    uint32_t target = 1;
    while (target < 65536 && (float)target < width)
        target *= 2;
    bool moves = held == 0 || width > (float)held * 1.125F || width <= (float)held / 2 * 0.875F;
    return moves ? target : held;
}

// The same rules, one drawable at a time, for a camera that is level.
static void plain_survey(city *all, const txf_view *view)
{
    float tangent = (float)tan((double)view->fov_y / 2);
    float scale = (float)(1 / tan((double)view->fov_y / 2));
    for (const drawable *each = all->structs; each < all->structs + DRAWABLES; each++) {
        float offset[3] = {each->centre[0] - view->eye[0], each->centre[1] - view->eye[1],
                           each->centre[2] - view->eye[2]};
        if (view->visibility_mask ? !each->visible : !in_frustum(view, tangent, offset, each->radius))
            continue;
        float distance = sqrtf(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
        float width = ceilf(each->radius * scale * (float)view->height / (distance > 1e-4F ? distance : 1e-4F));
        if (width > all->material_widths[each->material])
            all->material_widths[each->material] = width;
    }
    for (uint32_t material = 1; material < MATERIALS; material++) {
        for (uint32_t slot = 0; slot < SLOTS; slot++) {
            float *width = &all->texture_widths[all->textures[material][slot].id];
            *width = all->material_widths[material] > *width ? all->material_widths[material] : *width;
        }
        all->material_widths[material] = 0;
    }
    for (uint32_t id = 0; id < TEXTURES; id++) {
        all->asked[id] = all->texture_widths[id] > 0 ? plain_rung(all->texture_widths[id], all->asked[id]) : 0;
        all->texture_widths[id] = 0;
    }
}

// Spheres that touch the frustum may round either way, so a few may differ.
static bool agree(const city *all, const txf_survey *survey)
{
    uint32_t equal = 0;
    for (uint32_t id = 0; id < TEXTURES; id++) {
        txf_texture texture = all->textures[1 + id / SLOTS][id % SLOTS];
        uint32_t width = 0;
        equal += txf_survey_width(survey, texture, &width) && width == all->asked[texture.id];
    }
    return equal >= TEXTURES - 2 * SLOTS;
}

typedef struct figures {
    double survey_ms, plain_ms, update_ms;
} figures;

static bool turn_round(city *all, txf_streamer *streamer, txf_survey *survey, const txf_drawables *batch, figures *out)
{
    double times[3][FRAMES];
    txf_view view = {.eye = {0, 2, 0}, .up = {0, 1, 0}, .fov_y = 1.0472F, .near_plane = 0.1F};
    view.width = 1920;
    view.height = 1080;
    view.visibility_mask = batch->visibility.data != NULL;
    txf_scene scene = {&view, 1, batch, 1, {MATERIALS, SLOTS, {all->textures, 0}}};
    for (uint32_t i = 0; i < FRAMES; i++) {
        view.forward[0] = cosf((float)i / 100);
        view.forward[2] = sinf((float)i / 100);
        txf_frame frame = null_gpu_frame(i + 1);
        double start = bench_seconds();
        txf_result result = txf_survey_update(survey, &scene);
        double surveyed = bench_seconds();
        txf_streamer_update(streamer, &frame);
        times[0][i] = surveyed - start;
        times[1][i] = bench_seconds() - surveyed;
        while (txf_streamer_work(streamer))
            continue;
        start = bench_seconds();
        plain_survey(all, &view);
        times[2][i] = bench_seconds() - start;
        if (result != TXF_OK || !agree(all, survey))
            return false;
    }
    out->survey_ms = bench_quantile(times[0], FRAMES, 0.5) * 1e3;
    out->update_ms = bench_quantile(times[1], FRAMES, 0.5) * 1e3;
    out->plain_ms = bench_quantile(times[2], FRAMES, 0.5) * 1e3;
    return true;
}

static bool time_survey(city *all, const txf_drawables *batch, figures *out)
{
    null_gpu gpu = {0};
    txf_source source = {.step = null_gpu_stamp_pages};
    txf_streamer_desc desc = {.struct_size = sizeof desc,
                              .backend = null_gpu_backend(&gpu),
                              .feedback_interval = TXF_NONE,
                              .threads = TXF_NONE};
    txf_streamer *streamer = NULL;
    txf_survey *survey = NULL;
    bool ok = txf_streamer_create(&desc, &streamer) == TXF_OK && txf_survey_create(streamer, &survey) == TXF_OK;
    for (uint32_t id = 0; ok && id < TEXTURES; id++) {
        txf_texture_desc texture = {.source = &source, .key = id, .width = 2048, .height = 2048};
        ok = txf_texture_add(streamer, &texture, &all->textures[1 + id / SLOTS][id % SLOTS]) == TXF_OK;
        all->asked[id] = 0;
    }
    ok = ok && turn_round(all, streamer, survey, batch, out);
    txf_survey_destroy(survey);
    txf_streamer_destroy(streamer);
    return ok;
}

bool bench_demand(bench *run)
{
    city *all = calloc(1, sizeof *all);
    if (!all)
        return false;
    build(all);
    const drawable *first = all->structs;
    txf_drawables columns = {.count = DRAWABLES,
                             .x.data = all->x,
                             .y.data = all->y,
                             .z.data = all->z,
                             .radius.data = all->radius,
                             .material.data = all->material};
    txf_drawables structs = {.count = DRAWABLES,
                             .x = {&first->centre[0], sizeof *first},
                             .y = {&first->centre[1], sizeof *first},
                             .z = {&first->centre[2], sizeof *first},
                             .radius = {&first->radius, sizeof *first},
                             .material = {&first->material, sizeof *first}};
    txf_drawables flagged = structs;
    flagged.visibility = (txf_array){&first->visible, sizeof *first};
    figures timed[3];
    bool ok = time_survey(all, &columns, &timed[0]) && time_survey(all, &structs, &timed[1]) &&
              time_survey(all, &flagged, &timed[2]);
    free(all);
    if (!ok) {
        (void)fputs("texflow-bench: the survey failed, or disagrees with the plain loop\n", stderr);
        return false;
    }
    const char *names[] = {"demand.survey_ms", "demand.survey_structs_ms", "demand.survey_all_visible_ms"};
    for (size_t i = 0; i < 3; i++)
        bench_report(run, (bench_row){names[i], timed[i].survey_ms, "ms", "a plain scalar loop", timed[i].plain_ms});
    bench_report(run, (bench_row){.name = "demand.update_ms", .value = timed[0].update_ms, .unit = "ms"});
    return bench_corridor(run) && bench_flight(run);
}
