#include "scene/textures.h"

#include "cli/message.h"

#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)
enum { SHARE_UNITS = 1024, LEAST_SHARE = 64, USUAL_MIB = 224 };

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
    if (self->scene->pack) {
        bool described = txf_pack_texture_desc(self->scene->pack, picture->index, desc) == TXF_OK;
        desc->plane_count = 1;
        *size = (frame_size){desc->width, desc->height};
        return described;
    }
    *size = (frame_size){picture->width, picture->height};
    desc->flags = texture->wrap | (texture->role == TXF_BAKE_PACKED ? TXF_TEXTURE_OPAQUE : 0U);
    desc->planes[0].format = format_for(on, texture->role, picture->exact);
    return txf_images_describe(self->images, picture->path, desc) == TXF_OK || complain("out of memory");
}

// With every level resident, and allowing for borders and for pages that fill their slots badly.
static double bytes_of(txf_format format, frame_size size)
{
    double bytes = 0;
    for (uint32_t level = 0; level <= txf_level_fitting(size.width, size.height, TXF_TILE_SIZE) + 1; level++)
        bytes += (double)txf_level_tiles(size.width, level) * txf_level_tiles(size.height, level);
    return bytes * (double)txf_format_bytes(format, TXF_PAGE_SIZE, TXF_PAGE_SIZE);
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

static bool plan_memory(scene_textures *self, const stage *on, txf_streamer_desc *desc)
{
    uint32_t count = self->scene->tables.counts[TABLE_TEXTURES];
    bool *sampled = calloc((size_t)count + 1, sizeof *sampled), sound = true;
    if (!sampled)
        return complain("out of memory");
    mark_sampled(self, on, sampled);
    double bytes[TXF_POOL_COUNT] = {0}, total = 1;
    for (uint32_t i = 0; sound && i < count; i++) {
        frame_size size = {0};
        if (self->scene->pictures[i].missing || !sampled[i])
            continue;
        sound = describe(self, on, i, &size);
        txf_format format = self->descs[i].planes[0].format;
        self->formats |= 1U << format;
        bytes[txf_format_pool(format)] += bytes_of(format, size);
        total += bytes_of(format, size);
    }
    free(sampled);
    for (int pool = 0; pool < TXF_POOL_COUNT; pool++)
        desc->pool_shares[pool] = bytes[pool] > 0 ? LEAST_SHARE + (uint32_t)(bytes[pool] / total * SHARE_UNITS) : 0;
    // The rest is for tables, staging, and pools that get more than their part.
    desc->budget_bytes = 16 * MIB + (uint64_t)(1.6 * total);
    if (self->demand != DEMAND_ALL && desc->budget_bytes > USUAL_MIB * MIB)
        desc->budget_bytes = USUAL_MIB * MIB;
    return sound;
}

static void note(void *user, uint32_t id, const txf_load *load)
{
    const scene_textures *self = user;
    txf_trace_note(self->trace, opened_texture_name(self->scene, self->by_id[id]), load);
}

bool textures_open(scene_textures *self, opened_scene *scene, stage *on)
{
    const settings *given = on->given;
    uint32_t count = scene->tables.counts[TABLE_TEXTURES];
    *self = (scene_textures){
        .scene = scene,
        .demand = given->demand > 0 ? (demand_kind)(given->demand - 1) : DEMAND_FEEDBACK,
        .descs = calloc((size_t)count + 1, sizeof *self->descs),
        .handles = calloc((size_t)count + 1, sizeof *self->handles),
        .by_id = calloc((size_t)count + 1, sizeof *self->by_id),
    };
    const txf_images_desc images = {.struct_size = sizeof images, .log = message_log()};
    const txf_trace_desc trace = {.struct_size = sizeof trace, .log = message_log()};
    if (!self->descs || !self->handles || !self->by_id || txf_images_create(&images, &self->images) != TXF_OK ||
        (given->record && txf_trace_create(&trace, &self->trace) != TXF_OK))
        return complain("out of memory");
    txf_streamer_desc desc = {
        .max_textures = count + 1,
        .feedback_interval = self->demand == DEMAND_FEEDBACK ? 0 : TXF_NONE,
        .observe = given->record ? note : NULL,
        .observe_user = self,
        .log = opened_log(scene),
    };
    if (!plan_memory(self, on, &desc) || !stage_stream(on, desc))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!self->descs[i].source)
            continue;
        txf_result result = txf_texture_add(on->streamer, &self->descs[i], &self->handles[i]);
        if (result != TXF_OK)
            return complain("%s: %s: %s", scene->name, opened_texture_name(scene, i), txf_result_text(result));
        self->by_id[self->handles[i].id] = i;
    }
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

void textures_close(scene_textures *self)
{
    txf_trace_destroy(self->trace);
    txf_images_destroy(self->images);
    free(self->descs);
    free(self->handles);
    free(self->by_id);
}
