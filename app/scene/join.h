// Joining the maps of a scene's materials into programs, for `pack --bits`.
#ifndef JOIN_H
#define JOIN_H

#include "scene/opened.h"

typedef struct joined_scene {
    // For the pack. Its textures are those that stay, and then the programs.
    scene_tables tables;
    uint32_t *numbers; // Among them, of each imported texture. TXF_NONE if only programs have it.
    txf_bake_material *programs;
    txf_map (*maps)[MAP_COUNT];
    uint32_t program_count;
} joined_scene;

// `bits` is for each texel of a program. False after a message. Close it either way, and before the scene.
bool joined_open(joined_scene *self, const opened_scene *scene, float bits);
// Takes a zeroed one.
void joined_close(joined_scene *self);

#endif
