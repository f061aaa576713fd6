#include "residency/share.h"

#include "base/numbers.h"
#include "residency/fades.h"
#include "residency/jobs.h"
#include "residency/pages.h"
#include "residency/placement.h"
#include "residency/plan.h"
#include "residency/wants.h"

#include <string.h>

// Bounds a frame's search for base pages that are out of view.
enum { TRIM_STEPS = 4096 };

// Highest rank first. It is stable, so a parent still comes before its children. `starts` comes in as counts.
static void sort_by_rank(const txf_streamer *streamer, const uint32_t *records, uint32_t count,
                         uint32_t starts[TXFI_RANKS], uint32_t *out)
{
    for (uint32_t rank = TXFI_RANKS, start = 0; rank-- > 0;) {
        uint32_t size = starts[rank];
        starts[rank] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++)
        out[starts[streamer->pages[records[i]].rank]++] = records[i];
}

static void sort_queue(txf_streamer *streamer)
{
    uint32_t ranks[TXFI_RANKS] = {0};
    for (uint32_t i = 0; i < streamer->queue_count; i++)
        ranks[streamer->pages[streamer->queue[i]].rank]++;
    sort_by_rank(streamer, streamer->queue, streamer->queue_count, ranks, streamer->scratch);
    memcpy(streamer->queue, streamer->scratch, streamer->queue_count * sizeof *streamer->queue);
}

static void claim_for_queue(txf_streamer *streamer)
{
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        txfi_pool_clear_claims(&streamer->pools[pool]);
        if (streamer->pools[pool].put_waits)
            txfi_pool_claim(&streamer->pools[pool], TXFI_BASE_CLASS);
    }
    streamer->claimed_entries = 0;
    for (uint32_t i = 0; i < streamer->queue_count; i++) {
        uint32_t record = streamer->queue[i];
        if (streamer->pages[record].state & TXFI_DENIED)
            continue;
        for (; record; record = streamer->pages[record].next_plane) {
            const txfi_page *plane = &streamer->pages[record];
            if (txfi_plane_needs_slot(streamer, record))
                txfi_pool_claim(&streamer->pools[plane->pool], plane->size_class);
            streamer->claimed_entries += plane->tier > 0 && plane->slot == TXFI_NO_SLOT;
        }
    }
}

// A bit for each pool that cannot hold what is claimed. A full page table counts against all.
static uint32_t overfull_pools(const txf_streamer *streamer)
{
    if (streamer->entry_count + streamer->claimed_entries > streamer->desc.max_pages)
        return TXFI_POOL_SETS - 1;
    uint32_t pools = 0;
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++)
        pools |= (uint32_t)(streamer->pools[pool].required > streamer->pools[pool].capacity) << pool;
    return pools;
}

bool txfi_bases_compete(const txf_streamer *streamer)
{
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        if (streamer->pools[pool].textures > streamer->pools[pool].base_keep)
            return true;
    }
    return false;
}

static bool should_trim(const txf_streamer *streamer, const txfi_texture *texture)
{
    if (!(texture->state & TXFI_LIVE) || texture->plane > 0)
        return false;
    const txfi_page *root = &streamer->pages[texture->root];
    if (texture->root ? !(root->state & TXFI_RESIDENT) : texture->base_slot == TXFI_NO_SLOT)
        return false;
    bool in_view =
        (texture->root && (root->state & TXFI_WANTED) && !txfi_page_is_predicted(root)) ||
        !txfi_has_lapsed(streamer, (txfi_stamp){texture->seen_ms, texture->seen_tick}, streamer->desc.grace_ms) ||
        !txfi_has_lapsed(streamer, streamer->bases_unreported, streamer->desc.grace_ms);
    for (uint32_t plane = 0; plane < texture->plane_count; plane++) {
        const txfi_pool *pool = &streamer->pools[txf_format_pool((txf_format)texture[plane].format)];
        const txfi_size_class *bases = &pool->classes[TXFI_BASE_CLASS];
        // One that is in view goes only when a smaller budget cannot hold even the base pages.
        if (in_view ? bases->live > pool->capacity * bases->slots : bases->live + bases->claimed > pool->base_keep)
            return true;
    }
    return false;
}

static bool has_too_many_bases(const txf_streamer *streamer)
{
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        const txfi_size_class *bases = &streamer->pools[pool].classes[TXFI_BASE_CLASS];
        if (bases->live + bases->claimed > streamer->pools[pool].base_keep)
            return true;
    }
    return false;
}

