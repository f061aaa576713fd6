// The compute passes that draw the wall, and the image that they draw into.
#ifndef WALL_PASS_H
#define WALL_PASS_H

#include "layout/drawing.h"

#include <host.h>
#include <pthread.h>
#include <stdatomic.h>
#include <texflow/vulkan.h>

enum { BUFFER_IDS, BUFFER_TABLE, BUFFER_SPLATS, WALL_BUFFERS };

// A thread that makes the pipelines of one variant.
typedef struct wall_compiler {
    pthread_t thread;
    bool started;
    atomic_bool stop;
    host_pipeline made[WALL_PROGRAMS];
    atomic_bool ready[WALL_PROGRAMS]; // The thread has done with it.
} wall_compiler;

// Start from a zeroed one with `gpu` and `vulkan` set.
typedef struct wall_pass {
    const host_device *gpu;
    const txf_vulkan *vulkan;
    host_image image; // sRGB bytes, in the general layout.
    // Numbered by wall_program. Each is made when first used, unless the compiler has it ready.
    host_pipeline pipelines[WALL_PROGRAMS];
    wall_compiler ahead;
    wall_variant made_for;
    host_buffer buffers[WALL_BUFFERS];
    size_t words[WALL_BUFFERS];
} wall_pass;

// Waits for the GPU when the size of the frame or of a buffer has changed.
bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_drawing *drawing);

// After a frame has been recorded: starts to make the pipelines of every other layout and zoom, so that no frame
// waits for one. It does nothing if that has begun already. The pass must not move from then on.
void wall_pass_compile_ahead(wall_pass *pass);

void wall_pass_destroy(wall_pass *pass);

// For other passes too. A buffer of `*words` is made again if `wanted` differs; no frame in flight may be using it.
bool wall_pass_fit_buffer(const host_device *gpu, host_buffer *buffer, size_t *words, size_t wanted);
void wall_pass_record_changes(VkCommandBuffer commands, const host_buffer *buffer, const wall_words *from);

#endif
