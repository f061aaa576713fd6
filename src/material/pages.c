// Pages of an image that lies in memory: for a streamer, and for a pack.
#include "base/numbers.h"
#include "material/latent.h"
#include "material/program.h"
#include "pixels/gather.h"

#include <stdlib.h>
#include <texflow/pixels.h>

enum { BLOCK_TEXELS = TXF_BLOCK_SIZE * TXF_BLOCK_SIZE, BLOCK_STRIDE = 4 * TXF_BLOCK_SIZE };
// How far two blocks may round one texel apart: half a step each, of the five in BC4's coarser palette.
enum { PADDING_SLACK = 51 };

static const txf_work_kind paging = {.least = 1, .most = TXF_PAGE_SIZE * TXF_PAGE_SIZE};

typedef struct cutting {
    const txf_latent_plane *plane;
    const uint8_t *level;
    txfi_span across, down;
    uint32_t block_bytes;
} cutting;

static void cut_texels(const cutting *cut, uint8_t *out)
{
    size_t components = cut->plane->components;
    for (uint32_t y = 0; y < cut->down.length; y++) {
        const uint8_t *row = cut->level + (size_t)txfi_span_at(cut->down, y) * cut->across.size * components;
        for (uint32_t x = 0, run; x < cut->across.length; x += run, out += (size_t)4 * run) {
            uint32_t from = txfi_span_at(cut->across, x);
            bool inside = (int32_t)from == cut->across.start + (int32_t)x;
            run = inside ? TXFI_MIN(cut->across.length - x, cut->across.size - from) : 1;
            txfi_texels_widen(row + from * components, (uint32_t)components, run, out);
        }
    }
}

static const uint8_t *block_at(const cutting *cut, uint32_t x, uint32_t y)
{
    size_t number =
        (size_t)(y / TXF_BLOCK_SIZE) * txfi_divide_up(cut->across.size, TXF_BLOCK_SIZE) + x / TXF_BLOCK_SIZE;
    return cut->level + number * cut->block_bytes;
}

// Eight bytes: end points, and then `bits` for each texel. Texel N gets the index of texel `order[N]`.
static void reorder_indices(const uint8_t *from, uint32_t bits, const uint8_t *order, uint8_t *to)
{
    uint64_t old;
    memcpy(&old, from, sizeof old);
    uint32_t start = 64 - bits * BLOCK_TEXELS;
    uint64_t made = old & ((UINT64_C(1) << start) - 1);
    for (uint32_t i = 0; i < BLOCK_TEXELS; i++)
        made |= (old >> (start + bits * order[i]) & ((1U << bits) - 1)) << (start + bits * i);
    memcpy(to, &made, sizeof made);
}

static bool is_padded_with(txf_format format, const uint8_t *block, const uint8_t *wanted)
{
    uint8_t decoded[4 * BLOCK_TEXELS];
    txf_decode(format, block, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE, decoded, BLOCK_STRIDE);
    bool alike = true;
    for (size_t i = 0; i < sizeof decoded; i++)
        alike &= abs(decoded[i] - wanted[i]) <= PADDING_SLACK;
    return alike;
}

