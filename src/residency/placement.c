#include "residency/placement.h"

#include "base/numbers.h"
#include "residency/fades.h"
#include "residency/jobs.h"
#include "residency/pages.h"
#include "residency/plan.h"

static uint32_t content_hash(const uint64_t content[2])
{
    return (uint32_t)content[0];
}

static uint32_t find_content(const txf_streamer *streamer, const uint64_t content[2])
{
    const txfi_index *index = &streamer->by_content;
    uint32_t hash = content_hash(content);
    for (uint32_t at = txfi_index_first(index, hash); index->places[at].page; at = txfi_index_next(index, at)) {
        const txfi_page *page = &streamer->pages[index->places[at].page];
        if (index->places[at].hash == hash && page->content[0] == content[0] && page->content[1] == content[1])
            return index->places[at].page;
    }
    return 0;
}

static void count_slot(txf_streamer *streamer, const txfi_page *page, bool held)
{
    uint64_t bytes = txfi_pool_slot_bytes(&streamer->pools[page->pool], page->size_class);
    streamer->stats.tiers[page->tier].resident_bytes += held ? bytes : -bytes;
}

// The slot's owner stands for it in the index of contents and in the counts.
static void unindex_content(txf_streamer *streamer, uint32_t record, uint32_t heir)
{
    txfi_page *page = &streamer->pages[record];
    if (!(page->state & TXFI_INDEXED))
        return;
    txfi_page_clear(page, TXFI_INDEXED);
    uint32_t at = txfi_index_locate(&streamer->by_content, content_hash(page->content), record);
    if (heir) {
        streamer->by_content.places[at].page = heir;
        streamer->pages[heir].state |= TXFI_INDEXED;
    } else {
        txfi_index_remove(&streamer->by_content, at);
    }
}

static void leave_slot(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    txfi_pool *pool = &streamer->pools[page->pool];
    uint32_t heir = page->next_sharer != record ? page->next_sharer : 0;
    unindex_content(streamer, record, heir);
    if (!heir) {
        count_slot(streamer, page, false);
        txfi_plan_retire_slot(streamer, page->pool, page->slot);
    } else if (txfi_pool_owner(pool, page->slot) == record) {
        count_slot(streamer, page, false);
        count_slot(streamer, &streamer->pages[heir], true);
        txfi_pool_set_owner(pool, page->slot, heir);
    }
    streamer->pages[page->next_sharer].previous_sharer = page->previous_sharer;
    streamer->pages[page->previous_sharer].next_sharer = page->next_sharer;
    page->next_sharer = page->previous_sharer = record;
    page->slot = TXFI_NO_SLOT;
}

static void join_slot(txf_streamer *streamer, uint32_t record, uint32_t twin)
{
    txfi_page *page = &streamer->pages[record];
    page->slot = streamer->pages[twin].slot;
    page->previous_sharer = twin;
    page->next_sharer = streamer->pages[twin].next_sharer;
    streamer->pages[page->next_sharer].previous_sharer = record;
    streamer->pages[twin].next_sharer = record;
}

// A page that is loading again may be about to overwrite its slot.
static bool can_be_joined(const txf_streamer *streamer, uint32_t twin)
{
    return !(streamer->pages[txfi_page_leader(streamer, twin)].state & TXFI_LOADING);
}

void txfi_plane_place(txf_streamer *streamer, uint32_t record, txfi_request *request)
{
    txfi_page *page = &streamer->pages[record];
    uint32_t reserved = request->slot;
    request->slot = TXFI_NO_SLOT;
    // A base page is smaller than the bookkeeping that sharing it would take.
    uint32_t twin = page->tier > 0 ? find_content(streamer, request->content) : 0;
    bool unchanged = twin && streamer->pages[twin].slot == page->slot;
    bool shared = unchanged || (twin && can_be_joined(streamer, twin));

    if (page->slot != TXFI_NO_SLOT && !unchanged && (shared || reserved != TXFI_NO_SLOT))
        leave_slot(streamer, record);
    if (!unchanged)
        unindex_content(streamer, record, 0);
    page->content[0] = request->content[0];
    page->content[1] = request->content[1];
    if (shared) {
        streamer->stats.shared++;
        if (reserved != TXFI_NO_SLOT)
            txfi_pool_give_back(&streamer->pools[page->pool], reserved);
        if (!unchanged)
            join_slot(streamer, record, twin);
        return;
    }
    if (reserved != TXFI_NO_SLOT) {
        page->slot = reserved;
        count_slot(streamer, page, true);
    }
    if (page->tier > 0 && !twin) {
        txfi_index_insert(&streamer->by_content, content_hash(page->content), record);
        page->state |= TXFI_INDEXED;
    }
    txfi_plan_upload(streamer, page, request->staging, request->page.rect);
    request->staging = TXF_NONE;
}

static void rewrite_planes(txf_streamer *streamer, uint32_t record)
{
    for (; record; record = streamer->pages[record].next_plane) {
        const txfi_page *plane = &streamer->pages[record];
        if (plane->tier == 0)
            txfi_plan_write_texture(streamer, plane->id);
        else
            txfi_plan_write_entry(streamer, txfi_index_locate(&streamer->entries, txfi_page_hash(plane), record));
    }
}

void txfi_page_rewrite(txf_streamer *streamer, uint32_t record)
{
    rewrite_planes(streamer, record);
    for (uint32_t child = streamer->pages[record].first_child; child; child = streamer->pages[child].next_sibling) {
        if (streamer->pages[child].state & TXFI_RESIDENT)
            rewrite_planes(streamer, child);
    }
}

