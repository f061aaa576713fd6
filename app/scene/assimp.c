// Meshes and nodes, through Assimp. It is loaded here, since linking it would slow the start of every command.
#include "scene/draft.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <cglm/cglm.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/program.h>
#include <xxhash.h>

typedef struct library {
    __typeof__(aiImportFileFromMemory) *import;
    __typeof__(aiGetErrorString) *error;
    __typeof__(aiGetMaterialString) *material_string;
    void (*release)(void *model);
} library;

static library load(draft *self)
{
    static const char *const names[] = {"aiImportFileFromMemory", "aiGetErrorString", "aiGetMaterialString",
                                        "aiReleaseImport"};
    void *handle = dlopen(ASSIMP_LIBRARY, RTLD_LAZY | RTLD_LOCAL), *functions[sizeof names / sizeof *names];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!handle || !(functions[i] = dlsym(handle, names[i])))
            draft_refuse(self, "scenes need Assimp: %s", dlerror());
    }
    library assimp;
    memcpy(&assimp, functions, sizeof assimp);
    return assimp;
}

// One of no length, or that is not a number, becomes 0.
static void pack_direction(vec3 direction, int16_t *out)
{
    float length = glm_vec3_norm(direction);
    for (int axis = 0; axis < 3; axis++)
        out[axis] = (int16_t)(length > 1e-18F && isfinite(length) ? lroundf(direction[axis] / length * INT16_MAX) : 0);
}

static uint16_t pack_colour(float value, bool srgb)
{
    value = fminf(fmaxf(value, 0), 1);
    if (srgb)
        value = (float)txf_srgb_to_linear((double)value);
    return (uint16_t)lroundf(value * UINT16_MAX);
}

#define VEC3(v) ((vec3){(v).x, (v).y, (v).z})

static scene_vertex vertex_of(const draft *self, const struct aiMesh *mesh, uint32_t i)
{
    scene_vertex vertex = {0};
    glm_vec3_copy(VEC3(mesh->mVertices[i]), vertex.position);
    if (mesh->mNormals)
        pack_direction(VEC3(mesh->mNormals[i]), vertex.normal);
    if (mesh->mNormals && mesh->mTangents && mesh->mBitangents) {
        vec3 across;
        glm_vec3_cross(VEC3(mesh->mNormals[i]), VEC3(mesh->mTangents[i]), across);
        pack_direction(VEC3(mesh->mTangents[i]), vertex.tangent);
        vertex.tangent[3] = glm_vec3_dot(across, VEC3(mesh->mBitangents[i])) < 0 ? -INT16_MAX : INT16_MAX;
    }
    const struct aiColor4D colour = mesh->mColors[0] ? mesh->mColors[0][i] : (struct aiColor4D){1, 1, 1, 1};
    const float channels[4] = {colour.r, colour.g, colour.b, colour.a};
    for (int channel = 0; channel < 4; channel++)
        vertex.colour[channel] =
            mesh->mColors[0] ? pack_colour(channels[channel], self->srgb_colours && channel < 3) : UINT16_MAX;
    // Assimp's V runs upward. Exporters leave NaN where they had no coordinate.
    for (int set = 0; set < 2; set++) {
        const struct aiVector3D *uv = mesh->mTextureCoords[set] ? &mesh->mTextureCoords[set][i] : NULL;
        if (uv && fabsf(uv->x) < SCENE_MAX_NUMBER && fabsf(uv->y) < SCENE_MAX_NUMBER)
            memcpy(vertex.uv[set], (float[]){uv->x, 1 - uv->y}, sizeof vertex.uv[set]);
    }
    return vertex;
}

// Adds each distinct vertex once, and returns what each of `from` became. Assimp gives every corner of an OBJ file a
// vertex, and its own way to join them takes several times the memory of the whole import.
static const uint32_t *add_distinct_vertices(draft *self, const struct aiMesh *from, scene_mesh *mesh)
{
    size_t mask = 1;
    while (mask < 2 * (size_t)from->mNumVertices)
        mask = 2 * mask + 1;
    self->scratch.size = 0;
    uint32_t *slots = draft_append(self, &self->scratch, NULL, (mask + 1 + from->mNumVertices) * sizeof *slots);
    uint32_t *numbers = slots + mask + 1;
    for (uint32_t i = 0; i < from->mNumVertices; i++) {
        const scene_vertex vertex = vertex_of(self, from, i);
        const scene_vertex *known = (const void *)self->tables[TABLE_VERTICES].bytes;
        size_t at = XXH3_64bits(&vertex, sizeof vertex) & mask;
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): the same bits are meant.
        while (slots[at] != 0 && memcmp(&known[mesh->first_vertex + slots[at] - 1], &vertex, sizeof vertex) != 0)
            at = (at + 1) & mask;
        if (slots[at] == 0) {
            draft_append(self, &self->tables[TABLE_VERTICES], &vertex, sizeof vertex);
            slots[at] = ++mesh->vertex_count;
        }
        numbers[i] = slots[at] - 1;
    }
    return numbers;
}