// Returns whether it evicted any.
static bool trim_bases(txf_streamer *streamer)
{
    if (!txfi_bases_compete(streamer)) {
        streamer->bases_unreported = streamer->now;
        return false;
    }
    bool trimmed = false;
    bool too_many = has_too_many_bases(streamer);
    for (uint32_t steps = TXFI_MIN(TRIM_STEPS, streamer->texture_limit); too_many && steps > 0; steps--) {
        uint32_t id = streamer->trim_cursor++ % streamer->texture_limit;
        if (!should_trim(streamer, &streamer->textures[id]))
            continue;
        txfi_page_evict(streamer, txfi_root_obtain(streamer, id, TXFI_FOR_A_MOMENT));
        trimmed = true;
        too_many = has_too_many_bases(streamer) && txfi_plan_has_room(streamer);
    }
    return trimmed;
}

static uint32_t oldest_idle(const txf_streamer *streamer, uint32_t pools)
{
    uint32_t oldest = 0;
    for (uint32_t word = 0; word < TXFI_COUNT(streamer->idle_sets); word++) {
        for (uint64_t sets = streamer->idle_sets[word]; sets; sets &= sets - 1) {
            uint32_t set = 64 * word + (uint32_t)__builtin_ctzll(sets);
            uint32_t record = streamer->idle[set].oldest;
            if ((set & pools) && (!oldest || streamer->now.tick - streamer->pages[record].seen.tick >
                                                 streamer->now.tick - streamer->pages[oldest].seen.tick))
                oldest = record;
        }
    }
    return oldest;
}

static void evict_idle(txf_streamer *streamer)
{
    while (txfi_plan_has_room(streamer)) {
        uint32_t pools = txfi_pages_are_short(streamer) ? TXFI_POOL_SETS - 1 : overfull_pools(streamer);
        uint32_t record = pools ? oldest_idle(streamer, pools) : 0;
        if (!record)
            return;
        txfi_page_evict(streamer, record);
    }
}

static void release_long_idle(txf_streamer *streamer)
{
    while (streamer->desc.release_ms > 0 && txfi_plan_has_room(streamer)) {
        uint32_t record = oldest_idle(streamer, TXFI_POOL_SETS - 1);
        // It went idle when its grace ended.
        if (!record || (uint64_t)(streamer->now.ms - streamer->pages[record].seen.ms) + streamer->desc.grace_ms <
                           streamer->desc.release_ms)
            return;
        txfi_page_evict(streamer, record);
    }
}

// What the pages granted so far would take, tightly packed.
typedef struct tally {
    uint32_t slabs[TXF_POOL_COUNT];
    uint32_t entries;
    uint16_t free_slots[TXF_POOL_COUNT][TXFI_MAX_CLASSES]; // In each class's last slab.
    uint32_t short_pools;                                  // A bit for each that has denied a page in view.
    bool short_of_entries;
} tally;

static uint32_t slots_taken(const txf_streamer *streamer, uint32_t record, const txfi_page *leader)
{
    const txfi_page *plane = &streamer->pages[record];
    if (plane->tier == 0) // Those that hold a slot are counted from the start.
        return !(leader->state & (TXFI_RESIDENT | TXFI_LOADING));
    if (plane->next_sharer == record)
        return 1;
    bool owns = txfi_pool_owner(&streamer->pools[plane->pool], plane->slot) == record;
    return (uint32_t)owns + ((leader->state & (TXFI_OUTDATED | TXFI_LOADING)) != 0);
}

// Adds the page's planes to the tally, or takes them off again. Returns whether what it added fits.
static bool count_page(const txf_streamer *streamer, tally *counts, uint32_t record, bool add)
{
    const txfi_page *leader = &streamer->pages[record];
    bool fits = true;
    for (; record; record = streamer->pages[record].next_plane) {
        const txfi_page *plane = &streamer->pages[record];
        const txfi_pool *pool = &streamer->pools[plane->pool];
        uint16_t slots = pool->classes[plane->size_class].slots;
        uint16_t *free_slots = &counts->free_slots[plane->pool][plane->size_class];
        for (uint32_t taken = slots_taken(streamer, record, leader); taken > 0; taken--) {
            if (add && (*free_slots)-- == 0) {
                *free_slots = (uint16_t)(slots - 1);
                fits &= ++counts->slabs[plane->pool] <= pool->capacity;
            } else if (!add && ++*free_slots == slots) {
                *free_slots = 0;
                counts->slabs[plane->pool]--;
            }
        }
        if (plane->tier > 0 && add)
            fits &= ++counts->entries <= streamer->desc.max_pages;
        else if (plane->tier > 0)
            counts->entries--;
    }
    return fits;
}

