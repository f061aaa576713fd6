#include "scene/demand.h"

#include "cli/message.h"

#include <stdlib.h>
#include <string.h>

typedef struct drawable {
    float x, y, z, radius, density;
    txf_uv_rect rect;
    uint32_t group;
} drawable;

// A load from a disk is over by the first, and one that decodes a picture or crosses a network by the second.
static const uint32_t frames_ahead[] = {12, 36};
static const float frame_seconds = 1.0F / 60;

// Returns whether the slot is the first of its group.
static bool leads(const uint32_t groups[MAP_COUNT], map_slot slot)
{
    bool first = groups[slot] != 0;
    for (map_slot earlier = 0; earlier < slot; earlier++)
        first &= groups[earlier] != groups[slot];
    return first;
}

static void make_groups(scene_demand *self, const scene_tables *scene)
{
    self->group_count = 1;
    for (uint32_t i = 0; i < scene->counts[TABLE_MATERIALS]; i++) {
        const scene_map *maps = scene->materials[i].maps;
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            if (maps[slot].texture == TXF_NONE)
                continue;
            map_slot leader = 0;
            while (leader < slot && (maps[leader].texture == TXF_NONE || !maps_coincide(&maps[leader], &maps[slot])))
                leader++;
            self->groups[i][slot] = leader < slot ? self->groups[i][leader] : self->group_count++;
        }
    }
}

static vec2s coordinates_of(const scene_map *map, const scene_vertex *vertex)
{
    const float *uv = vertex->uv[map->flags & MAP_SECOND_UV ? 1 : 0];
    return (vec2s){{map->rows[0][0] * uv[0] + map->rows[0][1] * uv[1] + map->rows[0][2],
                    map->rows[1][0] * uv[0] + map->rows[1][1] * uv[1] + map->rows[1][2]}};
}

// The density is one deviation above the mean by area, in logarithms. The very greatest is that of some sliver.
static drawable measure_mesh(const scene_tables *scene, const scene_mesh *mesh, const scene_map *map)
{
    vec2s low = {{INFINITY, INFINITY}}, high = {{-INFINITY, -INFINITY}};
    double area = 0, sum = 0, squares = 0;
    for (uint32_t first = mesh->first_index; first < mesh->first_index + mesh->index_count; first += 3) {
        vec3s places[3];
        vec2s uvs[3];
        for (uint32_t corner = 0; corner < 3; corner++) {
            const scene_vertex *vertex = &scene->vertices[mesh->first_vertex + scene->indices[first + corner]];
            places[corner] = vector_at(vertex->position);
            uvs[corner] = coordinates_of(map, vertex);
            low = glms_vec2_minv(low, uvs[corner]);
            high = glms_vec2_maxv(high, uvs[corner]);
        }
        vec3s edges[2] = {glms_vec3_sub(places[1], places[0]), glms_vec3_sub(places[2], places[0])};
        vec2s a = glms_vec2_sub(uvs[1], uvs[0]), b = glms_vec2_sub(uvs[2], uvs[0]);
        float across = glms_vec3_distance(glms_vec3_scale(edges[0], b.y), glms_vec3_scale(edges[1], a.y));
        float down = glms_vec3_distance(glms_vec3_scale(edges[0], b.x), glms_vec3_scale(edges[1], a.x));
        double stretch = (double)log2f(fmaxf(across, down) / fabsf(glms_vec2_cross(a, b)));
        double weight = (double)glms_vec3_norm(glms_vec3_cross(edges[0], edges[1]));
        if (!isfinite(stretch * weight))
            continue;
        area += weight;
        sum += weight * stretch;
        squares += weight * stretch * stretch;
    }
    // A mirrored axis is clamped on the streamer, which would take the wrong tiles. NaN takes them all.
    low.x = map->flags & MAP_MIRROR_U ? NAN : low.x;
    low.y = map->flags & MAP_MIRROR_V ? NAN : low.y;
    double mean = area > 0 ? sum / area : 0;
    return (drawable){.density = area > 0 ? (float)exp2(mean + sqrt(fmax(squares / area - mean * mean, 0))) : 0,
                      .rect = {low.x, low.y, high.x, high.y}};
}

static float largest_scale(const scene_instance *instance)
{
    float largest = 0;
    for (int axis = 0; axis < 3; axis++)
        largest =
            fmaxf(largest, hypotf(hypotf(instance->rows[0][axis], instance->rows[1][axis]), instance->rows[2][axis]));
    return largest;
}

