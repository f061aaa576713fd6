// Adding a material to a pack.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/latent.h"
#include "material/packed.h"
#include "material/program.h"
#include "pack/txf/writer.h"

typedef struct writing {
    txf_pack_writer *writer;
    const txf_material *material;
    const char *name;
    const txf_recipe *recipe;
    txfi_word_writer attachment;
    uint8_t *page;
} writing;

static void put_attachment(txfi_word_writer *out, const txf_material *material)
{
    out->size = txf_material_serialise(material, out->bytes, out->bytes ? SIZE_MAX : 0);
    for (uint32_t i = 0; i < txfi_image_count(material); i++) {
        const txf_latent *image = txf_material_image(material, i);
        for (uint32_t plane = 0; plane < image->plane_count; plane++) {
            txfi_tail tail = txfi_plane_tail(image, plane);
            txfi_put_bytes(out, txfi_stored_data(&image->planes[plane]) + tail.offset, tail.size);
        }
    }
}

// Makes a draft with all its pages.
static txf_result draft_image(const writing *state, uint32_t number, txf_pack_draft **draft)
{
    // A material with no image still needs a texture to be attached to.
    static const uint8_t grey[] = {128, 128, 128};
    const txf_latent stand_in = {1, 1, 1, .plane_count = 1,
                                 .planes = {{TXF_FORMAT_RGBA8, .components = 3, .texels = grey}}};
    bool real = number < txfi_image_count(state->material);
    const txf_latent *image = real ? txf_material_image(state->material, number) : &stand_in;
    txf_pack_texture texture = {
        .width = image->width,
        .height = image->height,
        .flags = real ? txfi_image_flags(state->material, number) : 0,
        .plane_count = image->plane_count,
        .role = TXF_PACK_DATA,
        .attachment_type = number == 0 ? TXF_PACK_MATERIAL : 0,
        .attachment_size = number == 0 ? (uint32_t)state->attachment.size : 0,
    };
    for (uint32_t i = 0; i < image->plane_count; i++)
        texture.planes[i] = (txf_plane){image->planes[i].format, image->planes[i].scale};
    char name[TXF_PACK_NAME_SIZE];
    txfi_image_name(state->name, number, name);
    txf_result result = txf_pack_writer_begin(state->writer, name, &texture, number == 0 ? state->recipe : NULL,
                                              state->attachment.bytes, draft);
    uint64_t count = image->plane_count + txfi_tile_count(&texture);
    for (uint64_t i = 0; i < count && result == TXF_OK; i++) {
        txf_page page = txfi_page_numbered(&texture, i);
        page.rect = txf_page_rect(image->width, image->height, page.level, page.tile_x, page.tile_y);
        page.data = state->page;
        txfi_latent_page(image, texture.flags, &page);
        result = txf_pack_draft_put(*draft, &page);
    }
    return result;
}

// The first image, which makes it a material, goes in last: a failure leaves no material that lacks an image.
static txf_result write_images(writing *state)
{
    const txf_allocator *allocator = &state->writer->desc.allocator;
    put_attachment(&state->attachment, state->material);
    if (state->attachment.size > UINT32_MAX)
        return txfi_writer_fail(state->writer, TXF_ERROR_LIMIT, state->name, NULL);
    state->page = txfi_allocate(allocator, 1, TXFI_MAX_PAGE_BYTES + state->attachment.size);
    if (!state->page)
        return txfi_writer_fail(state->writer, TXF_ERROR_MEMORY, state->name, NULL);
    state->attachment.bytes = state->page + TXFI_MAX_PAGE_BYTES;
    put_attachment(&state->attachment, state->material);
    txf_result result = TXF_OK;
    for (uint32_t left = TXFI_MAX(txfi_image_count(state->material), 1); left > 0 && result == TXF_OK; left--) {
        txf_pack_draft *draft = NULL;
        result = draft_image(state, left - 1, &draft);
        if (result == TXF_OK)
            result = txf_pack_draft_commit(draft);
        else
            txf_pack_draft_discard(draft);
    }
    txfi_release(allocator, state->page);
    return result;
}

static bool is_complete(const txf_material *material)
{
    bool complete = true;
    for (uint32_t i = 0; i < txfi_image_count(material); i++) {
        const txf_latent *image = txf_material_image(material, i);
        complete &=
            txfi_latent_pageable(image) && image->level_count == txf_full_level_count(image->width, image->height);
    }
    return complete;
}

