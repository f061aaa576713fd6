// A scene's textures on the stage's streamer. Functions that return false have said why.
#ifndef TEXTURES_H
#define TEXTURES_H

#include "scene/opened.h"
#include "stage/stage.h"

#include <texflow/images.h>
#include <texflow/vulkan_materials.h>

// In the order of --demand's choices.
typedef enum demand_kind { DEMAND_FEEDBACK, DEMAND_SURVEY, DEMAND_ALL } demand_kind;

typedef struct scene_program {
    txf_material *material; // NULL for an ordinary texture, and for a program that cannot be used.
    uint32_t id;            // In the table.
} scene_program;

typedef struct scene_textures {
    opened_scene *scene;
    demand_kind demand;
    txf_images *images;
    txf_texture_desc *descs; // For each texture of the scene.
    txf_texture *handles;    // Null where the picture is missing. A program's is that of its first image.
    uint32_t *by_id;         // The scene's number, for each id of the streamer.
    stage_needs needs;
    txf_trace *trace; // For --record.

    scene_program *programs;             // For each texture.
    uint32_t program_count, image_count; // Of the textures that are sampled.
    txf_material_table *table;           // NULL if there is no program.
    txf_vulkan_materials *table_buffer;
} scene_textures;

// Makes the stage's streamer, to suit them. Close them either way: textures_stop, and then textures_close.
bool textures_open(scene_textures *self, opened_scene *scene, stage *on);
// Fills in the stage's report, and saves the trace.
bool textures_conclude(const scene_textures *self, stage *on);
// In place of stage_stop.
void textures_stop(scene_textures *self, stage *on);
void textures_close(scene_textures *self);

// surface.glsl has this too.
static inline bool show_uses(stage_show show, map_slot slot)
{
    return show == SHOW_LIT || slot <= (show == SHOW_NORMALS ? MAP_NORMAL : MAP_OPACITY);
}

#endif
