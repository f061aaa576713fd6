// A change moves up one level at a time: an update marks level 1, and remaking part of a level marks the next.
// A load sweeps the levels once, from fine to coarse, so it sees every update that came before it, and it ends
// however fast updates keep coming.
#include "base/desc.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "pixels/filter.h"
#include "pixels/gather.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <texflow/memory_source.h>
#include <texflow/pixels.h>

// Clean tiles that one step looks at.
enum { TILES_PER_STEP = 16384 };

// Both count the texels that they make, a tile or a page at a time.
static const txf_work_kind filtering = {TXF_TILE_SIZE * TXF_TILE_SIZE, TXF_TILE_SIZE *TXF_TILE_SIZE};
static const txf_work_kind paging = {TXF_PAGE_SIZE * TXF_PAGE_SIZE, TXF_PAGE_SIZE *TXF_PAGE_SIZE};
// What a page costs however small it is, in texels.
enum { PAGE_START = 512 };

// The part of a tile that is out of date. Clean if `right` is 0.
typedef struct stale_box {
    uint8_t left, top, right, bottom;
} stale_box;

typedef struct level {
    uint32_t width, height;
    uint8_t *texels; // Level 0 is as the host gave it. The rest are as pages store them.
    stale_box *stale;
    size_t tiles_across, stale_count;
} level;

struct txf_memory_source {
    txf_source source;
    txf_allocator allocator;
    txf_format format;
    uint32_t flags;
    txfi_alpha alpha; // Of level 0.
    atomic_uint holders;
    atomic_uint_least64_t descriptions;
    pthread_mutex_t lock; // For the contents of the levels.
    uint32_t level_count;
    level levels[TXF_MAX_LEVELS];
};

typedef struct sweep {
    txf_page *page; // The next to fill.
    uint32_t level;
    size_t tile;
    txfi_palette palette;
    _Alignas(16) uint8_t scratch[TXF_PAGE_SIZE * TXFI_GATHER_STRIDE]; // A page, or a filter for one tile.
} sweep;

static uint8_t *texel_at(const level *in, uint32_t x, uint32_t y)
{
    return in->texels + ((size_t)y * in->width + x) * 4;
}

static txfi_axis axis_of(const txf_memory_source *source, uint32_t index, bool down)
{
    return txfi_axis_halving(down ? source->levels[0].height : source->levels[0].width, index);
}

static void widen(uint8_t *from, uint8_t *to, uint32_t tile, uint32_t begin, uint32_t end)
{
    uint32_t origin = tile * TXF_TILE_SIZE;
    uint8_t first = (uint8_t)(TXFI_MAX(begin, origin) - origin);
    *from = *to == 0 ? first : TXFI_MIN(*from, first);
    *to = (uint8_t)txfi_clamp(end - origin, *to, TXF_TILE_SIZE);
}

// Marks what depends on these texels of level `index`, in the next level.
static void note_change(txf_memory_source *source, uint32_t index, txf_rect changed)
{
    if (++index == source->level_count)
        return;
    level *next = &source->levels[index];
    txf_rect rect = txfi_filter_reach(axis_of(source, index, false), axis_of(source, index, true), changed);
    uint32_t left = (uint32_t)rect.x, top = (uint32_t)rect.y, right = left + rect.width, bottom = top + rect.height;
    for (uint32_t y = top / TXF_TILE_SIZE; y * TXF_TILE_SIZE < bottom; y++) {
        for (uint32_t x = left / TXF_TILE_SIZE; x * TXF_TILE_SIZE < right; x++) {
            stale_box *box = &next->stale[y * next->tiles_across + x];
            next->stale_count += box->right == 0;
            widen(&box->left, &box->right, x, left, right);
            widen(&box->top, &box->bottom, y, top, bottom);
        }
    }
}

// Returns its texels.
static uint32_t remake_tile(txf_memory_source *source, sweep *state)
{
    level *to = &source->levels[state->level];
    stale_box box = to->stale[state->tile];
    txf_rect rect = {
        .x = (int32_t)(state->tile % to->tiles_across * TXF_TILE_SIZE + box.left),
        .y = (int32_t)(state->tile / to->tiles_across * TXF_TILE_SIZE + box.top),
        .width = (uint32_t)(box.right - box.left),
        .height = (uint32_t)(box.bottom - box.top),
    };
    txfi_filter filter;
    txfi_filter_start(&filter, axis_of(source, state->level, false), axis_of(source, state->level, true), rect,
                      state->scratch);
    txfi_alpha alpha = state->level == 1 ? source->alpha : TXFI_ALPHA_AS_IS;
    for (uint32_t in = 0, out = 0; in < filter.input.height; in++) {
        txfi_filter_push_texels(&filter, &state->palette, alpha,
                                texel_at(to - 1, (uint32_t)filter.input.x, (uint32_t)filter.input.y + in));
        for (const txfi_light *row; (row = txfi_filter_pull(&filter)); out++)
            txfi_light_encode(row, rect.width, txf_format_is_srgb(source->format),
                              texel_at(to, (uint32_t)rect.x, (uint32_t)rect.y + out));
    }
    to->stale[state->tile] = (stale_box){0};
    to->stale_count--;
    note_change(source, state->level, rect);
    return rect.width * rect.height;
}

