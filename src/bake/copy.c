// Textures whose blocks are ready: they are copied, less the levels that are too large.
#include "bake/oven.h"
#include "bake/texels.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "images/container.h"
#include "material/packed.h"
#include "schedule/load.h"

#include <texflow/container.h>

typedef struct copy {
    txfi_oven *oven;
    // Logs its own failures.
    txf_result (*read)(void *user, txf_page *pages);
    void *user;
    const txf_recipe *recipe;
    bool unreadable;
} copy;

static txf_result copy_level(copy *self, txf_pack_draft *draft, const txf_pack_texture *texture, uint32_t level,
                             uint32_t plane, uint32_t dropped)
{
    _Alignas(16) uint8_t data[TXF_PAGE_SIZE * TXF_PAGE_SIZE * 4];
    uint32_t across = txf_level_tiles(texture->width, level), down = txf_level_tiles(texture->height, level);
    txf_result result = TXF_OK;
    for (uint32_t i = 0; i < across * down && result == TXF_OK; i++) {
        txf_page page = {
            .level = level + dropped, .tile_x = i % across, .tile_y = i / across, .plane = plane, .data = data};
        result = self->read(self->user, &page);
        self->unreadable = result != TXF_OK;
        page.level = level;
        if (result == TXF_OK)
            result = txf_pack_draft_put(draft, &page);
    }
    return result;
}

static txf_result copy_pages(copy *self, const char *name, txf_pack_texture texture, const void *attachment)
{
    uint32_t max_size = self->oven->desc.max_size;
    uint32_t dropped = max_size > 0 ? txf_level_fitting(texture.width, texture.height, max_size) : 0;
    texture.width = txf_level_size(texture.width, dropped);
    texture.height = txf_level_size(texture.height, dropped);
    uint32_t base = txf_level_fitting(texture.width, texture.height, TXF_BASE_SIZE);
    for (uint32_t plane = 0; plane < texture.plane_count; plane++)
        texture.planes[plane].scale -= TXFI_MIN(texture.planes[plane].scale, dropped);
    txf_pack_draft *draft = NULL;
    txf_result result = txf_pack_writer_begin(self->oven->writer, name, &texture, self->recipe, attachment, &draft);
    for (uint32_t plane = 0; plane < TXFI_MAX(texture.plane_count, 1); plane++)
        for (uint32_t level = TXFI_MIN(texture.planes[plane].scale, base); level <= base && result == TXF_OK; level++)
            result = copy_level(self, draft, &texture, level, plane, dropped);
    if (result == TXF_OK)
        return txf_pack_draft_commit(draft);
    txf_pack_draft_discard(draft);
    return result;
}

typedef struct packed {
    txf_pack *pack;
    uint32_t index;
} packed;

static txf_result read_packed(void *user, txf_page *pages)
{
    const packed *from = user;
    return txf_pack_read_pages(from->pack, from->index, pages);
}

txf_result txfi_bake_copy(txfi_oven *oven, txf_pack *pack, uint32_t index, const char *name)
{
    txf_pack_texture texture;
    uint32_t max_size = oven->desc.max_size;
    uint32_t material = TXF_NONE;
    txf_result result = txf_pack_describe(pack, index, &texture);
    if (result == TXF_OK && max_size > 0)
        result = txfi_pack_material_of(pack, index, &material);
    // A material describes its images, so they shrink together, when the first comes.
    if (material != TXF_NONE)
        return material == index ? txfi_writer_copy_material(oven->writer, pack, index, name, max_size) : TXF_OK;
    if (result == TXF_OK && (max_size == 0 || TXFI_MAX(texture.width, texture.height) <= max_size))
        return txf_pack_writer_copy(oven->writer, pack, index, name);
    void *attachment = NULL;
    if (result == TXF_OK && texture.attachment_size > 0) {
        attachment = txfi_allocate(&oven->desc.allocator, texture.attachment_size, 1);
        result = attachment ? txf_pack_attachment(pack, index, attachment) : TXF_ERROR_MEMORY;
    }
    if (result == TXF_OK)
        result = copy_pages(&(copy){oven, read_packed, &(packed){pack, index}, NULL, false}, name, texture, attachment);
    txfi_release(&oven->desc.allocator, attachment);
    return result;
}

