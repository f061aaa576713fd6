#include "scene/textures.h"

#include "cli/message.h"

#include <stdlib.h>

static txf_format format_for(const stage *on, uint32_t role, bool exact)
{
    // A CPU decodes a block for every texel that it fetches, which is too slow for a window.
    bool plain = exact || (on->target.software && on->window);
    if (role == TXF_BAKE_COLOUR || role == TXF_BAKE_PACKED)
        return plain ? TXF_FORMAT_RGBA8_SRGB : TXF_FORMAT_BC7_SRGB;
    return plain ? TXF_FORMAT_RGBA8 : role == TXF_BAKE_NORMAL ? TXF_FORMAT_BC5 : TXF_FORMAT_BC7;
}

// `size` is set even where the description leaves it to the first load, which lets a file change meanwhile.
static bool describe(scene_textures *self, const stage *on, uint32_t number, frame_size *size)
{
    const scene_picture *picture = &self->scene->pictures[number];
    const scene_texture *texture = &self->scene->tables.textures[number];
    txf_texture_desc *desc = &self->descs[number];
    uint32_t opaque = texture->role == TXF_BAKE_PACKED ? TXF_TEXTURE_OPAQUE : 0U;
    if (self->scene->pack) {
        bool described = txf_pack_texture_desc(self->scene->pack, picture->index, desc) == TXF_OK;
        desc->plane_count = 1;
        desc->flags |= opaque;
        *size = (frame_size){desc->width, desc->height};
        return described;
    }
    *size = (frame_size){picture->width, picture->height};
    desc->flags = texture->wrap | opaque;
    desc->planes[0].format = format_for(on, texture->role, picture->exact);
    return txf_images_describe(self->images, picture->path, desc) == TXF_OK || complain("out of memory");
}

// A render that shows albedo leaves the memory to the maps that it samples.
static void mark_sampled(const scene_textures *self, const stage *on, bool *sampled)
{
    const scene_tables *tables = &self->scene->tables;
    for (uint32_t i = 0; i < tables->counts[TABLE_MATERIALS]; i++) {
        for (map_slot slot = 0; slot < MAP_COUNT; slot++) {
            uint32_t texture = tables->materials[i].maps[slot].texture;
            if (texture != TXF_NONE && (on->window || self->demand == DEMAND_ALL || show_uses(on->show, slot)))
                sampled[texture] = true;
        }
    }
}

// It has been named. Its material's factors show.
static void give_up(scene_textures *self, stage *on, uint32_t number)
{
    self->scene->pictures[number].missing = true;
    txf_material_destroy(self->programs[number].material);
    self->programs[number].material = NULL;
    on->report.failed++;
}

static void plan_program(scene_textures *self, stage *on, uint32_t number)
{
    txf_material **material = &self->programs[number].material;
    if (txf_pack_read_material(self->scene->pack, self->scene->pictures[number].index, TXF_MATERIAL_STREAMED,
                               material) != TXF_OK) {
        give_up(self, on, number);
        return;
    }
    stage_need_material(&self->needs, *material);
    on->report.table_bytes += txf_material_table_bytes(*material, TXF_IMAGES_STREAMED);
    self->program_count++;
}

static bool plan_memory(scene_textures *self, stage *on)
{
    uint32_t count = self->scene->tables.counts[TABLE_TEXTURES];
    bool *sampled = calloc((size_t)count + 1, sizeof *sampled), sound = true;
    if (!sampled)
        return complain("out of memory");
    mark_sampled(self, on, sampled);
    for (uint32_t i = 0; sound && i < count; i++) {
        frame_size size = {0};
        if (self->scene->pictures[i].missing || !sampled[i])
            continue;
        if (self->scene->tables.textures[i].role == ROLE_PROGRAM) {
            plan_program(self, on, i);
        } else if ((sound = describe(self, on, i, &size))) {
            stage_need_plane(&self->needs, size, self->descs[i].planes[0].format, 0);
            self->image_count++;
        }
    }
    free(sampled);
    return sound;
}

static void note(void *user, uint32_t id, const txf_load *load)
{
    const scene_textures *self = user;
    txf_trace_note(self->trace, opened_texture_name(self->scene, self->by_id[id]), load);
}

static bool make_table(scene_textures *self, const stage *on)
{
    const txf_material_table_desc desc = {sizeof desc, self->program_count, on->report.table_bytes,
                                          .streamer = on->streamer};
    txf_result result = txf_material_table_create(&desc, &self->table);
    if (result == TXF_OK)
        result = txf_vulkan_materials_create(on->target.vulkan, self->table, &self->table_buffer);
    return result == TXF_OK ||
           complain("%s: cannot put its programs on the GPU: %s", self->scene->name, txf_result_text(result));
}