// Remakes at most one tile, of a level up to `last`, and returns its texels.
static uint32_t sweep_on(txf_memory_source *source, sweep *state, uint32_t last)
{
    uint32_t texels = 0;
    pthread_mutex_lock(&source->lock);
    for (uint32_t looked = 0; state->level <= last && texels == 0 && looked < TILES_PER_STEP; looked++) {
        const level *at = &source->levels[state->level];
        if (at->stale_count == 0 || state->tile == at->tiles_across * txf_level_tiles(at->height, 0)) {
            state->level++;
            state->tile = 0;
        } else {
            texels = at->stale[state->tile].right != 0 ? remake_tile(source, state) : 0;
            state->tile++;
        }
    }
    pthread_mutex_unlock(&source->lock);
    return texels;
}

static void gather_page(const txf_memory_source *source, const txf_load *load, const txf_page *page, uint8_t *out)
{
    const level *from = &source->levels[page->level];
    txf_rect rect = page->rect;
    txfi_span across = {rect.x, rect.width, from->width, .wrap = load->flags & TXF_TEXTURE_WRAP_U};
    txfi_span down = {rect.y, rect.height, from->height, .wrap = load->flags & TXF_TEXTURE_WRAP_V};
    const uint8_t *rows[TXF_PAGE_SIZE];
    for (uint32_t y = 0; y < rect.height; y++)
        rows[y] = texel_at(from, 0, txfi_span_at(down, y));
    txfi_gather(rows, rect.height, across, false, out);
}

static void fill_page(txf_memory_source *source, const txf_load *load, sweep *state)
{
    txf_page *page = state->page;
    pthread_mutex_lock(&source->lock);
    gather_page(source, load, page, state->scratch);
    pthread_mutex_unlock(&source->lock);
    for (uint32_t y = 0; page->level == 0 && source->alpha == TXFI_ALPHA_STRAIGHT && y < page->rect.height; y++) {
        uint8_t *row = state->scratch + y * TXFI_GATHER_STRIDE;
        if (!txfi_texels_opaque(row, page->rect.width))
            txfi_texels_convert(&state->palette, source->alpha, row, page->rect.width, row);
    }
    txf_page_write(load, page, state->scratch, TXFI_GATHER_STRIDE);
    state->page = page->next;
}

static void advance(txf_memory_source *source, const txf_load *load, sweep *state)
{
    const txf_page *page = state->page;
    if (state->level <= page->level) {
        txf_permit permit = txf_budget_ask(load->budget, &filtering);
        if (permit.units == 0)
            return;
        uint32_t texels = sweep_on(source, state, page->level);
        txf_budget_report(&permit, texels);
        if (texels > 0 || state->level <= page->level)
            return;
    }
    txf_permit permit = txf_budget_ask_whole(load->budget, &paging, PAGE_START + page->rect.width * page->rect.height);
    if (permit.units > 0)
        fill_page(source, load, state);
    txf_budget_report(&permit, permit.units);
}

static txf_step step(void *user, txf_load *load)
{
    txf_memory_source *source = user;
    sweep *state = load->state;
    if (!state) {
        txf_result result = txf_load_set_size(load, source->levels[0].width, source->levels[0].height, source->flags);
        state = result == TXF_OK ? txfi_allocate(&source->allocator, 1, sizeof *state) : NULL;
        if (!state) {
            result = result == TXF_OK ? TXF_ERROR_MEMORY : result;
            return txf_load_fail(load, result, "pixels from memory: %s", txf_result_text(result));
        }
        state->page = load->pages;
        state->level = 1;
        state->tile = 0;
        txfi_palette_plain(&state->palette, txf_format_is_srgb(source->format));
        load->state = state;
    }
    if (state->page && !txf_load_cancelled(load))
        advance(source, load, state);
    if (state->page && !txf_load_cancelled(load))
        return TXF_STEP_MORE;
    txfi_release(&source->allocator, state);
    load->state = NULL;
    return TXF_STEP_DONE;
}

