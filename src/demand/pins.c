#include "demand/pins.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "demand/tiles.h"
#include "levels/levels.h"
#include "residency/textures.h"

#include <string.h>
#include <texflow/hints.h>

typedef struct pin {
    txf_texture texture;
    uint32_t level;
    uint32_t width, height, finest; // As it was counted.
    txfi_image_costs image;         // Zeros for a texture that has pages.
} pin;

// What pinned pages take, base pages aside.
typedef struct tally {
    uint64_t entries;
    uint64_t slots[TXF_POOL_COUNT][TXFI_MAX_CLASSES];
    txfi_image_tally images;
} tally;

struct txfi_pins {
    pin *list; // Oldest first. One that is undone has a null handle until the next count.
    uint32_t count, capacity;
    uint32_t *place_of; // For each id: its place in the list, if the handle there agrees.
    tally taken;
};

void txfi_pins_free(txf_streamer *streamer)
{
    if (!streamer->pins)
        return;
    txfi_release(&streamer->desc.allocator, streamer->pins->list);
    txfi_release(&streamer->desc.allocator, streamer->pins->place_of);
    txfi_release(&streamer->desc.allocator, streamer->pins);
}

static pin *find_pin(const txf_streamer *streamer, txf_texture texture)
{
    const struct txfi_pins *pins = streamer->pins;
    if (!pins || !pins->place_of || !txfi_texture_is_valid(streamer, texture))
        return NULL;
    uint32_t place = pins->place_of[texture.id];
    return place < pins->count && memcmp(&pins->list[place].texture, &texture, sizeof texture) == 0 ? &pins->list[place]
                                                                                                    : NULL;
}

static pin describe(const txf_streamer *streamer, txf_texture texture, uint32_t level)
{
    const txfi_texture *found = &streamer->textures[texture.id];
    uint32_t finest = TXFI_MIN(TXFI_MAX(level, txfi_finest_level(streamer, found)), found->base_level);
    return (pin){texture,      level,
                 found->width, found->height,
                 finest,       found->whole ? txfi_whole_costs(streamer, texture.id, finest) : (txfi_image_costs){0}};
}

// `sign` is 1, or -1 to take it off again. Only the last column and row of a level differ in size.
static void count_level(const txf_streamer *streamer, tally *taken, const pin *of, uint32_t plane, uint32_t level,
                        int sign)
{
    txf_pool pool = txf_format_pool((txf_format)streamer->textures[of->texture.id + plane].format);
    uint32_t columns = txf_level_tiles(of->width, level);
    uint32_t rows = txf_level_tiles(of->height, level);
    for (uint32_t corner = 0; corner < 4; corner++) {
        bool right = corner & 1;
        bool bottom = corner & 2;
        txf_rect rect = txf_page_rect(of->width, of->height, level, right ? columns - 1 : 0, bottom ? rows - 1 : 0);
        uint64_t pages = (uint64_t)sign * (right ? 1 : columns - 1) * (bottom ? 1 : rows - 1);
        taken->slots[pool][txfi_pool_class(&streamer->pools[pool], rect)] += pages;
        taken->entries += pages;
    }
}

static void count_pin(const txf_streamer *streamer, tally *taken, const pin *of, int sign)
{
    const txfi_texture *texture = &streamer->textures[of->texture.id];
    if (texture->whole) {
        txfi_whole_count(&taken->images, of->image, sign);
        return;
    }
    uint32_t base_level = txf_level_fitting(of->width, of->height, streamer->desc.base_size);
    for (uint32_t plane = 0; plane < texture->plane_count; plane++) {
        for (uint32_t level = TXFI_MAX(of->finest, texture[plane].scale); level < base_level; level++)
            count_level(streamer, taken, of, plane, level, sign);
    }
}

static bool fits(const txf_streamer *streamer, const tally *taken)
{
    // Pools that are being resized are judged when they have their new size.
    for (uint32_t kind = 0; kind < TXF_POOL_COUNT && !streamer->resizing; kind++) {
        const txfi_pool *pool = &streamer->pools[kind];
        if (pool->textures == 0)
            continue;
        uint64_t slabs = 0;
        for (uint32_t i = 0; i < pool->class_count; i++) {
            uint64_t slots = taken->slots[kind][i];
            slots += i == TXFI_BASE_CLASS ? TXFI_MIN(pool->textures, pool->base_keep) : 0;
            slabs += slots > 0 ? (slots - 1) / pool->classes[i].slots + 1 : 0;
        }
        if (slabs > pool->capacity)
            return false;
    }
    return taken->entries <= streamer->desc.max_pages && txfi_whole_fit(streamer, &taken->images);
}

static void complain(const txf_streamer *streamer, const pin *of, const char *outcome)
{
    txfi_log(&streamer->desc.log, TXF_MESSAGE_SETUP,
             "the pin of level %u of texture %u (%ux%u) is %s: the pins would not fit the budget", of->level,
             of->texture.id, of->width, of->height, outcome);
}

