// What the parts of the glTF import share.
//
// Assimp misreads attributes that are not floats, and its releases differ in what they keep of materials. So those are
// read here, and Assimp gets a new GLB with only nodes and meshes, in their plainest form, and no file to open.
#ifndef GLTF_H
#define GLTF_H

#include "scene/draft.h"

#include <cJSON.h>

typedef enum gltf_list {
    GLTF_ACCESSORS,
    GLTF_BUFFERS,
    GLTF_VIEWS,
    GLTF_CAMERAS,
    GLTF_IMAGES,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_LISTS,
} gltf_list;

typedef struct gltf_item {
    const cJSON *json;
    uint32_t number;
    void *made; // Whatever has been made of it.
} gltf_item;

typedef struct gltf_material {
    uint32_t number;  // In the draft.
    uint32_t sets[2]; // Of texture coordinates: those that a vertex must have.
} gltf_material;

typedef struct gltf {
    draft *scene;
    span binary; // A GLB's.
    gltf_item *items[GLTF_LISTS];
    uint32_t counts[GLTF_LISTS];
    gltf_item plain_material;
    // The new file. Its binary part is the draft's model, for now.
    cJSON *out, *out_lists[GLTF_LISTS];
    uint32_t out_counts[GLTF_LISTS];
} gltf;

enum { GLTF_UNSIGNED_SHORT = 5123, GLTF_UNSIGNED_INT = 5125, GLTF_FLOAT = 5126 };

// An accessor, unpacked.
typedef struct gltf_values {
    uint32_t count, width;
    union {
        float *reals;
        uint32_t *wholes; // For indices.
    };
    bool are_indices;
} gltf_values;

const cJSON *json_get(const cJSON *object, const char *key);
const cJSON *json_extension(const cJSON *object, const char *name);
// Reads a number, or an array of `count`. Where there is none, `out` stays as it is.
void gltf_reals(gltf *self, const cJSON *object, const char *key, float *out, int count);
uint32_t gltf_whole(gltf *self, const cJSON *object, const char *key, uint32_t fallback);
// Refuses an index that is missing or wrong.
gltf_item *gltf_follow(gltf *self, gltf_list list, const cJSON *index);
// Adds an object to the new file. It is number `out_counts[list] - 1`.
cJSON *gltf_emit(gltf *self, gltf_list list);

// A data: URI's content, or else NULL bytes.
span gltf_data_uri(gltf *self, const char *uri);
// As it is on disk.
const char *gltf_file_name(gltf *self, const char *uri);
span gltf_view(gltf *self, const cJSON *index);
const gltf_values *gltf_accessor(gltf *self, const cJSON *index, bool are_indices);

// `index` may be NULL, for the default.
const gltf_material *gltf_use_material(gltf *self, const cJSON *index);
// Its number in the new file, or TXF_NONE if it has no triangles.
uint32_t gltf_use_mesh(gltf *self, const cJSON *index);

#endif
