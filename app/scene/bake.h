// What `pack` bakes for a scene.
#ifndef SCENE_BAKE_H
#define SCENE_BAKE_H

#include "scene/join.h"

typedef struct scene_bake {
    opened_scene scene;
    joined_scene joined; // With --bits or --fast.
    txf_image_file *files;
    txf_bake_rule *rules;
    size_t count;
    char *bytes;
    txf_bake_section section;
} scene_bake;

// Call it before any thread is started. False after a message. Close it either way.
bool scene_bake_open(scene_bake *self, const settings *given);
// Puts the scene's images, their rules and its section in place of the paths.
void scene_bake_describe(scene_bake *self, txf_bake_desc *desc);
// Takes a zeroed one.
void scene_bake_close(scene_bake *self);

#endif