static void add_vertices(draft *self, const struct aiMesh *from, scene_mesh *mesh)
{
    mesh->vertex_count = from->mNumVertices;
    scene_vertex *vertices = draft_add(self, TABLE_VERTICES, mesh->vertex_count);
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        vertices[i] = vertex_of(self, from, i);
}

// Its number in the draft, or TXF_NONE if it has no triangles.
static uint32_t add_mesh(draft *self, const struct aiMesh *from, uint32_t material, bool join)
{
    scene_mesh mesh = {draft_count(self, TABLE_VERTICES), 0, draft_count(self, TABLE_INDICES), 0, material};
    for (uint32_t i = 0; from->mVertices && i < from->mNumFaces; i++) {
        if (from->mFaces[i].mNumIndices != 3)
            continue;
        draft_append(self, &self->tables[TABLE_INDICES], from->mFaces[i].mIndices, 3 * sizeof(uint32_t));
        mesh.index_count += 3;
    }
    if (mesh.index_count == 0)
        return TXF_NONE;
    if (join) {
        const uint32_t *numbers = add_distinct_vertices(self, from, &mesh);
        uint32_t *indices = (uint32_t *)(void *)self->tables[TABLE_INDICES].bytes + mesh.first_index;
        for (uint32_t i = 0; i < mesh.index_count; i++)
            indices[i] = numbers[indices[i]];
    } else {
        add_vertices(self, from, &mesh);
    }
    *(scene_mesh *)draft_add(self, TABLE_MESHES, 1) = mesh;
    return draft_count(self, TABLE_MESHES) - 1;
}

typedef struct placed {
    const struct aiNode *node;
    float rows[3][4];
    struct placed *next;
} placed;

static placed *place(draft *self, const struct aiNode *node, const placed *parent)
{
    placed *child = draft_allocate(self, 1, sizeof *child);
    float own[4][4];
    memcpy(own, &node->mTransformation, sizeof own);
    child->node = node;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            for (int i = 0; i < 4; i++)
                child->rows[row][column] += parent->rows[row][i] * own[i][column];
        }
    }
    return child;
}

static void add_nodes(draft *self, const struct aiScene *model, const uint32_t *meshes)
{
    const placed world = {.rows = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    for (placed *each = place(self, model->mRootNode, &world), *last = each; each; each = each->next) {
        const struct aiNode *node = each->node;
        for (uint32_t i = 0; i < node->mNumChildren; i++)
            last = last->next = place(self, node->mChildren[i], each);
        for (uint32_t i = 0; i < node->mNumMeshes; i++) {
            if (meshes[node->mMeshes[i]] == TXF_NONE)
                continue;
            scene_instance *instance = draft_add(self, TABLE_INSTANCES, 1);
            memcpy(instance->rows, each->rows, sizeof each->rows);
            instance->mesh = meshes[node->mMeshes[i]];
        }
        if (strcmp(node->mName.data, DRAFT_CAMERA) != 0)
            continue;
        scene_view *view = draft_add(self, TABLE_VIEWS, 1);
        view->fov = self->camera_fov;
        for (int axis = 0; axis < 3; axis++) {
            view->eye[axis] = each->rows[axis][3];
            view->forward[axis] = -each->rows[axis][2];
        }
    }
}

void assimp_read(draft *self)
{
    library assimp = load(self);
    bool is_obj = strcmp(self->model_kind, "obj") == 0;
    union {
        const struct aiScene *scene;
        void *thing;
    } model = {assimp.import(self->model.bytes, (unsigned)self->model.size, aiProcess_Triangulate, self->model_kind)};
    if (!model.scene)
        draft_refuse(self, "Assimp cannot read it: %.600s%s", assimp.error(), self->suspicion ? self->suspicion : "");
    draft_own(self, model.thing, assimp.release);
    uint32_t *meshes = draft_allocate(self, model.scene->mNumMeshes, sizeof *meshes);
    for (uint32_t i = 0; i < model.scene->mNumMeshes; i++) {
        const struct aiMesh *mesh = model.scene->mMeshes[i];
        struct aiString name = mesh->mName;
        if (!is_obj)
            assimp.material_string(model.scene->mMaterials[mesh->mMaterialIndex], AI_MATKEY_NAME, &name);
        meshes[i] = add_mesh(self, mesh, (uint32_t)strtoul(name.data, NULL, 10), is_obj);
    }
    add_nodes(self, model.scene, meshes);
}