// Where the view is short of room, a prediction that fits a gap would still push out the denied pages that have kept
// their slots. Only a base page that finds a place among the others costs nothing.
static bool is_shut_out(const txf_streamer *streamer, const tally *counts, uint32_t record)
{
    const txfi_page *page = &streamer->pages[record];
    if (!txfi_page_is_predicted(page))
        return false;
    bool is_short = counts->short_pools & page->pool_set;
    if (page->tier > 0)
        return is_short || counts->short_of_entries;
    return is_short && slots_taken(streamer, record, page) > 0 &&
           (page->next_plane || counts->free_slots[page->pool][TXFI_BASE_CLASS] == 0);
}

static void deny(txf_streamer *streamer, tally *counts, txfi_page *page)
{
    page->state |= TXFI_DENIED;
    if (txfi_page_is_predicted(page))
        return;
    streamer->stats.tiers[page->tier].denied++;
    counts->short_pools |= page->pool_set;
    counts->short_of_entries |= counts->entries + TXF_MAX_PLANES > streamer->desc.max_pages;
}

// Grants room in order of rank. What is granted is sure to fit once the rest has gone and slabs are drained.
// Returns whether it denied any but predictions.
static bool grant_by_rank(txf_streamer *streamer)
{
    tally counts = {0};
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        const txfi_size_class *bases = &streamer->pools[pool].classes[TXFI_BASE_CLASS];
        uint32_t held = bases->live + streamer->pools[pool].put_waits;
        if (held == 0)
            continue;
        counts.slabs[pool] = txfi_divide_up(held, bases->slots);
        counts.free_slots[pool][TXFI_BASE_CLASS] = (uint16_t)(counts.slabs[pool] * bases->slots - held);
    }
    uint32_t ranks[TXFI_RANKS] = {0};
    txfi_wants_rank_all(streamer, ranks);
    sort_by_rank(streamer, streamer->wanted, streamer->wanted_count, ranks, streamer->scratch);
    for (uint32_t i = 0; i < streamer->wanted_count; i++) {
        uint32_t record = streamer->scratch[i];
        txfi_page *page = &streamer->pages[record];
        if ((page->state & (TXFI_BLOCKED | TXFI_RESIDENT)) == TXFI_BLOCKED)
            continue;
        if (!(streamer->pages[page->parent].state & TXFI_DENIED) && !is_shut_out(streamer, &counts, record)) {
            if (count_page(streamer, &counts, record, true))
                continue;
            count_page(streamer, &counts, record, false);
        }
        deny(streamer, &counts, page);
    }
    return counts.short_pools != 0;
}

// A blank texture with no room still loads once, to learn its size and mean.
static void drop_denied_from_queue(txf_streamer *streamer)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < streamer->queue_count; i++) {
        txfi_page *page = &streamer->pages[streamer->queue[i]];
        if (!(page->state & TXFI_DENIED) ||
            (page->tier == 0 && !(streamer->textures[page->id].state & TXFI_MEAN_KNOWN) &&
             !txfi_page_is_predicted(page)))
            streamer->queue[kept++] = streamer->queue[i];
        else if (page->tier == 0 || page->area == 0) // What has left the view does not wait for room.
            txfi_page_clear(page, TXFI_SEEN);
    }
    streamer->queue_count = kept;
}

// Nothing shows them, so they need no fade.
static void evict_denied_predictions(txf_streamer *streamer)
{
    uint32_t pools = overfull_pools(streamer);
    for (uint32_t i = streamer->wanted_count; i-- > 0 && pools && txfi_plan_has_room(streamer);) {
        const txfi_page *page = &streamer->pages[streamer->scratch[i]];
        if (page->area > 0)
            return;
        if (txfi_page_is_predicted(page) && (page->state & TXFI_DENIED) &&
            (page->state & (TXFI_RESIDENT | TXFI_LOADING)) && (page->pool_set & pools)) {
            txfi_page_evict(streamer, streamer->scratch[i]);
            pools = overfull_pools(streamer);
        }
    }
}

static void displace_denied(txf_streamer *streamer)
{
    for (uint32_t i = streamer->wanted_count; i-- > 0 && txfi_plan_has_room(streamer);) {
        uint32_t record = streamer->scratch[i];
        if ((streamer->pages[record].state & (TXFI_DENIED | TXFI_RESIDENT)) == (TXFI_DENIED | TXFI_RESIDENT))
            txfi_fade_out(streamer, record);
    }
}

