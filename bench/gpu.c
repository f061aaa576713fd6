#include "gpu.h"

#include "host.h"

static txf_step refuse_load(void *user, txf_load *load)
{
    (void)user;
    return txf_load_fail(load, TXF_ERROR_UNSUPPORTED, "this benchmark has only base pages");
}

const txf_source bench_no_source = {.step = refuse_load};

bool bench_gpu(bench *run)
{
    host_device gpu;
    if (!host_device_create(&gpu, &(host_device_desc){.choice = run->device}))
        return false;
    bench_note(run, "gpu.device", gpu.properties.deviceName);
    host_device_destroy(&gpu);
    bool sampled = bench_gpu_sample(run);
    bool uploaded = bench_gpu_upload(run);
    uploaded &= bench_gpu_levels(run);
    return bench_gpu_wall(run) && sampled && uploaded;
}