// Carries a change in a resident page's finest tier up to its texture.
static void update_top_tier(txf_streamer *streamer, uint32_t record)
{
    for (; record; record = streamer->pages[record].parent) {
        txfi_page *page = &streamer->pages[record];
        uint8_t top = page->tier;
        for (uint32_t child = page->first_child; child; child = streamer->pages[child].next_sibling)
            top = TXFI_MAX(top, streamer->pages[child].top_tier);
        if (top == page->top_tier)
            return;
        if (page->tier == 0) {
            streamer->stats.tiers[page->top_tier].showing--;
            streamer->stats.tiers[top].showing++;
        }
        page->top_tier = top;
    }
}

void txfi_page_publish(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    if (!(page->state & TXFI_RESIDENT)) {
        page->state |= TXFI_RESIDENT;
        streamer->stats.tiers[page->tier].resident++;
        if (page->tier == 0) {
            streamer->stats.tiers[0].showing++;
            txfi_base_seen(streamer, &streamer->textures[page->id]);
        }
        for (uint32_t plane = record; page->tier > 0 && plane; plane = streamer->pages[plane].next_plane)
            txfi_index_insert(&streamer->entries, txfi_page_hash(&streamer->pages[plane]), plane);
        update_top_tier(streamer, record);
        // Under a parent that is fading in, it may be in view before feedback has named it.
        if ((page->state & TXFI_WANTED) || (streamer->pages[page->parent].state & TXFI_FADING_IN))
            txfi_fade_in(streamer, record);
    }
    txfi_page_rewrite(streamer, record);
}

bool txfi_plane_move(txf_streamer *streamer, uint32_t record, uint32_t from)
{
    const txfi_page *page = &streamer->pages[record];
    txfi_pool *pool = &streamer->pools[page->pool];
    uint32_t to = txfi_pool_take(pool, page->size_class, txfi_slot_owner(page, record));
    if (to == TXFI_NO_SLOT)
        return false;
    if (from != page->slot) {
        page->request->slot = to;
        txfi_pool_give_back(pool, from);
        return true;
    }
    if (page->request)
        page->request->moved = streamer->frame;
    streamer->planner.moves[streamer->planner.move_count++] = (txf_gpu_move){
        .from = txfi_pool_place(pool, from),
        .to = txfi_pool_place(pool, to),
        .width = pool->classes[page->size_class].width,
        .height = pool->classes[page->size_class].height,
    };
    txfi_plan_retire_slot(streamer, page->pool, from);
    uint32_t sharer = record;
    do {
        streamer->pages[sharer].slot = to;
        txfi_page_rewrite(streamer, txfi_page_leader(streamer, sharer));
        sharer = streamer->pages[sharer].next_sharer;
    } while (sharer != record);
    return true;
}

static void erase_entry(txf_streamer *streamer, uint32_t record)
{
    txfi_index *entries = &streamer->entries;
    uint32_t place = txfi_index_locate(entries, txfi_page_hash(&streamer->pages[record]), record);
    uint32_t last = txfi_index_remove(entries, place);
    txfi_plan_write_entry(streamer, last);
    for (; place != last; place = txfi_index_next(entries, place))
        txfi_plan_write_entry(streamer, place);
    streamer->entry_count--;
}

// None of its children is resident or loading.
static void evict_leaf(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    if (page->state & TXFI_LOADING)
        txfi_page_abandon_load(streamer, record);
    if (!(page->state & TXFI_WANTED) && page->tier > 0)
        txfi_page_clear(page, TXFI_FAILED);
    if (!(page->state & TXFI_RESIDENT))
        return;
    for (uint32_t plane = record; plane; plane = streamer->pages[plane].next_plane) {
        leave_slot(streamer, plane);
        if (page->tier == 0)
            txfi_plan_write_texture(streamer, streamer->pages[plane].id);
        else
            erase_entry(streamer, plane);
    }
    txfi_page_clear(page, TXFI_RESIDENT | TXFI_OUTDATED | TXFI_FADING_IN | TXFI_FADING_OUT);
    streamer->stats.tiers[page->tier].resident--;
    streamer->stats.tiers[0].showing -= page->tier == 0;
    streamer->stats.evictions++;
    page->top_tier = 0;
    update_top_tier(streamer, page->parent);
}

static uint32_t first_leaf(const txf_streamer *streamer, uint32_t record)
{
    while (streamer->pages[record].first_child)
        record = streamer->pages[record].first_child;
    return record;
}

static void evict_below(txf_streamer *streamer, uint32_t top, bool kill)
{
    for (uint32_t record = first_leaf(streamer, top); record != top;) {
        const txfi_page *page = &streamer->pages[record];
        uint32_t next = page->next_sibling ? first_leaf(streamer, page->next_sibling) : page->parent;
        evict_leaf(streamer, record);
        if (kill)
            txfi_page_kill(streamer, record);
        else
            txfi_page_settle_alone(streamer, record);
        record = next;
    }
}

void txfi_page_evict_children(txf_streamer *streamer, uint32_t record)
{
    evict_below(streamer, record, false);
}

void txfi_page_evict(txf_streamer *streamer, uint32_t record)
{
    evict_below(streamer, record, false);
    evict_leaf(streamer, record);
    txfi_page_settle(streamer, record);
}

void txfi_texture_clear_pages(txf_streamer *streamer, uint32_t id)
{
    uint32_t root = txfi_root_obtain(streamer, id, TXFI_FOR_A_MOMENT);
    evict_below(streamer, root, true);
    evict_leaf(streamer, root);
    txfi_page_kill(streamer, root);
}