txf_result txf_pack_writer_material(txf_pack_writer *writer, const char *name, const txf_material *material,
                                    const txf_recipe *recipe)
{
    writing state = {.writer = writer, .material = material, .name = name ? name : material->name, .recipe = recipe};
    if (!state.name || strlen(state.name) - 1 >= TXF_MATERIAL_NAME_SIZE - 1)
        return txfi_writer_fail(writer, TXF_ERROR_ARGUMENT, NULL, "a material needs a name of 1 to 1,023 bytes");
    char problem[TXF_PROBLEM_SIZE];
    if (txf_material_validate(material, problem) != TXF_OK)
        return txfi_writer_fail(writer, TXF_ERROR_ARGUMENT, state.name, problem);
    if (is_complete(material))
        return write_images(&state);
    txf_material *completed;
    txf_result result = txf_material_copy(material, true, &writer->desc.allocator, &completed);
    if (result != TXF_OK)
        return txfi_writer_fail(writer, result, state.name, NULL);
    state.material = completed;
    if (is_complete(completed))
        result = write_images(&state);
    else
        result = txfi_writer_fail(writer, TXF_ERROR_ARGUMENT, state.name, "an image has floats, or is not in memory");
    txf_material_destroy(completed);
    return result;
}

static txf_result find_material(txf_pack *pack, uint32_t index, uint32_t *material)
{
    txf_pack_texture texture = {0};
    txf_result result = index != TXF_NONE ? txf_pack_describe(pack, index, &texture) : TXF_OK;
    *material = texture.attachment_type == TXF_PACK_MATERIAL ? index : TXF_NONE;
    return result;
}

txf_result txfi_pack_material_of(txf_pack *pack, uint32_t index, uint32_t *material)
{
    char name[TXF_PACK_NAME_SIZE];
    txf_result result = find_material(pack, index, material);
    if (result != TXF_OK || *material != TXF_NONE || (result = txf_pack_name(pack, index, name)) != TXF_OK)
        return result;
    char *mark = strrchr(name, '#');
    if (!mark || mark[1] == '\0' || mark[1 + strspn(mark + 1, "0123456789")] != '\0')
        return TXF_OK;
    *mark = '\0';
    uint32_t holder = TXF_NONE;
    txf_material *described = NULL;
    result = txf_pack_find(pack, name, &holder);
    if (result == TXF_OK)
        result = find_material(pack, holder, &holder);
    if (result == TXF_OK && holder != TXF_NONE)
        result = txf_pack_read_material(pack, holder, TXF_MATERIAL_STREAMED, &described);
    for (uint32_t i = 0; described && i < txfi_image_count(described); i++)
        *material = txf_material_image(described, i)->key == index ? holder : *material;
    txf_material_destroy(described);
    return result;
}

static void drop_levels(txf_latent *image, uint32_t count)
{
    for (uint32_t i = 0; i < image->plane_count; i++) {
        txf_latent_plane *plane = &image->planes[i];
        plane->texels = (const uint8_t *)plane->texels + txf_latent_texel_offset(image, i, count);
        if (plane->blocks)
            plane->blocks = (const uint8_t *)plane->blocks + txf_latent_block_offset(image, i, count);
        plane->scale -= TXFI_MIN(plane->scale, count);
    }
    image->width = txf_level_size(image->width, count);
    image->height = txf_level_size(image->height, count);
    image->level_count -= count;
    image->shift += count;
}

txf_result txfi_writer_copy_material(txf_pack_writer *writer, txf_pack *pack, uint32_t index, const char *name,
                                     uint32_t max_size)
{
    txf_material *material;
    txf_result result = txf_pack_read_material(pack, index, TXF_MATERIAL_WHOLE, &material);
    for (uint32_t i = 0; result == TXF_OK && i < txfi_image_count(material); i++) {
        txf_latent *image = txfi_writable(txf_material_image(material, i));
        drop_levels(image, txf_level_fitting(image->width, image->height, max_size));
    }
    if (result == TXF_OK)
        result = txf_pack_writer_material(writer, name, material, NULL);
    txf_material_destroy(material);
    return result;
}