static bool make_drawables(scene_demand *self, const draw_order *order)
{
    const scene_tables *scene = order->scene;
    drawable(*measured)[MAP_COUNT] = calloc(scene->counts[TABLE_MESHES], sizeof *measured);
    self->drawables = calloc(scene->counts[TABLE_INSTANCES], sizeof *measured);
    for (uint32_t i = 0; measured && self->drawables && i < scene->counts[TABLE_INSTANCES]; i++) {
        const scene_instance *instance = &scene->instances[i];
        const scene_mesh *mesh = &scene->meshes[instance->mesh];
        const placed_box *placed = &order->boxes[i];
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            drawable *local = &measured[instance->mesh][slot];
            if (!leads(self->groups[mesh->material], slot))
                continue;
            if (local->group == 0)
                *local = measure_mesh(scene, mesh, &scene->materials[mesh->material].maps[slot]);
            local->group = self->groups[mesh->material][slot];
            self->drawables[self->drawable_count++] = (drawable){placed->centre.x,
                                                                 placed->centre.y,
                                                                 placed->centre.z,
                                                                 glms_vec3_norm(placed->reach),
                                                                 local->density * largest_scale(instance),
                                                                 local->rect,
                                                                 local->group};
        }
    }
    bool whole = measured && self->drawables;
    free(measured);
    return whole;
}

bool demand_open(scene_demand *self, const scene_textures *textures, const draw_order *order, const stage *on)
{
    *self = (scene_demand){.textures = textures, .show = SHOW_COUNT};
    if (textures->demand == DEMAND_ALL || (textures->demand == DEMAND_FEEDBACK && !on->window))
        return true;
    self->groups = calloc(order->scene->counts[TABLE_MATERIALS], sizeof *self->groups);
    if (!self->groups)
        return complain("out of memory");
    make_groups(self, order->scene);
    self->members = calloc(self->group_count, sizeof *self->members);
    return (self->members && make_drawables(self, order) && txf_survey_create(on->streamer, &self->survey) == TXF_OK) ||
           complain("out of memory");
}

static void fill_members(scene_demand *self, stage_show show)
{
    const scene_tables *scene = &self->textures->scene->tables;
    self->show = show;
    for (uint32_t i = 0; i < scene->counts[TABLE_MATERIALS]; i++) {
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            uint32_t texture = scene->materials[i].maps[slot].texture;
            if (texture != TXF_NONE)
                self->members[self->groups[i][slot]][slot] =
                    show_uses(show, slot) ? self->textures->handles[texture] : (txf_texture){0};
        }
    }
}

static txf_view view_ahead(const stage *on, uint32_t frames)
{
    fly_camera viewer = fly_ahead(on->camera, &on->motion, (float)frames * frame_seconds);
    fly_axes axes = fly_axes_of(&viewer);
    txf_view view = {.fov_y = viewer.fov,
                     .near_plane = viewer.near,
                     .width = on->size.width,
                     .height = on->size.height,
                     .frames_ahead = frames};
    memcpy(view.eye, viewer.eye.raw, sizeof view.eye);
    memcpy(view.forward, axes.forward.raw, sizeof view.forward);
    memcpy(view.up, axes.up.raw, sizeof view.up);
    return view;
}

static txf_result survey(scene_demand *self, const stage *on)
{
    txf_view views[1 + sizeof frames_ahead / sizeof *frames_ahead];
    uint32_t count = 0;
    if (self->textures->demand == DEMAND_SURVEY)
        views[count++] = view_ahead(on, 0);
    bool moving = glms_vec3_norm2(on->motion.velocity) > 0 || on->motion.yaw != 0 || on->motion.pitch != 0;
    for (size_t i = 0; moving && i < sizeof frames_ahead / sizeof *frames_ahead; i++)
        views[count++] = view_ahead(on, frames_ahead[i]);
    if (self->show != on->show)
        fill_members(self, on->show);
#define COLUMN(member)                                                                                                 \
    {                                                                                                                  \
        &self->drawables->member, sizeof(drawable)                                                                     \
    }
    const txf_drawables batch = {
        .count = self->drawable_count,
        .x = COLUMN(x),
        .y = COLUMN(y),
        .z = COLUMN(z),
        .radius = COLUMN(radius),
        .material = COLUMN(group),
        .uv_density = COLUMN(density),
        .uv_rect = COLUMN(rect),
    };
    const txf_scene scene = {views, count, &batch, 1, {self->group_count, MAP_COUNT, {self->members, 0}}};
    return txf_survey_update(self->survey, &scene);
}

bool demand_update(scene_demand *self, const stage *on)
{
    const scene_textures *textures = self->textures;
    txf_result result = self->survey ? survey(self, on) : TXF_OK;
    // Wants and not pins, so that a budget that is too small is shared out, and shows in `limited`.
    for (uint32_t i = 0; textures->demand == DEMAND_ALL && i < textures->scene->tables.counts[TABLE_TEXTURES]; i++) {
        if (textures->handles[i].generation != 0 && result == TXF_OK)
            result = txf_texture_want_level(on->streamer, textures->handles[i], 0, NULL);
    }
    return result == TXF_OK ||
           complain("%s: cannot ask for its pages: %s", textures->scene->name, txf_result_text(result));
}

void demand_close(scene_demand *self)
{
    txf_survey_destroy(self->survey);
    free(self->drawables);
    free(self->groups);
    free(self->members);
}