// Whether something that has not been seen since the mark still holds room through its grace.
static bool room_is_held_from_before(const txf_streamer *streamer, txfi_stamp mark)
{
    // Base pages with no record cannot be looked through.
    if ((streamer->turned_away + streamer->asks_turned_away > 0 || streamer->stats.tiers[0].denied > 0) &&
        txfi_bases_compete(streamer) && !txfi_has_lapsed(streamer, mark, streamer->desc.grace_ms))
        return true;
    for (uint32_t i = 0; i < streamer->wanted_count; i++) {
        const txfi_page *page = &streamer->pages[streamer->wanted[i]];
        if ((page->state & TXFI_SEEN) && page->area > 0 &&
            streamer->now.tick - page->seen.tick >= streamer->now.tick - mark.tick)
            return true;
    }
    return false;
}

// A denial is not final while the view before this one still holds room.
static void date_grants(txf_streamer *streamer, bool denies)
{
    if (!denies) {
        streamer->grants_from = UINT64_MAX;
    } else if (!room_is_held_from_before(streamer, streamer->grants_mark)) {
        streamer->grants_from = streamer->next_grants_from;
        streamer->next_grants_from = streamer->frames_heard + 1;
        streamer->grants_mark = streamer->now;
    } else if (streamer->grants_from == UINT64_MAX) {
        streamer->grants_from = 0;
    }
}

void txfi_share_room(txf_streamer *streamer)
{
    for (uint32_t tier = 0; tier < TXF_MAX_LEVELS; tier++)
        streamer->stats.tiers[tier].denied = 0;
    release_long_idle(streamer);
    claim_for_queue(streamer);
    streamer->busy |= trim_bases(streamer);
    evict_idle(streamer);
    bool denies = streamer->turned_away + streamer->asks_turned_away > 0;
    streamer->contested_pools = overfull_pools(streamer);
    if (streamer->contested_pools) {
        denies |= grant_by_rank(streamer);
        drop_denied_from_queue(streamer);
        claim_for_queue(streamer);
        evict_denied_predictions(streamer);
        if (overfull_pools(streamer))
            displace_denied(streamer);
    }
    date_grants(streamer, denies);
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        txfi_pool_choose_drains(&streamer->pools[pool]);
        streamer->pools[pool].put_waits = false;
    }
    if (streamer->queue_count > 1)
        sort_queue(streamer);
    for (uint32_t i = 0; i < streamer->queue_count && !streamer->busy; i++) {
        const txfi_page *page = &streamer->pages[streamer->queue[i]];
        streamer->busy = page->failures == 0 && !txfi_page_is_predicted(page);
    }
}

// Returns false when the frame can take no more moves.
static bool move_out(txf_streamer *streamer, const txfi_pool *pool, uint32_t slot, bool is_base)
{
    uint32_t owner = txfi_pool_owner(pool, slot);
    if (owner == TXF_NONE)
        return true;
    uint32_t leader = is_base ? txfi_root_obtain(streamer, owner - streamer->textures[owner].plane, TXFI_FOR_A_MOMENT)
                              : txfi_page_leader(streamer, owner);
    txfi_plane_move(streamer, is_base ? txfi_page_plane(streamer, leader, owner) : owner, slot);
    txfi_page_settle(streamer, leader);
    return streamer->planner.move_count < TXFI_MAX_MOVES && txfi_plan_has_room(streamer);
}

void txfi_drain_slabs(txf_streamer *streamer)
{
    // Base pages that the host has put since the last plan are not in their slots yet.
    bool bases_can_move = streamer->planner.base_copies == 0;
    for (uint32_t kind = 0; kind < TXF_POOL_COUNT; kind++) {
        const txfi_pool *pool = &streamer->pools[kind];
        for (uint32_t i = 0; pool->draining_slabs > 0 && i < pool->slab_count; i++) {
            const txfi_slab *slab = &pool->slabs[i];
            bool is_base = slab->size_class == TXFI_BASE_CLASS;
            if (!slab->draining || (is_base && !bases_can_move))
                continue;
            for (uint32_t at = 0; at < slab->untouched && slab->live > 0 && txfi_pool_can_take(pool, slab->size_class);
                 at++) {
                if (!move_out(streamer, pool, txfi_pool_slot(i, at), is_base))
                    return;
            }
        }
    }
}
