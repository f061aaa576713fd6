// Draws the flight's scene, and reads back the picture and the pages that it lacked.
#ifndef FLIGHT_DRAW_H
#define FLIGHT_DRAW_H

#include "../tests/support/rig.h"
#include "flight_world.h"

typedef enum flight_sampling { FLIGHT_FEEDBACK, FLIGHT_PAGES, FLIGHT_LEVELS } flight_sampling;

typedef struct flight_painter {
    const rig *rig;
    host_image colour, depth;
    host_buffer quads, late, late_copy;
    host_buffer pixels; // RGBA, once the frame has retired.
    host_pipeline depth_pass, colour_pass;
    // For whole levels, as an engine that binds a set for each material would have them.
    VkSampler sampler;
    VkDescriptorSetLayout texture_layout;
    VkDescriptorPool pool;
    VkDescriptorSet sets[WORLD_QUADS];
} flight_painter;

// `painter` is zeroed. Close it even if this fails.
bool flight_painter_open(flight_painter *painter, const rig *on, flight_sampling sampling, uint32_t width,
                         uint32_t height);
void flight_painter_close(flight_painter *painter);
// After every update, with no frame in flight.
void flight_painter_bind_changes(const flight_painter *painter);
void flight_painter_draw(const flight_painter *painter, const world *scene, const txf_view *view, float bias);
// Of the last frame drawn, once it has retired.
uint32_t flight_painter_late_pages(const flight_painter *painter);

#endif
