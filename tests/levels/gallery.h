// Whole-level textures in a world, and a host that binds only the views that it is told have changed.
#ifndef GALLERY_H
#define GALLERY_H

#include "residency/fake_images.h"
#include "residency/world.h"

#include <texflow/hints.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

typedef struct gallery {
    world *w;
    float widths[WORLD_MAX_PICTURES]; // Wanted in every frame, if above 0. By picture.
    uint32_t frames_ahead[WORLD_MAX_PICTURES];
    fake_view bound[WORLD_MAX_PICTURES]; // By id.
    uint32_t changes;
    uint64_t most_budget; // What the memory may still be, while a smaller budget takes effect.
} gallery;

// A `level_share` of 0 selects 1.
gallery *gallery_create(txf_streamer_desc desc);
// One that shows all of a texture from another source, as id 0.
gallery *gallery_load_whole(txf_texture_desc desc);
void gallery_destroy(gallery *g);

txf_texture_desc gallery_describe(gallery *g, const picture *of);
picture *gallery_add(gallery *g, uint32_t width, uint32_t height);
void gallery_want(gallery *g, const picture *of, float width);

void gallery_frames(gallery *g, uint32_t count);
// Until the view is ready and the GPU has drawn it. Returns the frames that the first took.
uint32_t gallery_settle(gallery *g);
// The finest level of the view that the GPU last drew with, or TXF_NONE.
uint32_t gallery_level(const gallery *g, const picture *of);
// The version that it shows at this texel of a level.
uint32_t gallery_version(const gallery *g, const picture *of, uint32_t level, uint32_t x, uint32_t y);

#endif
