// Reading a material from a pack.
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "material/latent.h"
#include "material/packed.h"
#include "material/program.h"
#include "pack/txf/reader.h"

#include <stdio.h>

enum { PAGES_AT_ONCE = 16 };

void txfi_image_name(const char *name, uint32_t image, char out[TXF_PACK_NAME_SIZE])
{
    if (image == 0)
        (void)snprintf(out, TXF_PACK_NAME_SIZE, "%s", name);
    else
        (void)snprintf(out, TXF_PACK_NAME_SIZE, "%.1023s#%u", name, image);
}

txfi_tail txfi_plane_tail(const txf_latent *image, uint32_t plane)
{
    uint32_t first = TXFI_MIN(txf_level_fitting(image->width, image->height, TXF_BASE_SIZE) + 1, image->level_count);
    size_t offset = txfi_stored_offset(image, plane, first);
    return (txfi_tail){offset, txfi_stored_offset(image, plane, image->level_count) - offset};
}

txf_result txf_pack_next_material(txf_pack *pack, uint32_t from, uint32_t *index)
{
    txfi_cursor cursor = {0};
    txf_result result = TXF_OK;
    *index = TXF_NONE;
    for (uint32_t i = from; i < pack->header.textures && *index == TXF_NONE && result == TXF_OK; i++) {
        txfi_record record;
        result = txfi_pack_record(pack, &cursor, i, &record);
        if (result == TXF_OK && record.texture.attachment_type == TXF_PACK_MATERIAL)
            *index = i;
        result = result == TXF_ERROR_UNSUPPORTED ? TXF_OK : result;
    }
    return txfi_pack_conclude(pack, &cursor, result, NULL);
}

// The pack's own calls log their failures. This is for the rest.
typedef struct reading_state {
    txf_pack *pack;
    char name[TXF_PACK_NAME_SIZE];
    uint8_t *attachment;
    txfi_word_reader tails;
} reading_state;

static txf_result complain(const reading_state *state, txf_result result, const char *cause)
{
    txfi_log(&state->pack->log, TXF_MESSAGE_LOAD_FAILED, "%s: %.200s: %s", txf_pack_file_name(state->pack), state->name,
             cause ? cause : txf_result_text(result));
    return result;
}

static bool holds_image(const txf_pack_texture *texture, const txf_latent *image)
{
    bool same = texture->width == image->width && texture->height == image->height &&
                texture->plane_count == image->plane_count &&
                image->level_count == txf_full_level_count(image->width, image->height);
    for (uint32_t i = 0; same && i < image->plane_count; i++)
        same =
            texture->planes[i].format == image->planes[i].format && texture->planes[i].scale == image->planes[i].scale;
    return same;
}

static txf_result find_images(reading_state *state, uint32_t index, const txf_material *material)
{
    txfi_word_reader tails = state->tails;
    for (uint32_t i = 0; i < txfi_image_count(material); i++) {
        txf_latent *image = txfi_writable(txf_material_image(material, i));
        char name[TXF_PACK_NAME_SIZE];
        txf_pack_texture texture = {0};
        txfi_image_name(state->name, i, name);
        txf_result result = i > 0 ? txf_pack_find(state->pack, name, &index) : TXF_OK;
        if (result == TXF_OK && index != TXF_NONE)
            result = txf_pack_describe(state->pack, index, &texture);
        if (result != TXF_OK)
            return result;
        if (!holds_image(&texture, image)) {
            char cause[TXF_PROBLEM_SIZE];
            txfi_problem(cause, "the texture for image %u of this material is missing, or is another", i);
            return complain(state, TXF_ERROR_CORRUPT, cause);
        }
        image->source = txf_pack_source(state->pack);
        image->key = index;
        for (uint32_t plane = 0; plane < image->plane_count; plane++)
            txfi_take_bytes(&tails, txfi_plane_tail(image, plane).size);
    }
    return tails.cut ? complain(state, TXF_ERROR_CORRUPT, "the material's coarsest levels are missing") : TXF_OK;
}

static txf_result read_description(reading_state *state, uint32_t index, txf_material **out)
{
    txf_pack *pack = state->pack;
    txf_pack_texture texture;
    txf_result result = txf_pack_describe(pack, index, &texture);
    if (result == TXF_OK)
        result = txf_pack_name(pack, index, state->name);
    if (result != TXF_OK)
        return result;
    if (texture.attachment_type != TXF_PACK_MATERIAL)
        return complain(state, TXF_ERROR_ARGUMENT, "this texture is not a material");
    if (strlen(state->name) >= TXF_MATERIAL_NAME_SIZE)
        return complain(state, TXF_ERROR_LIMIT, "a material's name has at most 1,023 bytes");
    state->attachment = txfi_allocate(&pack->allocator, TXFI_MAX(texture.attachment_size, 1), 1);
    if (!state->attachment)
        return complain(state, TXF_ERROR_MEMORY, NULL);
    result = txf_pack_attachment(pack, index, state->attachment);
    if (result != TXF_OK)
        return result;
    char problem[TXF_PROBLEM_SIZE];
    result = txf_material_deserialise(state->attachment, texture.attachment_size, &pack->allocator, out, problem);
    if (result != TXF_OK)
        return complain(state, result == TXF_ERROR_TRUNCATED ? TXF_ERROR_CORRUPT : result, problem);
    state->tails = (txfi_word_reader){.next = state->attachment, .left = texture.attachment_size};
    txfi_take_bytes(&state->tails, txf_material_serialise(*out, NULL, 0));
    return find_images(state, index, *out);
}

