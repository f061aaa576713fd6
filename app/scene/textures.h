// A scene's textures on the stage's streamer. Functions that return false have said why.
#ifndef TEXTURES_H
#define TEXTURES_H

#include "scene/opened.h"
#include "stage/stage.h"

#include <texflow/images.h>

// In the order of --demand's choices.
typedef enum demand_kind { DEMAND_FEEDBACK, DEMAND_SURVEY, DEMAND_ALL } demand_kind;

typedef struct scene_textures {
    opened_scene *scene;
    demand_kind demand;
    txf_images *images;
    txf_texture_desc *descs; // For each texture of the scene.
    txf_texture *handles;    // Null where the picture is missing.
    uint32_t *by_id;         // The scene's number of each.
    uint32_t formats;        // A bit for each that is used.
    txf_trace *trace;        // For --record.
} scene_textures;

// Makes the stage's streamer, to suit them. Close them either way, after stage_stop.
bool textures_open(scene_textures *self, opened_scene *scene, stage *on);
// Fills in the stage's report, and saves the trace.
bool textures_conclude(const scene_textures *self, stage *on);
void textures_close(scene_textures *self);

// surface.glsl has this too.
static inline bool show_uses(stage_show show, map_slot slot)
{
    return show == SHOW_LIT || slot <= (show == SHOW_NORMALS ? MAP_NORMAL : MAP_OPACITY);
}

#endif
