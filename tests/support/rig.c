#include "rig.h"

bool rig_open(rig *test, host_device_desc device, txf_vulkan_desc vulkan, txf_streamer_desc streamer)
{
    test->frame_ns = 16000000;
    if (!host_device_create(&test->gpu, &device) || !host_frames_create(&test->gpu, 3, &test->frames))
        return false;
    txf_vulkan_desc required = host_vulkan_desc(&test->gpu);
    vulkan.struct_size = required.struct_size;
    vulkan.get_proc = vulkan.get_proc ? vulkan.get_proc : required.get_proc;
    vulkan.instance = required.instance;
    vulkan.physical_device = required.physical_device;
    vulkan.device = required.device;
    if (txf_vulkan_create(&vulkan, &test->vulkan) != TXF_OK)
        return false;
    streamer.struct_size = sizeof streamer;
    streamer.backend = txf_vulkan_backend(test->vulkan);
    streamer.threads = TXF_NONE;
    return txf_streamer_create(&streamer, &test->streamer) == TXF_OK;
}

void rig_close(rig *test)
{
    host_frames_destroy(&test->frames);
    txf_streamer_destroy(test->streamer);
    txf_vulkan_destroy(test->vulkan);
    host_device_destroy(&test->gpu);
}

bool rig_update(rig *test)
{
    host_frames *frames = &test->frames;
    test->time_ns += test->frame_ns;
    return host_frames_begin(frames) &&
           txf_streamer_update(test->streamer, &(txf_frame){frames->index, frames->retired, test->time_ns}) == TXF_OK;
}

bool rig_begin(rig *test)
{
    if (!rig_update(test))
        return false;
    txf_vulkan_record_uploads(test->vulkan, test->frames.commands);
    return true;
}

bool rig_end(rig *test, bool wait)
{
    txf_vulkan_record_feedback(test->vulkan, test->frames.commands);
    bool submitted = host_frames_submit(&test->frames, VK_NULL_HANDLE, VK_NULL_HANDLE);
    while (txf_streamer_work(test->streamer))
        continue;
    return submitted && (!wait || host_frames_finish(&test->frames));
}
