// The CPU's share of a frame: txf_streamer_update, with 5,000 wanted pages under a moving camera.
//
// The back end only hands over feedback, as the compute method lists it. Loads run between frames, untimed.
#include "bench.h"
#include "null_gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <texflow/tables.h>
#include <texflow/texflow.h>

// A wall of 4000x3000 pictures, 100 by 50 of them in view, each wanting its 31x23 level.
enum { VIEW_COLUMNS = 100, VIEW_ROWS = 50, WANTS = VIEW_COLUMNS * VIEW_ROWS, LEVEL = 7 };
enum { WARM_FRAMES = 400, FRAMES = 1000 };

typedef struct scene {
    null_gpu gpu;
    uint32_t textures;
    txf_source source;
} scene;

// The camera moves one column in each frame, round and round a wall of 50 rows. The wall's order is scattered over
// the ids, and the list is in no order, as a hash set leaves it.
static uint32_t id_in_view(const scene *wall, uint64_t frame, uint32_t index)
{
    uint64_t cell = (frame * VIEW_ROWS + (uint64_t)index * 1777 % WANTS) % wall->textures;
    return (uint32_t)(cell * 7919 % wall->textures);
}

static void return_feedback(const scene *wall, uint64_t frame)
{
    txf_gpu_feedback *header =
        (txf_gpu_feedback *)(wall->gpu.readbacks +
                             (size_t)wall->gpu.readback * txf_gpu_feedback_bytes(&wall->gpu.layout));
    txf_gpu_want *wants = (txf_gpu_want *)(header + 1);
    *header = (txf_gpu_feedback){.count = WANTS, .complete = 1};
    for (uint32_t i = 0; i < WANTS; i++)
        wants[i] = (txf_gpu_want){{id_in_view(wall, frame, i) | LEVEL << TXFI_LEVEL_SHIFT, 0}, i % 3 - 1, 0};
}

static double run_frame(txf_streamer *streamer, uint64_t *frame)
{
    txf_frame now = null_gpu_frame(++*frame);
    double start = bench_seconds();
    txf_streamer_update(streamer, &now);
    double taken = bench_seconds() - start;
    while (txf_streamer_work(streamer))
        continue;
    return taken * 1e3;
}

typedef struct figures {
    double median_ms, p99_ms, open_ms;
    txf_stats stats;
} figures;

static bool open_wall(scene *wall, txf_streamer *streamer, uint64_t *frame)
{
    static const uint8_t blocks[64];
    txf_base_page page = {.width = 4000, .height = 3000, .data = blocks};
    txf_result result = TXF_OK;
    for (uint32_t i = 0; i < wall->textures && result == TXF_OK; i++) {
        txf_texture texture;
        result = txf_texture_add(streamer, &(txf_texture_desc){.source = &wall->source, .key = i}, &texture);
        while (result == TXF_OK && (result = txf_texture_put_base(streamer, texture, &page)) == TXF_ERROR_AGAIN) {
            run_frame(streamer, frame);
            result = TXF_OK;
        }
    }
    return result == TXF_OK;
}

// `max_pages` makes even the small wall evict and load again, so that both do the same work.
static bool fly(uint32_t textures, uint32_t max_pages, figures *out)
{
    scene wall = {.textures = textures, .source = {.step = null_gpu_stamp_pages, .in_order = true}};
    txf_streamer_desc desc = {
        .struct_size = sizeof desc,
        .backend = null_gpu_backend(&wall.gpu),
        .max_textures = textures,
        .max_pages = max_pages,
        .threads = TXF_NONE,
    };
    txf_streamer *streamer = NULL;
    uint64_t frame = 0;
    double start = bench_seconds();
    bool opened = txf_streamer_create(&desc, &streamer) == TXF_OK && open_wall(&wall, streamer, &frame);
    out->open_ms = (bench_seconds() - start) * 1e3;
    double times[FRAMES];
    for (int i = -WARM_FRAMES; opened && i < FRAMES; i++) {
        times[i > 0 ? i : 0] = run_frame(streamer, &frame);
        return_feedback(&wall, frame);
    }
    if (opened) {
        out->median_ms = bench_quantile(times, FRAMES, 0.5);
        out->p99_ms = bench_quantile(times, FRAMES, 0.99);
        txf_streamer_stats(streamer, &out->stats);
    }
    txf_streamer_destroy(streamer);
    if (opened && out->stats.tiers[2].wanted >= WANTS && out->stats.frame_uploads > 0 && out->stats.evictions > 0)
        return true;
    (void)fputs("texflow-bench: the camera did not keep the streamer loading and evicting\n", stderr);
    return false;
}

// The plain way: one word of feedback for each texture, all read and cleared. It decides and loads nothing.
static double scan_ms(uint32_t textures)
{
    scene wall = {.textures = textures};
    uint32_t *words = calloc((size_t)textures * 2 + WANTS, sizeof *words);
    if (!words)
        return 0;
    uint32_t *last_wanted = words + textures;
    volatile uint32_t *list = last_wanted + textures;
    double times[101];
    for (uint32_t frame = 0; frame < 101; frame++) {
        for (uint32_t i = 0; i < WANTS; i++)
            words[id_in_view(&wall, frame, i)] = LEVEL;
        double start = bench_seconds();
        for (uint32_t id = 0, count = 0; id < textures; id++) {
            if (words[id] == 0)
                continue;
            words[id] = 0;
            last_wanted[id] = frame;
            list[count++] = id;
        }
        times[frame] = (bench_seconds() - start) * 1e3;
    }
    free(words);
    return bench_quantile(times, 101, 0.5);
}

bool bench_frame(bench *run)
{
    figures few;
    figures many;
    figures starved;
    if (!fly(10000, 16000, &few) || !fly(1000000, 16000, &many) || !fly(1000000, 9000, &starved))
        return false;
    bench_report(run, (bench_row){"frame.update_ms", many.median_ms, "ms", "a scan of one word for each texture",
                                  scan_ms(1000000)});
    bench_report(run, (bench_row){.name = "frame.update_p99_ms", .value = many.p99_ms, .unit = "ms"});
    bench_report(run, (bench_row){.name = "frame.update_growth", .value = many.median_ms / few.median_ms, .unit = "x"});
    bench_report(run, (bench_row){.name = "frame.update_starved_ms", .value = starved.median_ms, .unit = "ms"});
    bench_report(run, (bench_row){.name = "frame.open_million_ms", .value = many.open_ms, .unit = "ms"});
    return true;
}
