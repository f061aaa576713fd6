// A glTF document's meshes, written again as packed floats.
#include "scene/gltf.h"

#include <string.h>

enum { TRIANGLES = 4, TRIANGLE_FAN = 6, ATTRIBUTES = 6 };

static const char draco[] = "KHR_draco_mesh_compression";

static const struct {
    const char *name;
    uint32_t least_width, width;
} attributes[ATTRIBUTES] = {{"TEXCOORD_0", 2, 2}, {"TEXCOORD_1", 2, 2}, {"POSITION", 3, 3},
                            {"NORMAL", 3, 3},     {"TANGENT", 4, 4},    {"COLOR_0", 3, 4}};

// Returns its bytes, which are zeroed if `bytes` is NULL.
static void *emit_view(gltf *self, const void *bytes, size_t size)
{
    pile *model = &self->scene->model;
    cJSON *view = gltf_emit(self, GLTF_VIEWS);
    cJSON_AddNumberToObject(view, "buffer", 0);
    cJSON_AddNumberToObject(view, "byteOffset", (double)model->size);
    cJSON_AddNumberToObject(view, "byteLength", (double)size);
    void *room = draft_append(self->scene, model, NULL, (size + 3) / 4 * 4);
    return bytes ? memcpy(room, bytes, size) : room;
}

// It is named in `user`, under `key`.
static cJSON *emit_accessor(gltf *self, cJSON *user, const char *key, uint32_t width, uint32_t count)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    cJSON_AddNumberToObject(user, key, self->out_counts[GLTF_ACCESSORS]);
    cJSON *accessor = gltf_emit(self, GLTF_ACCESSORS);
    cJSON_AddNumberToObject(accessor, "componentType", width == 1 ? GLTF_UNSIGNED_INT : GLTF_FLOAT);
    cJSON_AddStringToObject(accessor, "type", types[width - 1]);
    cJSON_AddNumberToObject(accessor, "count", count);
    return accessor;
}

// With `picks`, only those elements. Colours get an alpha of 1.
static void emit_values(gltf *self, cJSON *user, const char *key, uint32_t width, const gltf_values *values,
                        const gltf_values *picks)
{
    uint32_t count = picks ? picks->count : values->count;
    cJSON_AddNumberToObject(emit_accessor(self, user, key, width, count), "bufferView", self->out_counts[GLTF_VIEWS]);
    float *out = emit_view(self, NULL, sizeof *out * width * count);
    for (size_t i = 0; i < count; i++, out += width) {
        out[width - 1] = 1;
        memcpy(out, values->wholes + (picks ? picks->wholes[i] : i) * values->width, sizeof *out * values->width);
    }
}

// The material's two sets of coordinates become sets 0 and 1. One that the primitive lacks is taken from set 0.
static const char *source_name(gltf *self, const cJSON *given, const gltf_material *material, int attribute)
{
    if (attribute == 1 && material->sets[0] == material->sets[1])
        return "";
    if (attribute >= 2)
        return attributes[attribute].name;
    const char *name = draft_print(self->scene, "TEXCOORD_%u", material->sets[attribute]);
    return json_get(given, name) ? name : attributes[0].name;
}

static void emit_plain(gltf *self, const cJSON *from, const gltf_material *material, cJSON *primitive)
{
    const cJSON *given = json_get(from, "attributes");
    uint32_t count = gltf_accessor(self, json_get(given, "POSITION"), false)->count;
    const gltf_values *indices =
        json_get(from, "indices") ? gltf_accessor(self, json_get(from, "indices"), true) : NULL;
    // Many primitives may share one large set of vertices, which Assimp would copy whole for each.
    const gltf_values *picks = indices && indices->count < count ? indices : NULL;
    if (indices && !picks)
        emit_values(self, primitive, "indices", 1, indices, NULL);
    for (uint32_t i = 0; indices && i < indices->count; i++) {
        if (indices->wholes[i] >= count)
            draft_refuse(self->scene, "a triangle has vertex %u, of %u", indices->wholes[i], count);
    }
    cJSON *out = cJSON_AddObjectToObject(primitive, "attributes");
    for (int i = 0; i < ATTRIBUTES; i++) {
        const char *name = source_name(self, given, material, i);
        const gltf_values *values = json_get(given, name) ? gltf_accessor(self, json_get(given, name), false) : NULL;
        if (values &&
            (values->count < count || values->width < attributes[i].least_width || values->width > attributes[i].width))
            draft_refuse(self->scene, "a primitive's %s has the wrong size", name);
        if (values)
            emit_values(self, out, attributes[i].name, attributes[i].width,
                        &(gltf_values){count, values->width, {values->reals}, false}, picks);
    }
}

