// What a scene asks for besides feedback: by survey, for the view and for where it is going, or everything.
#ifndef SCENE_DEMAND_H
#define SCENE_DEMAND_H

#include "scene/order.h"
#include "scene/textures.h"

#include <texflow/survey.h>

typedef struct scene_demand {
    const scene_textures *textures;
    txf_survey *survey; // NULL if nothing would use it.
    struct drawable *drawables;
    uint32_t drawable_count;
    // The survey's materials are groups: those maps of a material that share their coordinates.
    uint32_t (*groups)[MAP_COUNT]; // For each map of each material. 0 for none.
    txf_texture (*members)[MAP_COUNT];
    uint32_t group_count;
    stage_show show; // That `members` is filled for.
} scene_demand;

// False after a message. Close it either way, before stage_stop.
bool demand_open(scene_demand *self, const scene_textures *textures, const draw_order *order, const stage *on);
bool demand_update(scene_demand *self, const stage *on);
void demand_close(scene_demand *self);

#endif
