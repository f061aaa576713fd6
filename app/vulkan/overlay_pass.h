// The compute pass that draws an overlay over a finished frame.
#ifndef OVERLAY_PASS_H
#define OVERLAY_PASS_H

#include "layout/drawing.h"

#include <host.h>

enum { OVERLAY_BUFFERS = 2 };

// Start from a zeroed one with `gpu` set.
typedef struct overlay_pass {
    const host_device *gpu;
    host_pipeline pipeline; // Made when it is first used.
    host_buffer buffers[OVERLAY_BUFFERS];
    size_t words[OVERLAY_BUFFERS];
    host_image bound;
} overlay_pass;

// Call it for each frame. Waits for the GPU when the size of the frame or of a buffer has changed.
bool overlay_pass_record(overlay_pass *pass, VkCommandBuffer commands, const wall_drawing *drawing,
                         const host_image *target);
void overlay_pass_destroy(overlay_pass *pass);

#endif
