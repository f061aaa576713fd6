// A glTF document: its container, its extensions and its nodes.
#include "scene/gltf.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 1000, GLB_HEAD = 12, CHUNK_HEAD = 8, NODE_BYTES = 2048 };

static const char *const list_names[GLTF_LISTS] = {"accessors", "buffers",   "bufferViews", "cameras",
                                                   "images",    "materials", "meshes",      "nodes",
                                                   "samplers",  "scenes",    "skins",       "textures"};

static const char *const supported[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MSFT_texture_dds",
};

const cJSON *json_get(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(item) ? NULL : item;
}

const cJSON *json_extension(const cJSON *object, const char *name)
{
    return json_get(json_get(object, "extensions"), name);
}

void gltf_reals(gltf *self, const cJSON *object, const char *key, float *out, int count)
{
    const cJSON *item = json_get(object, key), *each = item && count > 1 ? item->child : item;
    for (int i = 0; item && i < count; i++, each = each->next) {
        if (!each || !cJSON_IsNumber(each) || !(fabs(each->valuedouble) <= (double)SCENE_MAX_NUMBER))
            draft_refuse(self->scene, "\"%s\" should be %d number%s, within 1e9", key, count, count > 1 ? "s" : "");
        out[i] = (float)each->valuedouble;
    }
}

static bool is_whole(const cJSON *item, uint32_t limit)
{
    double value = cJSON_GetNumberValue(item);
    return value >= 0 && value < limit && value == floor(value);
}

uint32_t gltf_whole(gltf *self, const cJSON *object, const char *key, uint32_t fallback)
{
    const cJSON *item = json_get(object, key);
    if (item && !is_whole(item, UINT32_MAX))
        draft_refuse(self->scene, "\"%s\" should be a whole number, below 2^32", key);
    return item ? (uint32_t)item->valuedouble : fallback;
}

gltf_item *gltf_follow(gltf *self, gltf_list list, const cJSON *index)
{
    if (!index || !is_whole(index, self->counts[list]))
        draft_refuse(self->scene, "it refers to an entry that is not among its %u \"%s\"", self->counts[list],
                     list_names[list]);
    return &self->items[list][(uint32_t)index->valuedouble];
}

cJSON *gltf_emit(gltf *self, gltf_list list)
{
    if (!self->out_lists[list])
        self->out_lists[list] = cJSON_AddArrayToObject(self->out, list_names[list]);
    draft_spend(self->scene, NODE_BYTES);
    cJSON *item = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(self->out_lists[list], item))
        draft_refuse(self->scene, "out of memory");
    self->out_counts[list]++;
    return item;
}

static uint32_t word_at(span file, size_t offset)
{
    uint32_t word = 0;
    memcpy(&word, file.bytes + offset, sizeof word);
    return word;
}

// Returns the JSON.
static span open_container(gltf *self, span file)
{
    if (file.size < GLB_HEAD || memcmp(file.bytes, "glTF", 4) != 0)
        return file;
    if (word_at(file, 4) != 2)
        draft_refuse(self->scene, "it is GLB version %u, and only 2 is supported", word_at(file, 4));
    span chunks[2] = {0};
    size_t end = word_at(file, 8) < file.size ? word_at(file, 8) : file.size;
    for (size_t at = GLB_HEAD, i = 0; i < 2 && (i == 0 || at < end); i++) {
        if (end < at + CHUNK_HEAD || word_at(file, at) > end - at - CHUNK_HEAD)
            draft_refuse(self->scene, "the file is cut short");
        chunks[i] = (span){file.bytes + at + CHUNK_HEAD, word_at(file, at)};
        at += CHUNK_HEAD + chunks[i].size;
    }
    self->binary = chunks[1];
    return chunks[0];
}

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

