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
    txf_format format;             // Of every texture,
    uint32_t formats;              // unless this has a bit for each. Set it before the first frame.
    bool exact;                    // As TXF_EXACT.
    bool looks;                    // Whether ids have a wall_look.
    host_image image;              // sRGB bytes, in the general layout.
    host_pipeline pipelines[2][2]; // By `draw`, and by whether the cells are tiny. Each is made when first used.
    host_buffer table;             // The texture id at each place,
    uint32_t *ids;                 // and a copy of that.
    uint32_t places;
    uint32_t changed_from, changed_to;
} wall_pass;

// Makes the table, with no texture at any place. Call it before the first frame; later, it waits for the GPU.
bool wall_pass_reserve(wall_pass *pass, uint32_t places);
// With NULL for `ids`, each place shows the texture of its own number. Places past the table are ignored.
void wall_pass_place(wall_pass *pass, uint32_t first, uint32_t count, const uint32_t *ids);

// Records the pass for places 0 to `view->count` - 1. Without `draw` it only requests pages.
// Waits for the GPU when the frame's size has changed.
bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_view *view, bool draw);

void wall_pass_destroy(wall_pass *pass);

#endif