// A block that reaches past its level. Where it repeats texels of one block, most formats can do so exactly.
static void cut_edge_block(const cutting *cut, uint32_t left, uint32_t top, uint8_t *out)
{
    txf_format format = cut->plane->format;
    const uint8_t *blocks[BLOCK_TEXELS];
    uint8_t order[BLOCK_TEXELS];
    bool one_block = true;
    bool in_order = true;
    for (uint32_t i = 0; i < BLOCK_TEXELS; i++) {
        uint32_t x = txfi_span_at(cut->across, left + i % TXF_BLOCK_SIZE);
        uint32_t y = txfi_span_at(cut->down, top + i / TXF_BLOCK_SIZE);
        blocks[i] = block_at(cut, x, y);
        order[i] = (uint8_t)(y % TXF_BLOCK_SIZE * TXF_BLOCK_SIZE + x % TXF_BLOCK_SIZE);
        one_block &= blocks[i] == blocks[0];
        in_order &= order[i] == i;
    }
    if (one_block && in_order) {
        memcpy(out, blocks[0], cut->block_bytes);
    } else if (one_block && format != TXF_FORMAT_BC7) {
        for (uint32_t at = 0; at < cut->block_bytes; at += 8) {
            bool colour = format == TXF_FORMAT_BC1 || (format == TXF_FORMAT_BC3 && at > 0);
            reorder_indices(blocks[0] + at, colour ? 2 : 3, order, out + at);
        }
    } else {
        uint8_t decoded[4 * BLOCK_TEXELS];
        uint8_t gathered[4 * BLOCK_TEXELS];
        for (size_t i = 0; i < BLOCK_TEXELS; i++) {
            if (i == 0 || blocks[i] != blocks[i - 1])
                txf_decode(format, blocks[i], TXF_BLOCK_SIZE, TXF_BLOCK_SIZE, decoded, BLOCK_STRIDE);
            memcpy(gathered + 4 * i, decoded + (size_t)4 * order[i], 4);
        }
        // Keeping the stored block keeps its own texels exactly.
        bool own =
            (uint32_t)cut->across.start + left < cut->across.size && (uint32_t)cut->down.start + top < cut->down.size;
        if (own && is_padded_with(format, blocks[0], gathered))
            memcpy(out, blocks[0], cut->block_bytes);
        else
            txf_encode(format, gathered, BLOCK_STRIDE, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE, out);
    }
}

static bool block_inside(txfi_span span, uint32_t index)
{
    int32_t at = span.start + (int32_t)index;
    return at >= 0 && (uint32_t)at + TXF_BLOCK_SIZE <= span.size;
}

static void cut_blocks(const cutting *cut, uint8_t *out)
{
    // With no border, the padding is never sampled.
    bool whole_level = cut->across.size <= TXF_TILE_SIZE && cut->down.size <= TXF_TILE_SIZE;
    for (uint32_t y = 0; y < cut->down.length; y += TXF_BLOCK_SIZE) {
        for (uint32_t x = 0; x < cut->across.length; x += TXF_BLOCK_SIZE, out += cut->block_bytes) {
            if (whole_level || (block_inside(cut->across, x) && block_inside(cut->down, y)))
                memcpy(out, block_at(cut, (uint32_t)cut->across.start + x, (uint32_t)cut->down.start + y),
                       cut->block_bytes);
            else
                cut_edge_block(cut, x, y, out);
        }
    }
}

static void cut_page(const txf_latent *latent, uint32_t flags, uint32_t plane, uint32_t level, txf_rect rect, void *out)
{
    cutting cut = {
        .plane = &latent->planes[plane],
        .level = txfi_stored_data(&latent->planes[plane]) + txfi_stored_offset(latent, plane, level),
        .across = {rect.x, rect.width, txf_level_size(latent->width, level), flags & TXF_TEXTURE_WRAP_U, false},
        .down = {rect.y, rect.height, txf_level_size(latent->height, level), flags & TXF_TEXTURE_WRAP_V, false},
        .block_bytes = txf_pool_block_bytes(txf_format_pool(latent->planes[plane].format)),
    };
    if (txfi_plane_compressed(cut.plane))
        cut_blocks(&cut, out);
    else
        cut_texels(&cut, out);
}

// Of the last level, so that fading to the mean ends where the levels do.
static uint32_t plane_mean(const txf_latent *latent, uint32_t plane)
{
    uint8_t block[4 * BLOCK_TEXELS];
    uint8_t rgba[4 * BLOCK_TEXELS];
    uint32_t last = latent->level_count - 1;
    txf_format format = latent->planes[plane].format;
    cut_page(latent, 0, plane, last, (txf_rect){0, 0, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE}, block);
    txf_decode(format, block, TXF_BLOCK_SIZE, TXF_BLOCK_SIZE, rgba, BLOCK_STRIDE);
    return txf_mean(format, rgba, BLOCK_STRIDE, txf_level_size(latent->width, last),
                    txf_level_size(latent->height, last));
}

