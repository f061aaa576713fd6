// Drawing a scene. Functions that return false have said why.
//
// Depth comes first, for opaque surfaces and then for cut-outs. All else is tested against it before it is shaded, so
// what is hidden asks for nothing, while a cut-out's holes and what they show both do.
#ifndef PASS_H
#define PASS_H

#include "scene/order.h"
#include "scene/textures.h"

typedef enum pass_job { JOB_DEPTH, JOB_CUT_OUT, JOB_REQUEST, JOB_SHADE, JOB_COUNT } pass_job;

typedef struct scene_pass {
    const host_device *gpu;
    const scene_textures *textures;
    draw_order *order;
    host_pipeline pipelines[JOB_COUNT]; // Each is made when it is first needed.
    host_buffer materials, geometry;    // The indices follow the vertices.
    host_buffer staging;                // Of both, until the first frame has retired.
    host_buffer sorted;                 // The order's sorted indices, for each frame in flight.
    uint64_t ordered;                   // The stage's `still`, when the order was updated.
} scene_pass;

// Close it either way, after stage_stop.
bool pass_open(scene_pass *self, const scene_textures *textures, draw_order *order, const stage *on);
void pass_close(scene_pass *self);

// As in stage_act.
void pass_upload(scene_pass *self, const stage *on, VkCommandBuffer commands);
bool pass_draw(scene_pass *self, const stage *on, VkCommandBuffer commands, frame_kind kind);

#endif
