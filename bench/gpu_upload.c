// One frame's upload of 65,536 base pages and their table records: scattered by compute, and as copy regions.
#include "../tests/support/rig.h"
#include "gpu.h"

#include <math.h>
#include <stdio.h>

enum { PAGES = 65536, MAX_ROUNDS = 15, BUSY_FRAMES = 200 };

static bool put_pages(txf_streamer *streamer)
{
    uint32_t blocks[16];
    for (uint32_t i = 0; i < PAGES; i++) {
        for (uint32_t word = 0; word < 16; word++)
            blocks[word] = (i * 16 + word) * 0x9e3779b1U | 0x40U;
        txf_texture texture;
        txf_base_page page = {.width = 4000, .height = 3000, .mean = i, .data = blocks};
        if (txf_texture_add(streamer, &(txf_texture_desc){.source = &bench_no_source}, &texture) != TXF_OK ||
            txf_texture_put_base(streamer, texture, &page) != TXF_OK)
            return false;
    }
    return true;
}

static double time_round(rig *test, const host_timer *timer)
{
    if (!put_pages(test->streamer) || !rig_update(test))
        return (double)NAN;
    VkCommandBuffer commands = test->frames.commands;
    host_timer_reset(commands, timer);
    host_timer_mark(commands, timer, 0);
    txf_vulkan_record_uploads(test->vulkan, commands);
    host_timer_mark(commands, timer, 1);
    txf_stats stats;
    txf_streamer_stats(test->streamer, &stats);
    return rig_end(test, true) && stats.frame_uploads == PAGES ? host_timer_ms(&test->gpu, timer, 0, 1) : (double)NAN;
}

static double median_ms(bench *run, txf_vulkan_method method, uint32_t rounds, bool *on_cpu)
{
    rig test = {0};
    host_timer timer = {0};
    bool ready = rig_open(&test, (host_device_desc){.choice = run->device}, (txf_vulkan_desc){.method = method},
                          (txf_streamer_desc){.budget_bytes = 512 << 20, .max_textures = MAX_ROUNDS * PAGES}) &&
                 host_timer_create(&test.gpu, 2, &timer);
    *on_cpu = test.gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    // The first frames clear the tables, and raise a GPU's clock.
    for (int frame = 0; ready && frame < (*on_cpu ? 1 : BUSY_FRAMES); frame++)
        ready = rig_begin(&test) && rig_end(&test, true);
    double times[MAX_ROUNDS];
    rounds = *on_cpu ? 3 : rounds;
    for (uint32_t i = 0; ready && i < rounds; i++) {
        times[i] = time_round(&test, &timer);
        ready = !isnan(times[i]);
    }
    host_timer_destroy(&test.gpu, &timer);
    rig_close(&test);
    return ready ? bench_quantile(times, rounds, 0.5) : (double)NAN;
}

bool bench_gpu_upload(bench *run)
{
    bool on_cpu = false;
    double scatter = median_ms(run, TXF_VULKAN_COMPUTE, MAX_ROUNDS, &on_cpu);
    double copies = median_ms(run, TXF_VULKAN_COPIES, 3, &on_cpu);
    if (isnan(scatter) || isnan(copies)) {
        (void)fputs("texflow-bench: cannot upload 65,536 base pages in one frame\n", stderr);
        return false;
    }
    // The row is the method that the back end chooses on this device.
    bench_report(run, on_cpu ? (bench_row){"gpu.upload_ms", copies, "ms", "compute scatter", scatter}
                             : (bench_row){"gpu.upload_ms", scatter, "ms", "copy regions", copies});
    return true;
}
