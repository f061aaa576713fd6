// The compute pass that draws the wall, and the image that it draws into.
#ifndef WALL_PASS_H
#define WALL_PASS_H

#include "wall/layout.h"

#include <host.h>
#include <texflow/vulkan.h>

// Start from a zeroed one with `gpu`, `vulkan` and `format` set.
typedef struct wall_pass {
    const host_device *gpu;
    const txf_vulkan *vulkan;
    txf_format format;             // Of every texture.
    host_image image;              // sRGB bytes, in the general layout.
    host_pipeline pipelines[2][2]; // By `draw`, and by whether the cells are tiny. Each is made when first used.
} wall_pass;

// Records the pass for the streamer's textures 0 to `view->count` - 1. Without `draw` it only requests pages.
// Waits for the GPU when the frame's size has changed.
bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_view *view, bool draw);

void wall_pass_destroy(wall_pass *pass);

#endif
