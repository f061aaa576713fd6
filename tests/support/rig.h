// A streamer on a real device, with its frame loop, for tests and benchmarks.
#ifndef RIG_H
#define RIG_H

#include "host.h"

#include <texflow/texflow.h>
#include <texflow/vulkan.h>

typedef struct rig {
    host_device gpu;
    host_frames frames;
    txf_vulkan *vulkan;
    txf_streamer *streamer;
    uint64_t time_ns;
    uint64_t frame_ns; // What each frame adds to the clock.
} rig;

// `test` is zeroed. Fills in what the descriptors require, and starts no threads. Call rig_close even if it fails.
bool rig_open(rig *test, host_device_desc device, txf_vulkan_desc vulkan, txf_streamer_desc streamer);
// Destroy what you made on the device first.
void rig_close(rig *test);

// Starts a frame and updates the streamer, but records nothing.
bool rig_update(rig *test);
// The same, and records the uploads.
bool rig_begin(rig *test);
// Records the feedback, submits, and runs every load. With `wait`, the frame has retired on return.
bool rig_end(rig *test, bool wait);

#endif
