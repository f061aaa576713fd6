// What whole-level streaming costs a frame, while a view sweeps over 5 GB of textures through 256 MiB.
#include "../tests/support/rig.h"
#include "gpu.h"

#include <math.h>
#include <stdio.h>
#include <texflow/hints.h>

enum { TEXTURES = 4096, SIDE = 1024, IN_VIEW = 1024, FRAMES = 600, CPU_DEVICE_FRAMES = 120, FIRST_FRAMES = 40 };

// Any bytes are valid BC7, so it leaves staging as it is.
static txf_step load_nothing(void *user, txf_load *load)
{
    (void)user;
    (void)load;
    return TXF_STEP_DONE;
}

typedef struct sweep {
    rig rig;
    host_timer timer;
    txf_texture textures[TEXTURES];
    double cpu_ms[FRAMES], gpu_ms[FRAMES];
} sweep;

// The nearest textures want level 0, and four more pass out of view in each frame.
static bool run_frame(sweep *s, uint32_t frame, uint32_t sample)
{
    rig *test = &s->rig;
    for (uint32_t i = 0; i < IN_VIEW; i++)
        txf_texture_want_width(test->streamer, s->textures[(4 * frame + i) % TEXTURES], 16 * SIDE / (float)(i + 1),
                               NULL);
    double start = bench_seconds();
    if (!rig_update(test))
        return false;
    VkCommandBuffer commands = test->frames.commands;
    host_timer_reset(commands, &s->timer);
    host_timer_mark(commands, &s->timer, 0);
    txf_vulkan_record_uploads(test->vulkan, commands);
    host_timer_mark(commands, &s->timer, 1);
    s->cpu_ms[sample] = 1000 * (bench_seconds() - start);
    bool ended = rig_end(test, true);
    s->gpu_ms[sample] = host_timer_ms(&test->gpu, &s->timer, 0, 1);
    return ended && !isnan(s->gpu_ms[sample]);
}

bool bench_gpu_levels(bench *run)
{
    static const txf_source source = {.step = load_nothing};
    static sweep s;
    s = (sweep){0};
    bool ready = rig_open(&s.rig, (host_device_desc){.choice = run->device}, (txf_vulkan_desc){0},
                          (txf_streamer_desc){.level_share = 1}) &&
                 host_timer_create(&s.rig.gpu, 2, &s.timer);
    txf_texture_desc desc = {.source = &source, .width = SIDE, .height = SIDE, .kind = TXF_WHOLE_LEVELS};
    for (uint32_t i = 0; ready && i < TEXTURES; i++)
        ready = txf_texture_add(s.rig.streamer, &desc, &s.textures[i]) == TXF_OK;
    uint32_t frames = s.rig.gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? CPU_DEVICE_FRAMES : FRAMES;
    txf_stats before = {0}, after = {0};
    for (uint32_t frame = 0; ready && frame < FIRST_FRAMES + frames; frame++) {
        ready = run_frame(&s, frame, frame < FIRST_FRAMES ? 0 : frame - FIRST_FRAMES);
        txf_streamer_stats(s.rig.streamer, frame < FIRST_FRAMES ? &before : &after);
    }
    host_timer_destroy(&s.rig.gpu, &s.timer);
    rig_close(&s.rig);
    if (!ready || after.failures > 0) {
        (void)fputs("texflow-bench: cannot stream whole levels\n", stderr);
        return false;
    }
    char note[80];
    (void)snprintf(note, sizeof note, "%.1f swaps and %.1f MiB a frame", (double)(after.swaps - before.swaps) / frames,
                   (double)(after.upload_bytes - before.upload_bytes) / frames / (1 << 20));
    bench_note(run, "gpu.levels", note);
    bench_report(run, (bench_row){"gpu.levels_cpu_p99_ms", bench_quantile(s.cpu_ms, frames, 0.99), "ms", "median",
                                  bench_quantile(s.cpu_ms, frames, 0.5)});
    bench_report(run, (bench_row){"gpu.levels_gpu_p99_ms", bench_quantile(s.gpu_ms, frames, 0.99), "ms", "median",
                                  bench_quantile(s.gpu_ms, frames, 0.5)});
    return true;
}
