#include "gpu.h"

#include "gpu_wall.h"
#include "host.h"

bool bench_gpu(bench *run)
{
    host_device gpu;
    if (!host_device_create(&gpu, &(host_device_desc){.choice = run->device}))
        return false;
    bench_note(run, "gpu.device", gpu.properties.deviceName);
    host_device_destroy(&gpu);
    bool sampled = bench_gpu_sample(run);
    bool uploaded = bench_gpu_upload(run);
    return bench_gpu_wall(run) && sampled && uploaded;
}