static void add_program(scene_textures *self, stage *on, uint32_t number)
{
    scene_program *program = &self->programs[number];
    txf_gpu_material added;
    char problem[TXF_PROBLEM_SIZE];
    if (txf_material_table_add(self->table, program->material, TXF_IMAGES_STREAMED, &added, problem) != TXF_OK) {
        complain("%s: %s: %s", self->scene->name, opened_texture_name(self->scene, number), problem);
        give_up(self, on, number);
        return;
    }
    program->id = added.id;
    self->handles[number] = txf_material_table_texture(self->table, added, 0);
}

static bool add_textures(scene_textures *self, stage *on)
{
    const opened_scene *scene = self->scene;
    for (uint32_t i = 0; i < scene->tables.counts[TABLE_TEXTURES]; i++) {
        if (self->programs[i].material)
            add_program(self, on, i);
        txf_result result =
            self->descs[i].source ? txf_texture_add(on->streamer, &self->descs[i], &self->handles[i]) : TXF_OK;
        if (result != TXF_OK)
            return complain("%s: %s: %s", scene->name, opened_texture_name(scene, i), txf_result_text(result));
        if (self->handles[i].generation != 0)
            self->by_id[self->handles[i].id] = i;
    }
    return true;
}

bool textures_open(scene_textures *self, opened_scene *scene, stage *on)
{
    const settings *given = on->given;
    size_t count = scene->tables.counts[TABLE_TEXTURES];
    *self = (scene_textures){
        .scene = scene,
        .demand = given->demand > 0 ? (demand_kind)(given->demand - 1) : DEMAND_FEEDBACK,
        .descs = calloc(count + 1, sizeof *self->descs),
        .handles = calloc(count + 1, sizeof *self->handles),
        .programs = calloc(count + 1, sizeof *self->programs),
    };
    const txf_images_desc images = {.struct_size = sizeof images, .log = message_log(), .ignore_tags = true};
    const txf_trace_desc trace = {.struct_size = sizeof trace, .log = message_log()};
    if (!self->descs || !self->handles || !self->programs || txf_images_create(&images, &self->images) != TXF_OK ||
        (given->record && txf_trace_create(&trace, &self->trace) != TXF_OK))
        return complain("out of memory");
    if (!plan_memory(self, on))
        return false;
    txf_streamer_desc desc = stage_plan(&self->needs, self->demand == DEMAND_ALL);
    desc.feedback_interval = self->demand == DEMAND_FEEDBACK ? 0 : TXF_NONE;
    desc.observe = given->record ? note : NULL;
    desc.observe_user = self;
    desc.log = opened_log(scene);
    if (!(self->by_id = calloc(desc.max_textures, sizeof *self->by_id)))
        return complain("out of memory");
    if (!stage_stream(on, desc) || (self->program_count > 0 && !make_table(self, on)) || !add_textures(self, on))
        return false;
    if (on->window)
        txf_streamer_warm_up(on->streamer, TXF_BASE_SIZE);
    return true;
}

bool textures_conclude(const scene_textures *self, stage *on)
{
    txf_images_stats decoders;
    txf_images_get_stats(self->images, &decoders);
    on->report.decoded = decoders.decoded;
    const scene_tables *tables = &self->scene->tables;
    for (uint32_t i = 0; on->stats.failed > 0 && i < tables->counts[TABLE_TEXTURES]; i++) {
        txf_texture_status status = {0};
        bool *counted = &self->scene->pictures[tables->textures[i].first].missing;
        if (!*counted && txf_texture_query(on->streamer, self->handles[i], &status) == TXF_OK && status.error != TXF_OK)
            on->report.failed += *counted = true;
    }
    return !self->trace || txf_trace_save(self->trace, on->given->record) == TXF_OK;
}

void textures_stop(scene_textures *self, stage *on)
{
    host_frames_destroy(&on->target.frames);
    txf_vulkan_materials_destroy(self->table_buffer);
    txf_material_table_destroy(self->table);
    stage_stop(on);
}

void textures_close(scene_textures *self)
{
    for (uint32_t i = 0; self->programs && i < self->scene->tables.counts[TABLE_TEXTURES]; i++)
        txf_material_destroy(self->programs[i].material);
    free(self->programs);
    txf_trace_destroy(self->trace);
    txf_images_destroy(self->images);
    free(self->descs);
    free(self->handles);
    free(self->by_id);
}
