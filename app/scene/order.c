#include "scene/order.h"

#include "cli/message.h"

#include <stdlib.h>
#include <string.h>

static const box no_box = {{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};

static box box_with(box bounds, vec3s low, vec3s high)
{
    return (box){glms_vec3_minv(bounds.low, low), glms_vec3_maxv(bounds.high, high)};
}

static placed_box place_box(const scene_instance *instance, box local)
{
    vec3s centre = glms_vec3_center(local.low, local.high), reach = glms_vec3_sub(local.high, centre);
    placed_box placed;
    for (int axis = 0; axis < 3; axis++) {
        vec3s row = vector_at(instance->rows[axis]);
        placed.centre.raw[axis] = glms_vec3_dot(row, centre) + instance->rows[axis][3];
        placed.reach.raw[axis] = glms_vec3_dot(glms_vec3_abs(row), reach);
    }
    return placed;
}

static draw_kind kind_of(const scene_tables *scene, uint32_t instance)
{
    uint32_t flags = scene->materials[scene->meshes[scene->instances[instance].mesh].material].flags;
    return flags & MATERIAL_BLEND ? DRAW_BLENDED : flags & MATERIAL_MASK ? DRAW_MASKED : DRAW_OPAQUE;
}

static void measure(draw_order *self, box *meshes)
{
    const scene_tables *scene = self->scene;
    for (uint32_t i = 0; i < scene->counts[TABLE_MESHES]; i++) {
        const scene_mesh *mesh = &scene->meshes[i];
        meshes[i] = no_box;
        for (uint32_t index = mesh->first_index; index < mesh->first_index + mesh->index_count; index++) {
            vec3s corner = vector_at(scene->vertices[mesh->first_vertex + scene->indices[index]].position);
            meshes[i] = box_with(meshes[i], corner, corner);
        }
    }
    for (uint32_t i = 0; i < scene->counts[TABLE_INSTANCES]; i++) {
        placed_box placed = self->boxes[i] = place_box(&scene->instances[i], meshes[scene->instances[i].mesh]);
        self->bounds = box_with(self->bounds, glms_vec3_sub(placed.centre, placed.reach),
                                glms_vec3_add(placed.centre, placed.reach));
        self->totals[kind_of(scene, i)]++;
    }
}

bool order_open(draw_order *self, const scene_tables *scene)
{
    *self = (draw_order){
        .scene = scene,
        .bounds = no_box,
        .boxes = calloc(scene->counts[TABLE_INSTANCES], sizeof *self->boxes),
        .triangles = calloc(ORDER_MAX_SORTED, sizeof *self->triangles),
        .sorted = calloc(ORDER_MAX_SORTED, 3 * sizeof *self->sorted),
    };
    box *meshes = calloc(scene->counts[TABLE_MESHES], sizeof *meshes);
    bool whole = meshes && self->boxes && self->triangles && self->sorted;
    if (whole)
        measure(self, meshes);
    free(meshes);
    for (int kind = 0; kind < DRAW_KINDS; kind++) {
        self->items[kind] = calloc((size_t)self->totals[kind] + 1, sizeof(draw_item));
        whole &= self->items[kind] != NULL;
    }
    return whole || complain("out of memory");
}

void order_close(draw_order *self)
{
    for (int kind = 0; kind < DRAW_KINDS; kind++)
        free(self->items[kind]);
    free(self->boxes);
    free(self->triangles);
    free(self->sorted);
}

// Those at one depth, such as decals, stay in the file's order.
static int farthest_first(const void *a, const void *b)
{
    const draw_item *first = a, *second = b;
    if (first->depth != second->depth)
        return first->depth > second->depth ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static void sort_triangles(draw_order *self, draw_item *item, vec3s forward)
{
    const scene_instance *instance = &self->scene->instances[item->number];
    const scene_mesh *mesh = &self->scene->meshes[instance->mesh];
    if (mesh->index_count > 3 * ORDER_MAX_SORTED - self->sorted_count)
        return;
    vec3s along = {0};
    for (int axis = 0; axis < 3; axis++)
        along = glms_vec3_add(along, glms_vec3_scale(vector_at(instance->rows[axis]), forward.raw[axis]));
    const scene_vertex *vertices = self->scene->vertices + mesh->first_vertex;
    const uint32_t *indices = self->scene->indices + mesh->first_index;
    uint32_t count = mesh->index_count / 3;
    // By the middle of their depths, which the two halves of a rectangle mostly share.
    for (uint32_t i = 0; i < count; i++) {
        vec3s depths;
        for (uint32_t corner = 0; corner < 3; corner++)
            depths.raw[corner] = glms_vec3_dot(along, vector_at(vertices[indices[3 * i + corner]].position));
        self->triangles[i] = (draw_item){glms_vec3_min(depths) + glms_vec3_max(depths), 3 * i, 0};
    }
    qsort(self->triangles, count, sizeof *self->triangles, farthest_first);
    item->first_sorted = self->sorted_count;
    for (uint32_t i = 0; i < count; i++, self->sorted_count += 3)
        memcpy(self->sorted + self->sorted_count, indices + self->triangles[i].number, 3 * sizeof *indices);
}

void order_update(draw_order *self, const fly_camera *viewer, float aspect)
{
    fly_axes axes = fly_axes_of(viewer);
    memset(self->counts, 0, sizeof self->counts);
    for (uint32_t i = 0; i < self->scene->counts[TABLE_INSTANCES]; i++) {
        const placed_box *placed = &self->boxes[i];
        if (!fly_sees(viewer, &axes, aspect, placed->centre, placed->reach))
            continue;
        draw_kind kind = kind_of(self->scene, i);
        self->items[kind][self->counts[kind]++] = (draw_item){glms_vec3_dot(placed->centre, axes.forward), i, TXF_NONE};
    }
    draw_item *blended = self->items[DRAW_BLENDED];
    qsort(blended, self->counts[DRAW_BLENDED], sizeof *blended, farthest_first);
    self->sorted_count = 0;
    for (uint32_t i = self->counts[DRAW_BLENDED]; i-- > 0;)
        sort_triangles(self, &blended[i], axes.forward);
}

float instance_determinant(const scene_instance *instance)
{
    return glms_vec3_dot(vector_at(instance->rows[0]),
                         glms_vec3_cross(vector_at(instance->rows[1]), vector_at(instance->rows[2])));
}