// Copies a page's tile, without its border, into its level.
static void store_page(const txf_latent *image, const txf_page *page)
{
    const txf_latent_plane *plane = &image->planes[page->plane];
    bool compressed = txfi_plane_compressed(plane);
    // In units of a block, or of a texel.
    uint32_t unit = compressed ? TXF_BLOCK_SIZE : 1;
    size_t page_bytes = compressed ? txf_pool_block_bytes(txf_format_pool(plane->format)) : 4;
    size_t level_bytes = compressed ? page_bytes : plane->components;
    uint32_t width = txfi_divide_up(txf_level_size(image->width, page->level), unit);
    uint32_t height = txfi_divide_up(txf_level_size(image->height, page->level), unit);
    uint32_t left = page->tile_x * TXF_TILE_SIZE / unit;
    uint32_t top = page->tile_y * TXF_TILE_SIZE / unit;
    size_t border = (uint32_t)((int32_t)(page->tile_x * TXF_TILE_SIZE) - page->rect.x) / unit;
    size_t count = TXFI_MIN(width - left, TXF_TILE_SIZE / unit);
    uint8_t *level =
        (uint8_t *)txfi_writable(txfi_stored_data(plane)) + txfi_stored_offset(image, page->plane, page->level);
    for (size_t y = 0; y < TXFI_MIN(height - top, TXF_TILE_SIZE / unit); y++) {
        const uint8_t *from =
            (const uint8_t *)page->data + ((y + border) * (page->rect.width / unit) + border) * page_bytes;
        uint8_t *to = level + ((top + y) * width + left) * level_bytes;
        if (page_bytes == level_bytes)
            memcpy(to, from, count * page_bytes);
        else
            txfi_texels_narrow(from, plane->components, count, to);
    }
}

// In the pack's order, so that neighbours share a read.
static txf_result read_pages(txf_pack *pack, const txf_latent *image, uint8_t *buffer)
{
    txf_pack_texture texture;
    txf_result result = txf_pack_describe(pack, (uint32_t)image->key, &texture);
    uint64_t total = result == TXF_OK ? image->plane_count + txfi_tile_count(&texture) : 0;
    for (uint64_t first = 0; first < total && result == TXF_OK; first += PAGES_AT_ONCE) {
        txf_page pages[PAGES_AT_ONCE];
        size_t count = (size_t)TXFI_MIN(total - first, PAGES_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            pages[i] = txfi_page_numbered(&texture, first + i);
            pages[i].next = i + 1 < count ? &pages[i + 1] : NULL;
            pages[i].data = buffer + i * TXFI_MAX_PAGE_BYTES;
        }
        result = txf_pack_read_pages(pack, (uint32_t)image->key, pages);
        for (size_t i = 0; i < count && result == TXF_OK; i++)
            store_page(image, &pages[i]);
    }
    return result;
}

static txf_result read_texels(reading_state *state, const txf_material *material)
{
    uint8_t *buffer = txfi_allocate(&state->pack->allocator, PAGES_AT_ONCE, TXFI_MAX_PAGE_BYTES);
    txf_result result = buffer ? TXF_OK : complain(state, TXF_ERROR_MEMORY, NULL);
    for (uint32_t i = 0; buffer && i < txfi_image_count(material) && result == TXF_OK; i++) {
        txf_latent *image = txfi_writable(txf_material_image(material, i));
        result = read_pages(state->pack, image, buffer);
        for (uint32_t plane = 0; plane < image->plane_count && result == TXF_OK; plane++) {
            txfi_tail tail = txfi_plane_tail(image, plane);
            uint8_t *stored = txfi_writable(txfi_stored_data(&image->planes[plane]));
            txfi_take_into(&state->tails, stored + tail.offset, tail.size);
            txfi_plane_complete(image, plane, image->level_count, false);
        }
        image->source = NULL;
        image->key = 0;
    }
    txfi_release(&state->pack->allocator, buffer);
    return result;
}

txf_result txf_pack_read_material(txf_pack *pack, uint32_t index, txf_material_reading reading, txf_material **out)
{
    *out = NULL;
    reading_state state = {.pack = pack};
    txf_material *described = NULL;
    bool whole = reading == TXF_MATERIAL_WHOLE;
    txf_result result = read_description(&state, index, &described);
    if (result == TXF_OK) {
        described->name = state.name;
        *out = txfi_material_clone(described, whole ? TXFI_ROOM_EVERYWHERE : TXFI_ROOM_AS_GIVEN, &pack->allocator);
        if (!*out)
            result = complain(&state, TXF_ERROR_MEMORY, NULL);
        else if (whole)
            result = read_texels(&state, *out);
    }
    txf_material_destroy(described);
    txfi_release(&pack->allocator, state.attachment);
    if (result != TXF_OK) {
        txf_material_destroy(*out);
        *out = NULL;
    }
    return result;
}
