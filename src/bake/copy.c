// Textures whose blocks are ready: they are copied, less the levels that are too large.
#include "bake/oven.h"
#include "base/memory.h"
#include "base/numbers.h"

typedef struct copy {
    txfi_oven *oven;
    // Logs its own failures.
    txf_result (*read)(void *user, txf_page *pages);
    void *user;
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
    txf_pack_draft *draft = NULL;
    txf_result result = txf_pack_writer_begin(self->oven->writer, name, &texture, NULL, attachment, &draft);
    for (uint32_t plane = 0; plane < TXFI_MAX(texture.plane_count, 1); plane++)
        for (uint32_t level = TXFI_MIN(texture.planes[plane].scale, base); level <= base && result == TXF_OK; level++)
            result = copy_level(self, draft, &texture, level, plane, dropped);
    if (result == TXF_OK)
        return txf_pack_draft_commit(draft);
    txf_pack_draft_discard(draft);
    self->oven->failed += self->unreadable;
    return self->unreadable ? TXF_OK : result;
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
    txf_result result = txf_pack_describe(pack, index, &texture);
    uint32_t max_size = oven->desc.max_size;
    if (result == TXF_OK && (max_size == 0 || TXFI_MAX(texture.width, texture.height) <= max_size)) {
        result = txf_pack_writer_copy(oven->writer, pack, index, name);
        return txfi_oven_blame(oven, result);
    }
    void *attachment = NULL;
    if (result == TXF_OK && texture.attachment_size > 0) {
        attachment = txfi_allocate(&oven->desc.allocator, texture.attachment_size, 1);
        result = attachment ? txf_pack_attachment(pack, index, attachment) : TXF_ERROR_MEMORY;
    }
    if (result == TXF_OK)
        result = copy_pages(&(copy){oven, read_packed, &(packed){pack, index}, false}, name, texture, attachment);
    txfi_release(&oven->desc.allocator, attachment);
    return txfi_oven_blame(oven, result);
}
