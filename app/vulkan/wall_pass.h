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
    // For each mode: by `draw` and `mosaic_only`, and then the splats'. Each is made when first used.
    host_pipeline pipelines[WALL_PROGRAMS];
    wall_variant made_for;
    host_buffer buffers[WALL_BUFFERS];
    size_t words[WALL_BUFFERS];
} wall_pass;

// Waits for the GPU when the size of the frame or of a buffer has changed.
bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_drawing *drawing);

void wall_pass_destroy(wall_pass *pass);

// For other passes too. A buffer of `*words` is made again if `wanted` differs; no frame in flight may be using it.
bool wall_pass_fit_buffer(const host_device *gpu, host_buffer *buffer, size_t *words, size_t wanted);
void wall_pass_record_changes(VkCommandBuffer commands, const host_buffer *buffer, const wall_words *from);

#endif