static void release_texture(void *user, uint64_t key)
{
    (void)key;
    txf_memory_source_release(user);
}

static bool allocate_levels(txf_memory_source *source, uint32_t width, uint32_t height)
{
    source->level_count = txf_level_fitting(width, height, TXF_BLOCK_SIZE) + 1;
    for (uint32_t i = 0; i < source->level_count; i++) {
        level *at = &source->levels[i];
        at->width = txf_level_size(width, i);
        at->height = txf_level_size(height, i);
        at->tiles_across = txf_level_tiles(width, i);
        at->texels = txfi_allocate_zeroed(&source->allocator, at->height, (size_t)4 * at->width);
        if (i > 0)
            at->stale = txfi_allocate_zeroed(&source->allocator, at->tiles_across * txf_level_tiles(height, i),
                                             sizeof *at->stale);
        if (!at->texels || (i > 0 && !at->stale))
            return false;
    }
    return true;
}

txf_result txf_memory_source_create(const txf_memory_source_desc *desc, txf_memory_source **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_memory_source_desc, desc);
    if (!desc || (uint32_t)desc->format >= TXF_FORMAT_COUNT)
        return TXF_ERROR_ARGUMENT;
    if (desc->width == 0 || desc->height == 0 || desc->width > TXF_MAX_SIZE || desc->height > TXF_MAX_SIZE)
        return TXF_ERROR_LIMIT;
    txf_memory_source *source = txfi_allocate(&desc->allocator, 1, sizeof *source);
    if (!source)
        return TXF_ERROR_MEMORY;
    bool straight = txf_format_is_srgb(desc->format) && !(desc->flags & TXF_TEXTURE_PREMULTIPLIED);
    *source = (txf_memory_source){
        .source = {.step = step, .release = release_texture, .user = source},
        .allocator = desc->allocator,
        .format = desc->format,
        .flags = desc->flags | (straight ? TXF_TEXTURE_PREMULTIPLIED : 0),
        .alpha = straight ? TXFI_ALPHA_STRAIGHT : TXFI_ALPHA_AS_IS,
        .holders = 1,
    };
    pthread_mutex_init(&source->lock, NULL);
    txf_result result = allocate_levels(source, desc->width, desc->height) ? TXF_OK : TXF_ERROR_MEMORY;
    if (result == TXF_OK && desc->pixels)
        result = txf_memory_source_update(source, NULL, desc->pixels, desc->stride);
    if (result == TXF_OK)
        *out = source;
    else
        txf_memory_source_release(source);
    return result;
}

void txf_memory_source_release(txf_memory_source *source)
{
    if (!source || --source->holders > 0)
        return;
    txf_allocator allocator = source->allocator;
    for (uint32_t i = 0; i < source->level_count; i++) {
        txfi_release(&allocator, source->levels[i].texels);
        txfi_release(&allocator, source->levels[i].stale);
    }
    pthread_mutex_destroy(&source->lock);
    txfi_release(&allocator, source);
}

void txf_memory_source_describe(txf_memory_source *source, txf_texture_desc *desc)
{
    source->holders++;
    desc->source = &source->source;
    desc->key = source->descriptions++; // Each is released by itself, even when one replaces another.
    desc->width = source->levels[0].width;
    desc->height = source->levels[0].height;
    desc->flags = source->flags;
    desc->plane_count = 1;
    desc->planes[0] = (txf_plane){.format = source->format};
}

txf_result txf_memory_source_update(txf_memory_source *source, const txf_rect *rect, const void *pixels, size_t stride)
{
    const level *finest = &source->levels[0];
    txf_rect area = rect ? *rect : (txf_rect){0, 0, finest->width, finest->height};
    size_t row_bytes = (size_t)4 * area.width;
    stride = stride > 0 ? stride : row_bytes;
    if (!pixels || stride < row_bytes || area.x < 0 || area.y < 0 || (uint64_t)area.x + area.width > finest->width ||
        (uint64_t)area.y + area.height > finest->height)
        return TXF_ERROR_ARGUMENT;
    if (area.width == 0 || area.height == 0)
        return TXF_OK;
    pthread_mutex_lock(&source->lock);
    for (uint32_t y = 0; y < area.height; y++)
        memcpy(texel_at(finest, (uint32_t)area.x, (uint32_t)area.y + y), (const uint8_t *)pixels + y * stride,
               row_bytes);
    note_change(source, 0, area);
    pthread_mutex_unlock(&source->lock);
    return TXF_OK;
}
