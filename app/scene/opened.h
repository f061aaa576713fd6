// A scene from a file or a pack, with the picture of each texture found. Functions that return false have said why.
#ifndef OPENED_H
#define OPENED_H

#include "cli/options.h"
#include "scene/import.h"

#include <stdatomic.h>

typedef struct scene_picture {
    bool missing;     // It has been named, and is left out.
    atomic_bool told; // Of a fault that showed only when it was decoded.
    uint32_t width, height;
    bool exact;       // It is small and may be a palette, or it is pixel art: blocks would spoil its colours.
    const char *path; // Of a file's scene. An embedded image is made a file in memory:
    int descriptor;   // this one, if above 0.
    char own_path[32];
    uint32_t index; // In a pack.
} scene_picture;

typedef struct opened_scene {
    const settings *given;
    const char *name;
    scene_tables tables;
    scene_picture *pictures; // For each texture.
    uint32_t images, missing;
import file;
    txf_pack *pack;
    void *section;
} opened_scene;

// `pack` is NULL for a file, whose import then runs beside the caller. It outlives the scene. Close that either way.
bool opened_start(opened_scene *self, const settings *given, txf_pack *pack, bool for_pack);
bool opened_finish(opened_scene *self);
void opened_close(opened_scene *self);

const char *opened_texture_name(const opened_scene *self, uint32_t texture);
// As message_log, but embedded images go by their names.
txf_log opened_log(opened_scene *self);

#endif