static uint32_t count_of(gltf *self, const cJSON *index)
{
    uint32_t count = gltf_whole(self, gltf_follow(self, GLTF_ACCESSORS, index)->json, "count", 0);
    draft_spend(self->scene, count);
    return count;
}

static void emit_draco(gltf *self, const cJSON *from, const gltf_material *material, cJSON *primitive)
{
    if (!json_get(self->out, "extensionsRequired")) {
        cJSON_AddItemToObject(self->out, "extensionsUsed", cJSON_CreateStringArray((const char *[]){draco}, 1));
        cJSON_AddItemToObject(self->out, "extensionsRequired", cJSON_CreateStringArray((const char *[]){draco}, 1));
    }
    const cJSON *given = json_get(from, "attributes"), *coded = json_extension(from, draco);
    cJSON *extension = cJSON_AddObjectToObject(cJSON_AddObjectToObject(primitive, "extensions"), draco);
    cJSON_AddNumberToObject(extension, "bufferView", self->out_counts[GLTF_VIEWS]);
    span stream = gltf_view(self, json_get(coded, "bufferView"));
    emit_view(self, stream.bytes, stream.size);
    // Assimp loses Draco's indices if they are to have 32 bits.
    bool narrow = count_of(self, json_get(given, "POSITION")) <= UINT16_MAX;
    if (!narrow)
        self->scene->suspicion = ". It loses the indices of a primitive of over 65,535 vertices with "
                                 "KHR_draco_mesh_compression. Export it without Draco";
    if (json_get(from, "indices")) {
        cJSON *indices = emit_accessor(self, primitive, "indices", 1, count_of(self, json_get(from, "indices")));
        cJSON_SetNumberValue(cJSON_GetObjectItem(indices, "componentType"),
                             (narrow ? GLTF_UNSIGNED_SHORT : GLTF_UNSIGNED_INT));
    }
    cJSON *out = cJSON_AddObjectToObject(primitive, "attributes"),
          *ids = cJSON_AddObjectToObject(extension, "attributes");
    for (int i = 0; i < ATTRIBUTES; i++) {
        const char *name = source_name(self, given, material, i);
        uint32_t id = gltf_whole(self, json_get(coded, "attributes"), name, TXF_NONE);
        if (id == TXF_NONE)
            continue;
        const char *type =
            cJSON_GetStringValue(json_get(gltf_follow(self, GLTF_ACCESSORS, json_get(given, name))->json, "type"));
        uint32_t width = type && strcmp(type, "VEC4") == 0 ? attributes[i].width : attributes[i].least_width;
        emit_accessor(self, out, attributes[i].name, width, count_of(self, json_get(given, name)));
        cJSON_AddNumberToObject(ids, attributes[i].name, id);
    }
}

static uint32_t emit_mesh(gltf *self, const gltf_item *mesh)
{
    cJSON *primitives = NULL;
    const cJSON *from = NULL;
    cJSON_ArrayForEach(from, json_get(mesh->json, "primitives"))
    {
        uint32_t mode = gltf_whole(self, from, "mode", TRIANGLES);
        const cJSON *positions = json_get(json_get(from, "attributes"), "POSITION"),
                    *indices = json_get(from, "indices");
        if (mode < TRIANGLES || mode > TRIANGLE_FAN || !positions || count_of(self, indices ? indices : positions) < 3)
            continue;
        primitives = primitives ? primitives : cJSON_AddArrayToObject(gltf_emit(self, GLTF_MESHES), "primitives");
        const gltf_material *material = gltf_use_material(self, json_get(from, "material"));
        cJSON *primitive = cJSON_CreateObject();
        cJSON_AddItemToArray(primitives, primitive);
        cJSON_AddNumberToObject(primitive, "mode", mode);
        cJSON_AddNumberToObject(primitive, "material", material->number);
        (json_extension(from, draco) ? emit_draco : emit_plain)(self, from, material, primitive);
    }
    return primitives ? self->out_counts[GLTF_MESHES] - 1 : TXF_NONE;
}

uint32_t gltf_use_mesh(gltf *self, const cJSON *index)
{
    gltf_item *mesh = gltf_follow(self, GLTF_MESHES, index);
    if (!mesh->made) {
        uint32_t number = emit_mesh(self, mesh);
        mesh->made = memcpy(draft_allocate(self->scene, 1, sizeof number), &number, sizeof number);
    }
    return *(uint32_t *)mesh->made;
}