typedef struct stored {
    const txfi_oven *oven;
    const txfi_original *original;
    txf_texture_desc desc;
} stored;

// The load never has to wait, since its reads end at once and nothing else uses its set.
static txf_result read_stored(void *user, txf_page *page)
{
    const stored *from = user;
    const txf_texture_desc *desc = &from->desc;
    page->format = desc->planes[0].format;
    page->rect = txf_page_rect(desc->width, desc->height, page->level, page->tile_x, page->tile_y);
    txfi_load run = {
        .load = {.key = desc->key, .width = desc->width, .height = desc->height, .flags = desc->flags, .pages = page},
        .base_size = TXF_BASE_SIZE};
    while (desc->source->step(desc->source->user, &run.load) != TXF_STEP_DONE)
        continue;
    if (run.load.result != TXF_OK)
        txfi_log(&from->oven->desc.log, TXF_MESSAGE_LOAD_FAILED, "%s", run.load.message);
    bool last = page->level >= txf_level_fitting(desc->width, desc->height, TXF_BASE_SIZE);
    txfi_fault fault = {0};
    if (run.load.result != TXF_OK || !last || txfi_original_check(from->oven, from->original, &fault) == TXF_OK)
        return run.load.result;
    txfi_log(&from->oven->desc.log, TXF_MESSAGE_LOAD_FAILED, "%s: %s", from->original->path, fault.cause);
    return fault.result;
}

static txf_result copy_stored(txfi_oven *oven, const txfi_original *original, txf_container *file, const char *name,
                              txfi_treatment treatment, const txf_recipe *recipe)
{
    stored from = {oven, original, {.flags = treatment.wrap}};
    txf_container_describe(file, &from.desc);
    txf_format format = from.desc.planes[0].format;
    txf_pack_role of_data = treatment.role == TXF_BAKE_NORMAL ? TXF_PACK_NORMAL : TXF_PACK_DATA;
    txf_pack_texture texture = {
        .width = from.desc.width,
        .height = from.desc.height,
        .flags = from.desc.flags,
        .plane_count = 1,
        .planes = {{.format = format}},
        .role = txf_format_is_srgb(format) || txf_format_pool(format) == TXF_POOL_BC6H ? TXF_PACK_COLOUR : of_data,
        .hints = TXF_PACK_AS_AUTHORED,
    };
    // A compressed level is held whole, and so are the levels that are made from it.
    uint64_t memory = 2 * (uint64_t)txf_format_bytes(format, texture.width, texture.height);
    copy job = {oven, read_stored, &from, recipe, false};
    txfi_crew_reserve(&oven->crew, memory);
    txf_result result = copy_pages(&job, name, texture, NULL);
    txfi_crew_return(&oven->crew, memory);
    oven->decoded += result == TXF_OK;
    oven->failed += job.unreadable;
    return job.unreadable ? TXF_OK : result;
}

txf_result txfi_bake_stored(txfi_oven *oven, const txfi_original *original, const char *name, const txfi_intent *intent,
                            const txf_recipe *recipe)
{
    // Blocks are not looked into, so a role that the pixels would have to bear out is not taken.
    bool doubtful = intent->otherwise.role == TXF_BAKE_COLOUR;
    txfi_treatment treatment = doubtful ? intent->otherwise : intent->first;
    txfi_input_files reads = {.input = original->input, .fault = &(txfi_fault){0}};
    txf_result result = txfi_input_files_create(&reads, &oven->desc.allocator);
    txf_containers *set = NULL;
    txf_containers_desc shared = {
        .struct_size = sizeof shared, .files = reads.files, .allocator = oven->desc.allocator, .log = oven->desc.log};
    if (result == TXF_OK)
        result = txf_containers_create(&shared, &set);
    txf_container *file = NULL;
    txf_container_desc desc = {.struct_size = sizeof desc,
                               .name = original->path,
                               .transfer =
                                   txfi_role_is_srgb(treatment.role) ? TXF_TRANSFER_AS_TAGGED : TXF_TRANSFER_LINEAR};
    if (result == TXF_OK && txf_container_open(set, &desc, &file) != TXF_OK)
        oven->failed++;
    if (file)
        result = copy_stored(oven, original, file, name, treatment, recipe);
    txf_container_close(file);
    txf_containers_destroy(set);
    txf_files_destroy(reads.files);
    return result;
}
