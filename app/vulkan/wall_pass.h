// The compute passes that draw the wall, and the image that they draw into.
#ifndef WALL_PASS_H
#define WALL_PASS_H

#include "layout/drawing.h"

#include <host.h>
#include <texflow/vulkan.h>

enum { BUFFER_IDS, BUFFER_TABLE, BUFFER_SPLATS, WALL_BUFFERS };

// Start from a zeroed one with `gpu` and `vulkan` set.
typedef struct wall_pass {
    const host_device *gpu;
    const txf_vulkan *vulkan;
    host_image image; // sRGB bytes, in the general layout.
    // For each mode: by `draw` and `mosaic_only`, and then the splats'. Each is made when first used, with the rest of
    // the variant as it then is.
    host_pipeline pipelines[WALL_PROGRAMS];
    host_buffer buffers[WALL_BUFFERS];
    size_t words[WALL_BUFFERS];
} wall_pass;

// Waits for the GPU when the size of the frame or of a buffer has changed.
bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_drawing *drawing);

void wall_pass_destroy(wall_pass *pass);

#endif
