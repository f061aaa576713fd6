// A loading screen whose loads run in the host's job system. texflow starts no thread, and no worker ever polls it.
#include "host.h"
#include "workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <texflow/texflow.h>
#include <texflow/vulkan.h>
#include <time.h>

enum { TEXTURES = 24, SIDE = 256, FRAME_NS = 4000000 };

// These two functions are all that joins texflow to the job system.
static bool run_job(void *job)
{
    return txf_job_step(job);
}

static void spawn_job(void *pool, txf_job *job)
{
    workers_add(pool, (task){run_job, job});
}

static bool add_texture(txf_streamer *streamer, uint32_t number)
{
    static uint32_t pixels[SIDE * SIDE];
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        pixels[i] = 0xff000000U | number * 10 << 16 | i;
    txf_memory_source_desc desc = {.struct_size = sizeof desc, .width = SIDE, .height = SIDE, .pixels = pixels};
    txf_memory_source *source = NULL;
    if (txf_memory_source_create(&desc, &source) != TXF_OK)
        return false;
    txf_texture_desc texture = {0};
    txf_memory_source_describe(source, &texture);
    bool added = txf_texture_add(streamer, &texture, &(txf_texture){0}) == TXF_OK;
    if (!added)
        txf_memory_source_release(source);
    txf_memory_source_release(source);
    return added;
}

static bool load_everything(host_frames *frames, txf_vulkan *vulkan, txf_streamer *streamer)
{
    for (uint32_t i = 0; i < TEXTURES; i++) {
        if (!add_texture(streamer, i))
            return false;
    }
    txf_streamer_warm_up(streamer, SIDE);
    txf_stats stats;
    do {
        if (!host_frames_begin(frames) ||
            txf_streamer_update(streamer, &(txf_frame){frames->index, frames->retired, frames->index * FRAME_NS}) !=
                TXF_OK)
            return false;
        txf_vulkan_record_uploads(vulkan, frames->commands);
        // A real host draws here.
        txf_vulkan_record_feedback(vulkan, frames->commands);
        if (!host_frames_submit(frames, VK_NULL_HANDLE, VK_NULL_HANDLE))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
        txf_streamer_stats(streamer, &stats);
    } while (stats.warm_up_remaining > 0 || stats.loading > 0);
    printf("%u textures, %" PRIu64 " pages\n", stats.textures - stats.blank, stats.uploads);
    return stats.failed == 0;
}

int main(void)
{
    workers pool;
    host_device gpu = {0};
    host_frames frames = {0};
    txf_vulkan *vulkan = NULL;
    txf_streamer *streamer = NULL;
    bool ok = workers_start(&pool) && host_device_create(&gpu, &(host_device_desc){0}) &&
              host_frames_create(&gpu, 3, &frames);
    if (ok) {
        txf_vulkan_desc desc = host_vulkan_desc(&gpu);
        ok = txf_vulkan_create(&desc, &vulkan) == TXF_OK;
    }
    if (ok) {
        txf_streamer_desc desc = {
            .struct_size = sizeof desc,
            .backend = txf_vulkan_backend(vulkan),
            .budget_bytes = 32 << 20,
            .jobs = {.spawn = spawn_job, .user = &pool, .max_jobs = WORKER_COUNT},
        };
        ok = txf_streamer_create(&desc, &streamer) == TXF_OK && load_everything(&frames, vulkan, streamer);
    }
    host_frames_destroy(&frames);
    txf_streamer_destroy(streamer); // Jobs that are still queued end at their next step.
    workers_stop(&pool);
    txf_vulkan_destroy(vulkan);
    host_device_destroy(&gpu);
    return ok ? 0 : 1;
}