// Counts `fresh` in place of the texture's pin, unless it is `checked` and does not fit.
static bool admit(txf_streamer *streamer, const pin *fresh, bool checked)
{
    struct txfi_pins *pins = streamer->pins;
    pin *old = find_pin(streamer, fresh->texture);
    if (old)
        count_pin(streamer, &pins->taken, old, -1);
    count_pin(streamer, &pins->taken, fresh, 1);
    if (checked && !fits(streamer, &pins->taken)) {
        count_pin(streamer, &pins->taken, fresh, -1);
        if (old)
            count_pin(streamer, &pins->taken, old, 1);
        return false;
    }
    if (!old)
        pins->place_of[fresh->texture.id] = pins->count++;
    pins->list[pins->place_of[fresh->texture.id]] = *fresh;
    return true;
}

static bool is_current(const txf_streamer *streamer, const pin *of)
{
    if (!txfi_texture_is_valid(streamer, of->texture))
        return false;
    pin now = describe(streamer, of->texture, of->level);
    return memcmp(&now, of, sizeof now) == 0;
}

// Oldest first.
static void admit_again(txf_streamer *streamer, struct txfi_pins *pins, bool checked)
{
    uint32_t count = pins->count;
    pins->count = 0;
    memset(&pins->taken, 0, sizeof pins->taken);
    for (uint32_t i = 0; i < count; i++) {
        if (!txfi_texture_is_valid(streamer, pins->list[i].texture))
            continue;
        pin fresh = describe(streamer, pins->list[i].texture, pins->list[i].level);
        if (!admit(streamer, &fresh, checked))
            complain(streamer, &fresh, "dropped");
    }
}

static void judge(txf_streamer *streamer, struct txfi_pins *pins)
{
    uint32_t current = 0;
    while (current < pins->count && is_current(streamer, &pins->list[current]))
        current++;
    if (current < pins->count)
        admit_again(streamer, pins, false);
    if (!fits(streamer, &pins->taken))
        admit_again(streamer, pins, true);
}

static txf_result make_room(txf_streamer *streamer)
{
    const txf_allocator *allocator = &streamer->desc.allocator;
    if (!streamer->pins)
        streamer->pins = txfi_allocate_zeroed(allocator, 1, sizeof *streamer->pins);
    struct txfi_pins *pins = streamer->pins;
    if (pins && !pins->place_of)
        pins->place_of = txfi_allocate_zeroed(allocator, streamer->desc.max_textures, sizeof *pins->place_of);
    if (!pins || !pins->place_of)
        return TXF_ERROR_MEMORY;
    pin *list = txfi_reserve(allocator, pins->list, &pins->capacity, pins->count + 1, sizeof *list);
    if (!list)
        return TXF_ERROR_MEMORY;
    pins->list = list;
    return TXF_OK;
}

txf_result txf_texture_pin(txf_streamer *streamer, txf_texture texture, uint32_t level)
{
    if (!txfi_texture_is_valid(streamer, texture))
        return TXF_ERROR_HANDLE;
    txf_result result = make_room(streamer);
    if (result != TXF_OK)
        return result;
    pin fresh = describe(streamer, texture, TXFI_MIN(level, TXF_MAX_LEVELS));
    if (!admit(streamer, &fresh, true)) {
        judge(streamer, streamer->pins); // The tally may still count textures that have gone.
        if (!admit(streamer, &fresh, true)) {
            complain(streamer, &fresh, "refused");
            return TXF_ERROR_LIMIT;
        }
    }
    txfi_disturb(streamer);
    return TXF_OK;
}

txf_result txf_texture_unpin(txf_streamer *streamer, txf_texture texture)
{
    if (!txfi_texture_is_valid(streamer, texture))
        return TXF_ERROR_HANDLE;
    pin *found = find_pin(streamer, texture);
    if (found) {
        count_pin(streamer, &streamer->pins->taken, found, -1);
        found->texture = (txf_texture){0};
        txfi_disturb(streamer);
    }
    return TXF_OK;
}

uint32_t txf_texture_pinned_level(const txf_streamer *streamer, txf_texture texture)
{
    const pin *found = find_pin(streamer, texture);
    return found ? found->level : TXF_NONE;
}

void txfi_pins_take(txf_streamer *streamer)
{
    struct txfi_pins *pins = streamer->pins;
    if (!pins || pins->count == 0)
        return;
    judge(streamer, pins);
    for (const pin *each = pins->list; each < pins->list + pins->count; each++) {
        float width = (float)txf_level_size(each->width, each->finest);
        float height = (float)txf_level_size(each->height, each->finest);
        txfi_texture_want want = {
            .id = each->texture.id,
            .level = each->finest,
            .across = {0, 1},
            .down = {0, 1},
            .pixels = TXFI_MAX(width, height),
            .area = width * height,
            .lead = TXFI_LEAD_PINNED,
        };
        txfi_want_textures(streamer, &want, 1);
    }
}