// The brackets that are open after this much JSON.
static int nesting(const char *text, const char *end)
{
    int depth = 0;
    for (bool quoted = false; text < end; text += 1 + (*text == '\\' && text + 1 < end)) {
        quoted ^= *text == '"';
        depth += quoted ? 0 : (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
    }
    return depth;
}

static const cJSON *parse(gltf *self, span text)
{
    const char *end = text.bytes;
    cJSON *root = cJSON_ParseWithLengthOpts(text.bytes, text.size, &end, false);
    if (!root && nesting(text.bytes, end) >= CJSON_NESTING_LIMIT)
        draft_refuse(self->scene, "its JSON is nested past the limit of %d", CJSON_NESTING_LIMIT);
    if (!root)
        draft_refuse(self->scene, "it is not glTF: its JSON goes wrong at byte %td", end - text.bytes);
    draft_own(self->scene, root, delete_json);
    const char *version = cJSON_GetStringValue(json_get(json_get(root, "asset"), "version"));
    if (!version || version[0] != '2')
        draft_refuse(self->scene, "its glTF version is %.20s, and only 2 is supported", version ? version : "missing");
    for (gltf_list list = 0; list < GLTF_LISTS; list++) {
        const cJSON *array = json_get(root, list_names[list]), *each = NULL;
        self->items[list] = draft_allocate(self->scene, (size_t)cJSON_GetArraySize(array), sizeof(gltf_item));
        cJSON_ArrayForEach(each, array)
        {
            uint32_t number = self->counts[list]++;
            self->items[list][number] = (gltf_item){each, number, NULL};
        }
    }
    return root;
}

static void check_extensions(gltf *self, const cJSON *root)
{
    const char *lacking = "";
    const cJSON *each = NULL;
    cJSON_ArrayForEach(each, json_get(root, "extensionsRequired"))
    {
        const char *name = cJSON_IsString(each) ? each->valuestring : "?";
        bool known = false;
        for (size_t i = 0; i < sizeof supported / sizeof *supported; i++)
            known |= strcmp(name, supported[i]) == 0;
        if (!known)
            lacking = draft_print(self->scene, "%.800s%s%.100s", lacking, *lacking ? ", " : "", name);
    }
    if (*lacking)
        draft_refuse(self->scene, "it requires what texflow does not support: %s", lacking);
}

// Makes a node of the new file, below another.
static cJSON *emit_child(gltf *self, cJSON *parent)
{
    cJSON *children = cJSON_GetObjectItem(parent, "children");
    cJSON_AddItemToArray(children ? children : cJSON_AddArrayToObject(parent, "children"),
                         cJSON_CreateNumber(self->out_counts[GLTF_NODES]));
    return gltf_emit(self, GLTF_NODES);
}

static const struct {
    const char *key, *attribute;
    int width;
} transforms[] = {
    {"translation", "TRANSLATION", 3}, {"rotation", "ROTATION", 4}, {"scale", "SCALE", 3}, {"matrix", "", 16}};

static void emit_instances(gltf *self, const cJSON *attributes, cJSON *parent, uint32_t mesh)
{
    uint32_t count = gltf_accessor(self, attributes->child, false)->count;
    draft_spend(self->scene, (uint64_t)count * NODE_BYTES / 8);
    for (uint32_t i = 0; i < count; i++) {
        cJSON *node = emit_child(self, parent);
        cJSON_AddNumberToObject(node, "mesh", mesh);
        for (int part = 0, width = 0; part < 3; part++) {
            const cJSON *index = json_get(attributes, transforms[part].attribute);
            const gltf_values *values = index ? gltf_accessor(self, index, false) : NULL;
            width = transforms[part].width;
            if (values && (values->count != count || values->width != (uint32_t)width))
                draft_refuse(self->scene, "the instances' %s has the wrong size", transforms[part].attribute);
            if (values)
                cJSON_AddItemToObject(node, transforms[part].key,
                                      cJSON_CreateFloatArray(values->reals + (size_t)i * values->width, width));
        }
    }
}

// In the pose that it was bound in, every joint would put a skin in the same place.
static cJSON *emit_skin(gltf *self, const cJSON *index, cJSON *node)
{
    const cJSON *skin = gltf_follow(self, GLTF_SKINS, index)->json, *binding = json_get(skin, "inverseBindMatrices");
    cJSON *joint = gltf_follow(self, GLTF_NODES, cJSON_GetArrayItem(json_get(skin, "joints"), 0))->made;
    const gltf_values *matrices = binding ? gltf_accessor(self, binding, false) : NULL;
    if (!joint || !matrices || matrices->width != 16)
        return node;
    node = emit_child(self, joint);
    cJSON_AddItemToObject(node, "matrix", cJSON_CreateFloatArray(matrices->reals, 16));
    return node;
}

static void fill_node(gltf *self, const cJSON *from, cJSON *node)
{
    for (size_t part = 0; part < sizeof transforms / sizeof *transforms; part++) {
        float terms[16];
        gltf_reals(self, from, transforms[part].key, terms, transforms[part].width);
        if (json_get(from, transforms[part].key))
            cJSON_AddItemToObject(node, transforms[part].key, cJSON_CreateFloatArray(terms, transforms[part].width));
    }
    if (json_get(from, "camera") && self->scene->camera_fov == 0) {
        float fov = 0;
        gltf_reals(self, json_get(gltf_follow(self, GLTF_CAMERAS, json_get(from, "camera"))->json, "perspective"),
                   "yfov", &fov, 1);
        if (fov > 0.01F && fov < 3) {
            self->scene->camera_fov = fov;
            cJSON_AddStringToObject(node, "name", DRAFT_CAMERA);
        }
    }
    uint32_t mesh = json_get(from, "mesh") ? gltf_use_mesh(self, json_get(from, "mesh")) : TXF_NONE;
    const cJSON *instances = json_get(json_extension(from, "EXT_mesh_gpu_instancing"), "attributes");
    if (mesh != TXF_NONE && instances)
        emit_instances(self, instances, node, mesh);
    else if (mesh != TXF_NONE)
        cJSON_AddNumberToObject(json_get(from, "skin") ? emit_skin(self, json_get(from, "skin"), node) : node, "mesh",
                                mesh);
}

typedef struct visit {
    gltf_item *node;
    uint32_t depth;
} visit;

static visit enter(gltf *self, gltf_item *node, cJSON *parent, uint32_t depth)
{
    if (node->made)
        draft_refuse(self->scene, "node %u has two parents, or is its own ancestor", node->number);
    if (depth > DEEPEST)
        draft_refuse(self->scene, "its nodes are nested more than %d deep", DEEPEST);
    node->made = emit_child(self, parent);
    return (visit){node, depth};
}

// A file with no scene shows every node that has no parent.
static uint32_t enter_roots(gltf *self, const cJSON *root, cJSON *top, visit *queue)
{
    uint32_t count = 0;
    const cJSON *each = NULL;
    if (self->counts[GLTF_SCENES] > 0) {
        const cJSON *chosen = json_get(root, "scene");
        const gltf_item *scene = chosen ? gltf_follow(self, GLTF_SCENES, chosen) : self->items[GLTF_SCENES];
        cJSON_ArrayForEach(each, json_get(scene->json, "nodes")) queue[count++] =
            enter(self, gltf_follow(self, GLTF_NODES, each), top, 1);
        return count;
    }
    bool *is_child = draft_allocate(self->scene, self->counts[GLTF_NODES], sizeof *is_child);
    for (uint32_t i = 0; i < self->counts[GLTF_NODES]; i++) {
        cJSON_ArrayForEach(each, json_get(self->items[GLTF_NODES][i].json, "children"))
            is_child[gltf_follow(self, GLTF_NODES, each)->number] = true;
    }
    for (uint32_t i = 0; i < self->counts[GLTF_NODES]; i++) {
        if (!is_child[i])
            queue[count++] = enter(self, &self->items[GLTF_NODES][i], top, 1);
    }
    return count;
}

static void emit_nodes(gltf *self, const cJSON *root)
{
    cJSON_AddRawToObject(gltf_emit(self, GLTF_SCENES), "nodes", "[0]");
    visit *queue = draft_allocate(self->scene, self->counts[GLTF_NODES], sizeof *queue);
    uint32_t count = enter_roots(self, root, gltf_emit(self, GLTF_NODES), queue);
    for (uint32_t i = 0; i < count; i++) {
        const cJSON *each = NULL;
        cJSON_ArrayForEach(each, json_get(queue[i].node->json, "children")) queue[count++] =
            enter(self, gltf_follow(self, GLTF_NODES, each), queue[i].node->made, queue[i].depth + 1);
    }
    for (uint32_t i = 0; i < count; i++)
        fill_node(self, queue[i].node->json, queue[i].node->made);
    if (self->out_counts[GLTF_MESHES] == 0)
        draft_refuse(self->scene, "it has no triangles to draw");
}

// Puts the JSON in front of the binary part.
static void close_container(gltf *self)
{
    pile *model = &self->scene->model;
    size_t binary = model->size;
    cJSON_AddNumberToObject(gltf_emit(self, GLTF_BUFFERS), "byteLength", (double)binary);
    const char *json = draft_own(self->scene, cJSON_PrintUnformatted(self->out), cJSON_free);
    size_t length = strlen(json), padded = (length + 3) / 4 * 4, added = GLB_HEAD + 2 * CHUNK_HEAD + padded;
    draft_append(self->scene, model, NULL, added);
    memmove(model->bytes + added, model->bytes, binary);
    const uint32_t head[] = {TXF_PACK_TYPE('g', 'l', 'T', 'F'), 2, (uint32_t)model->size, (uint32_t)padded,
                             TXF_PACK_TYPE('J', 'S', 'O', 'N')};
    const uint32_t middle[] = {(uint32_t)binary, TXF_PACK_TYPE('B', 'I', 'N', 0)};
    char *at = mempcpy(mempcpy(model->bytes, head, sizeof head), json, length);
    memcpy((char *)memset(at, ' ', padded - length) + padded - length, middle, sizeof middle);
    self->scene->model_kind = "glb";
}

void gltf_prepare(draft *self, span file)
{
    gltf reader = {.scene = self};
    const cJSON *root = parse(&reader, span_without_mark(open_container(&reader, file)));
    check_extensions(&reader, root);
    reader.out = draft_own(self, cJSON_Parse("{\"asset\": {\"version\": \"2.0\"}, \"scene\": 0}"), delete_json);
    emit_nodes(&reader, root);
    close_container(&reader);
}
