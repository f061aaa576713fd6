#include "images/pass.h"

#include "base/carve.h"
#include "base/numbers.h"
#include "pixels/gather.h"
#include "pixels/wide.h"

#include <string.h>

enum {
    // Up to this size, a full decode costs too little to be worth a second one.
    SMALL_SIDE = 256,
    // From this size on, an eighth is enough for most walls, and half for most screens.
    LARGE_SIDE = 2048,
    WORK_PER_ROW = 32,
};

txfi_recipe txfi_recipe_of(const txfi_header *header, uint32_t level)
{
    uint32_t side = TXFI_MAX(header->width, header->height);
    uint32_t coarsest_shift = TXFI_MIN(header->max_shift, side <= SMALL_SIDE ? 0U : side < LARGE_SIDE ? 2U : 3U);
    uint32_t last = TXF_MAX_LEVELS - 1;
    for (uint32_t shift = coarsest_shift; shift > 0; shift--) {
        uint32_t first = shift + header->margin[shift];
        if (shift == 1 && (coarsest_shift == 2 || !header->quick_half))
            break;
        if (level >= first)
            return (txfi_recipe){first, last, shift};
        last = TXFI_MIN(last, first - 1);
    }
    return (txfi_recipe){0, last, 0};
}

static txfi_axis axis_of(uint32_t size, uint32_t shift, uint32_t level)
{
    if (level > shift)
        return txfi_axis_halving(size, level);
    return (txfi_axis){.extent = size, .shift = shift, .size = txf_level_size(size, level)};
}

// Takes the next part of the pass's memory, or only counts it if there is none yet.
static size_t lay_out(txfi_pass *pass, const txfi_picture *picture, txfi_pass_desc desc, uint8_t *memory)
{
    const txfi_header *header = &picture->decoder.header;
    uint32_t shift = txfi_recipe_of(header, desc.finest).shift;
    bool whole_texels = (header->width | header->height) % (1U << shift) == 0;
    size_t used = 0;
    *pass = (txfi_pass){.desc = desc, .shift = shift, .filtered = shift + whole_texels, .active = shift};
    pass->stages = txfi_carve(memory, &used, (desc.coarsest - shift + 1) * sizeof(txfi_stage));
    for (uint32_t level = shift; level <= desc.coarsest; level++) {
        txfi_stage unkept, *stage = memory ? &pass->stages[level - shift] : &unkept;
        if (level >= pass->filtered) {
            txfi_axis x = axis_of(header->width, shift, level), y = axis_of(header->height, shift, level);
            void *room = txfi_carve(memory, &used, txfi_filter_bytes(x, y, x.size));
            if (room)
                txfi_wide_filter_start(&stage->filter, x, y, room);
        }
        if (level >= desc.finest) {
            txfi_tiler_start(&stage->tiler, picture->width, picture->height, level, desc.flags, picture->orientation);
            stage->tiler.rows = txfi_carve(memory, &used, txfi_tiler_bytes(&stage->tiler));
        }
    }
    pass->rgba = txfi_carve(memory, &used, TXF_PAGE_SIZE * TXFI_GATHER_STRIDE);
    return used;
}

size_t txfi_pass_bytes(const txfi_picture *picture, txfi_pass_desc desc)
{
    txfi_pass pass;
    return lay_out(&pass, picture, desc, NULL);
}

txf_result txfi_pass_start(txfi_pass *pass, txfi_picture *picture, txfi_colours *colours, txfi_pass_desc desc,
                           void *memory)
{
    lay_out(pass, picture, desc, memory);
    pass->picture = picture;
    return txfi_picture_start(picture, colours, pass->shift, desc.data);
}

static txfi_stage *stage_at(const txfi_pass *pass, uint32_t level)
{
    return &pass->stages[level - pass->shift];
}

static void take_in(txfi_pass *pass, const uint8_t *row)
{
    const txfi_picture *picture = pass->picture;
    const txfi_colour *colour = picture->colour;
    // Many files have an alpha channel that they hardly use.
    bool dropped = picture->alpha != TXFI_ALPHA_OPAQUE && pass->desc.flags & TXF_TEXTURE_OPAQUE;
    bool opaque = picture->alpha == TXFI_ALPHA_OPAQUE || dropped || txfi_texels_opaque(row, picture->row_width);
    txfi_alpha alpha = opaque ? TXFI_ALPHA_OPAQUE : picture->alpha;
    if (pass->filtered > pass->desc.finest) {
        uint8_t *out = txfi_tiler_push(&pass->stages[0].tiler);
        if (colour->plain && alpha != TXFI_ALPHA_STRAIGHT && !dropped)
            memcpy(out, row, (size_t)4 * picture->row_width);
        else
            txfi_texels_convert(&colour->palette, alpha, row, picture->row_width, out);
    }
    if (pass->filtered <= pass->desc.coarsest)
        txfi_filter_push_texels(&stage_at(pass, pass->filtered)->filter, &colour->palette, alpha, row);
    pass->active = TXFI_MIN(pass->filtered, pass->desc.coarsest) + 1;
    pass->work += picture->row_width + WORK_PER_ROW;
}

// Moves a row from a level's filter to its tiler, and on to the next level. False if the filter has none.
static bool pass_down(txfi_pass *pass, uint32_t level)
{
    txfi_stage *stage = stage_at(pass, level);
    const txfi_light *row = level >= pass->filtered ? txfi_filter_pull(&stage->filter) : NULL;
    if (!row)
        return false;
    if (level >= pass->desc.finest)
        txfi_light_encode(row, stage->filter.output.width, !pass->desc.data, txfi_tiler_push(&stage->tiler));
    if (level < pass->desc.coarsest) {
        txfi_filter_push(&stage[1].filter, row);
        pass->active = level + 2;
    }
    return true;
}

txfi_progress txfi_pass_run(txfi_pass *pass, uint64_t until, txf_page *page)
{
    txfi_picture *picture = pass->picture;
    while (pass->work < until) {
        // Coarse levels are emptied first, since a stage takes a row only when it has nothing to yield.
        while (pass->active > pass->shift) {
            uint32_t level = pass->active - 1;
            if (level >= pass->desc.finest && txfi_tiler_take(&stage_at(pass, level)->tiler, page, pass->rgba)) {
                pass->work += page->rect.width * page->rect.height;
                return TXFI_PROGRESS_PAGE;
            }
            if (!pass_down(pass, level))
                pass->active--;
        }
        if (picture->rows_read == picture->row_count)
            return TXFI_PROGRESS_FINISHED;

        const uint8_t *row = NULL;
        uint64_t before = picture->decoder.work;
        if (txfi_picture_read(picture, &row) != TXF_OK)
            return TXFI_PROGRESS_FAILED;
        pass->work += picture->decoder.work - before + WORK_PER_ROW;
        if (row)
            take_in(pass, row);
        else if (picture->decoder.waiting)
            break;
    }
    return TXFI_PROGRESS_PAUSED;
}

bool txfi_pass_will_make(const txfi_pass *pass, const txf_page *page)
{
    return page->level >= pass->desc.finest && page->level <= pass->desc.coarsest &&
           txfi_tiler_will_make(&stage_at(pass, page->level)->tiler, page->tile_x, page->tile_y);
}