void txfi_latent_page(const txf_latent *latent, uint32_t flags, txf_page *page)
{
    cut_page(latent, flags, page->plane, page->level, page->rect, page->data);
    if (page->level >= txf_level_fitting(latent->width, latent->height, TXF_BASE_SIZE))
        page->mean = plane_mean(latent, page->plane);
}

bool txfi_latent_pageable(const txf_latent *latent)
{
    bool pageable =
        !latent->floats && latent->level_count > txf_level_fitting(latent->width, latent->height, TXF_BLOCK_SIZE);
    for (uint32_t i = 0; i < latent->plane_count; i++)
        pageable &= txfi_stored_data(&latent->planes[i]) != NULL;
    return pageable;
}

bool txfi_load_fits(const txf_load *load, const txf_latent *latent)
{
    bool fits = load->width == latent->width && load->height == latent->height;
    for (const txf_page *page = load->pages; page; page = page->next)
        fits = fits && page->plane < latent->plane_count && page->format == latent->planes[page->plane].format &&
               page->level >= latent->planes[page->plane].scale && page->level < latent->level_count;
    return fits;
}

bool txfi_load_page(txf_load *load, const txf_latent *latent, txf_page *page)
{
    txf_permit permit = txf_budget_ask_whole(load->budget, &paging, page->rect.width * page->rect.height);
    if (permit.units > 0)
        txfi_latent_page(latent, load->flags, page);
    txf_budget_report(&permit, permit.units);
    return permit.units > 0;
}

// The key is the image, and the load's state is its next page.
static txf_step step_from_memory(void *user, txf_load *load)
{
    (void)user;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the key was made from this pointer.
    const txf_latent *latent = (const txf_latent *)(uintptr_t)load->key;
    if (!load->state && !txfi_load_fits(load, latent))
        return txf_load_fail(load, TXF_ERROR_ARGUMENT, "a material's image was added with another size or format");
    txf_page *page = load->state ? load->state : load->pages;
    if (txf_load_cancelled(load)) {
        load->result = TXF_ERROR_CANCELLED;
        page = NULL;
    }
    load->state = page && txfi_load_page(load, latent, page) ? page->next : page;
    return load->state ? TXF_STEP_MORE : TXF_STEP_DONE;
}

static const txf_source memory_source = {.step = step_from_memory};

uint32_t txfi_image_flags(const txf_material *material, uint32_t image)
{
    const txf_latent *wanted = txf_material_image(material, image);
    for (uint32_t i = 0; i < material->program_count; i++) {
        const txf_program *program = &material->programs[i];
        for (uint32_t j = 0; program->address_mode == TXF_ADDRESS_CENTRE_WRAP && j < program->node_count; j++) {
            const txf_node *node = &program->nodes[j];
            bool frame = node->op == TXF_OP_SAMPLE_FLIPBOOK && image - node->a < txfi_flipbook_frames(node);
            if (frame || txfi_node_image(node, material, 0) == wanted)
                return TXF_TEXTURE_WRAP;
        }
    }
    return 0;
}

txf_result txf_material_texture_desc(const txf_material *material, uint32_t image, txf_texture_desc *out)
{
    *out = (txf_texture_desc){0};
    if (image >= txfi_image_count(material))
        return TXF_ERROR_ARGUMENT;
    const txf_latent *latent = txf_material_image(material, image);
    if (!latent->source && !txfi_latent_pageable(latent))
        return TXF_ERROR_ARGUMENT;
    out->source = latent->source ? latent->source : &memory_source;
    out->key = latent->source ? latent->key : (uintptr_t)latent;
    out->width = latent->width;
    out->height = latent->height;
    out->flags = txfi_image_flags(material, image);
    out->plane_count = latent->plane_count;
    for (uint32_t i = 0; i < latent->plane_count; i++)
        out->planes[i] = (txf_plane){latent->planes[i].format, latent->planes[i].scale};
    return TXF_OK;
}
