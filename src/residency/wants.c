#include "residency/wants.h"

#include "base/numbers.h"
#include "residency/jobs.h"

#include <math.h>
#include <string.h>

enum {
    RANKS_PER_DOUBLING = 8,
    BASE_RANKS = 32,                            // One for each doubling of a picture's size on screen.
    FIRST_BLANK_RANK = TXFI_RANKS - BASE_RANKS, // A blank texture outranks every refinement, of a base page too.
    FIRST_BASE_RANK = FIRST_BLANK_RANK - BASE_RANKS,
    PINNED_RANK = FIRST_BASE_RANK - 1,
    RANKS_PER_LEAD = 16,
    FIRST_VISIBLE_RANK = TXFI_LEAD_PINNED * RANKS_PER_LEAD, // Predictions lie below it.
    // Updates for which an ask outlasts its last mention, so that one that wavers does not restart its loads.
    LINGER_UPDATES = 16,
    NOISE_SAMPLES = 2, // Counts this low are mostly chance.
    LARGE_SAMPLES = 8, // Half of the least that a whole tile has.
    FOLLOWED_SIGHTINGS = 8,
    PREFETCH_AHEAD = 16,
};

static void add_to_wanted(txf_streamer *streamer, uint32_t record)
{
    uint32_t chain[TXF_MAX_LEVELS];
    uint32_t count = 0;
    for (; !(streamer->pages[record].state & TXFI_WANTED); record = streamer->pages[record].parent)
        chain[count++] = record;
    while (count > 0) {
        record = chain[--count];
        txfi_page *page = &streamer->pages[record];
        page->state |= TXFI_WANTED;
        page->seen = streamer->now;
        streamer->wanted[streamer->wanted_count++] = record;
        streamer->stats.tiers[page->tier].wanted++;
        if (page->state & TXFI_LOADING)
            txfi_job_page_wanted(page);
        txfi_page_settle_alone(streamer, record);
    }
}

// Counts are random samples, so under jitter they never stop changing. The area follows their mean at first, and
// after that only when the mean has moved further than chance would take it.
static void next_sighting(txfi_page *page)
{
    float excess = fabsf(page->samples - page->held_samples) - NOISE_SAMPLES;
    if (excess > 0 && excess * excess > page->held_samples)
        page->held_samples = page->samples;
    if (page->sightings <= FOLLOWED_SIGHTINGS)
        page->sightings++;
}

static void see(txf_streamer *streamer, uint32_t record, float samples)
{
    static const float weights[FOLLOWED_SIGHTINGS + 2] = {0,        1,        1 / 2.0F, 1 / 3.0F, 1 / 4.0F,
                                                          1 / 5.0F, 1 / 6.0F, 1 / 7.0F, 1 / 8.0F, 1 / 8.0F};
    txfi_page *page = &streamer->pages[record];
    if (!(page->state & TXFI_SEEN)) {
        add_to_wanted(streamer, record);
        page->state |= TXFI_SEEN;
        page->sightings = 1;
        page->samples = 0;
    } else if (page->seen.tick != streamer->now.tick) {
        next_sighting(page);
        page->samples -= page->samples * weights[page->sightings];
    }
    // Several keys may lead to one page in one readback, so samples add up.
    page->samples += samples * weights[page->sightings];
    if (page->sightings <= FOLLOWED_SIGHTINGS)
        page->held_samples = page->samples;
    page->seen = streamer->now;
}

// The id of the texture's first plane, or TXF_NONE if it has no pages.
static uint32_t first_plane(const txf_streamer *streamer, uint32_t id)
{
    if (id >= streamer->texture_limit || !(streamer->textures[id].state & TXFI_LIVE) || streamer->textures[id].whole)
        return TXF_NONE;
    return id - streamer->textures[id].plane;
}

// There may be a million wants for base pages, so only one that leads to a load takes a record. 0 if it takes none.
static uint32_t base_to_load(txf_streamer *streamer, uint32_t id, uint32_t size_log2, txfi_want_result *result)
{
    txfi_texture *texture = &streamer->textures[id];
    const txfi_page *root = &streamer->pages[texture->root];
    const txfi_pool *pool = &streamer->pools[txf_format_pool((txf_format)texture->format)];
    const txfi_size_class *bases = &pool->classes[TXFI_BASE_CLASS];
    bool resident = texture->root ? root->state & TXFI_RESIDENT : texture->base_slot != TXFI_NO_SLOT;
    if (resident) {
        txfi_base_seen(streamer, texture);
        if (!(texture->root ? root->state & (TXFI_OUTDATED | TXFI_LOADING) : texture->state & TXFI_BASE_OUTDATED))
            return 0;
    }
    if (!texture->root) {
        if (texture->failures > 0 && !txfi_is_due(streamer, texture->retry_ms))
            return 0;
        if (!resident && (texture->state & TXFI_MEAN_KNOWN) && bases->live >= pool->capacity * bases->slots) {
            *result = TXFI_WANT_TURNED_AWAY;
            return 0;
        }
    }
    // A record that is only fading in is about to come free, and blanks may be waiting for it.
    txfi_urgency urgency = resident || texture->failures > 0 ? TXFI_FOR_BASE : TXFI_FOR_BLANK;
    bool may_hold =
        (texture->root && (root->state & TXFI_WANTED)) || txfi_pages_can_make(streamer, texture->plane_count, urgency);
    uint32_t record = may_hold ? txfi_root_obtain(streamer, id, urgency) : 0;
    if (!record) {
        if (texture->failures == 0)
            txfi_disturb(streamer); // It will be taken when those before it are done.
        return 0;
    }
    txfi_page *page = &streamer->pages[record];
    page->tile = TXFI_MAX(page->tile, TXFI_MIN(size_log2, txfi_log2(TXF_MAX_SIZE)));
    return record;
}

txfi_want_result txfi_want_base(txf_streamer *streamer, uint32_t id, uint32_t size_log2, float samples)
{
    id = first_plane(streamer, id);
    txfi_want_result result = TXFI_WANT_TAKEN;
    uint32_t record = id != TXF_NONE ? base_to_load(streamer, id, size_log2, &result) : 0;
    if (record)
        see(streamer, record, samples);
    return result;
}

txfi_want_result txfi_want_page(txf_streamer *streamer, txfi_page_key key, float samples)
{
    uint32_t record = txfi_page_find(streamer, key);
    if (!record) {
        key.id = first_plane(streamer, key.id);
        if (key.id == TXF_NONE)
            return TXFI_WANT_TAKEN;
        const txfi_texture *texture = &streamer->textures[key.id];
        uint32_t finest = txfi_finest_level(streamer, texture);
        uint32_t too_fine = finest > key.level ? finest - key.level : 0;
        key.level += too_fine;
        if (key.level >= texture->base_level)
            return txfi_want_base(streamer, key.id, 0, samples);
        key.x = TXFI_MIN(key.x >> too_fine, txf_level_tiles(texture->width, key.level) - 1);
        key.y = TXFI_MIN(key.y >> too_fine, txf_level_tiles(texture->height, key.level) - 1);
        // There can be more small wants than records, and they must not keep out a picture that fills the screen.
        record = txfi_page_obtain(streamer, key, samples < LARGE_SAMPLES ? TXFI_FOR_SMALL_DETAIL : TXFI_FOR_DETAIL);
        if (!record)
            return TXFI_WANT_TURNED_AWAY;
    }
    see(streamer, record, samples);
    return TXFI_WANT_TAKEN;
}

static txfi_page *asked_page(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    if (!(page->state & TXFI_ASKED)) {
        add_to_wanted(streamer, record);
        page->state |= TXFI_ASKED;
        page->lead = TXFI_LEAD_NONE;
        page->asked = (txfi_asked){.area = -1, .area_stamp = (uint16_t)(streamer->updates - LINGER_UPDATES - 1)};
    }
    return page;
}

// No page ranks above its parent, so the lead goes up the tree. Returns whether it is the page's first in this update.
static bool raise_lead(txf_streamer *streamer, uint32_t record, txfi_lead lead)
{
    bool first = false;
    for (uint32_t each = record; each; each = streamer->pages[each].parent) {
        txfi_page *page = asked_page(streamer, each);
        bool has_one = page->lead != TXFI_LEAD_NONE && page->asked.lead_stamp == streamer->updates;
        if (has_one && page->lead >= lead)
            break;
        first |= each == record && !has_one;
        page->lead = lead;
        page->asked.lead_stamp = streamer->updates;
    }
    return first;
}

static txfi_ask_result ask(txf_streamer *streamer, uint32_t record, float area, txfi_lead lead)
{
    bool first = lead != TXFI_LEAD_NONE && raise_lead(streamer, record, lead);
    if (!txfi_lead_is_predicted(lead)) {
        txfi_page *page = asked_page(streamer, record);
        if (!(page->state & TXFI_SEEN)) {
            page->state |= TXFI_SEEN;
            page->sightings = 0;
            page->samples = page->held_samples = 0;
        }
        uint16_t absence = (uint16_t)(streamer->updates - page->asked.area_stamp);
        streamer->view_moves |= absence > LINGER_UPDATES && page->tier > 0;
        first = absence > 0 || page->asked.area < 0;
        page->asked.area = (first ? 0 : page->asked.area) + area;
        page->asked.area_stamp = streamer->updates;
        page->seen = streamer->now;
    }
    return first ? TXFI_ASK_NEW : TXFI_ASK_REPEATED;
}

// A resident base page is never weighed against the view's detail, so a prediction loads only those that may stay.
static bool may_predict(const txf_streamer *streamer, const txfi_texture *texture)
{
    if (texture->root ? streamer->pages[texture->root].state & (TXFI_RESIDENT | TXFI_WANTED)
                      : texture->base_slot != TXFI_NO_SLOT)
        return true;
    const txfi_pool *pool = &streamer->pools[txf_format_pool((txf_format)texture->format)];
    return pool->classes[TXFI_BASE_CLASS].live < pool->base_keep &&
           (texture->failures == 0 || txfi_is_due(streamer, texture->retry_ms));
}

static uint32_t base_to_predict(txf_streamer *streamer, uint32_t id, uint32_t size_log2)
{
    const txfi_texture *texture = &streamer->textures[id];
    bool is_final =
        texture->root
            ? (streamer->pages[texture->root].state & (TXFI_RESIDENT | TXFI_OUTDATED | TXFI_LOADING)) == TXFI_RESIDENT
            : texture->base_slot != TXFI_NO_SLOT && !(texture->state & TXFI_BASE_OUTDATED);
    uint32_t record =
        !is_final && may_predict(streamer, texture) ? txfi_root_obtain(streamer, id, TXFI_FOR_PREDICTION) : 0;
    if (record)
        streamer->pages[record].tile = TXFI_MAX(streamer->pages[record].tile, size_log2);
    return record;
}

void txfi_ask_base(txf_streamer *streamer, uint32_t id, uint32_t size_log2, float area, txfi_lead lead)
{
    txfi_want_result result = TXFI_WANT_TAKEN;
    uint32_t record = txfi_lead_is_predicted(lead) ? base_to_predict(streamer, id, size_log2)
                                                   : base_to_load(streamer, id, size_log2, &result);
    streamer->asks_turned_away += result == TXFI_WANT_TURNED_AWAY;
    if (record)
        ask(streamer, record, area, lead);
}

txfi_ask_result txfi_ask_page(txf_streamer *streamer, txfi_page_key key, float area, txfi_lead lead)
{
    bool predicted = txfi_lead_is_predicted(lead);
    uint32_t record = txfi_page_find(streamer, key);
    if (!record && predicted) {
        record = may_predict(streamer, &streamer->textures[key.id])
                     ? txfi_page_obtain(streamer, key, TXFI_FOR_PREDICTION)
                     : 0;
    } else if (!record) {
        bool small = lead == TXFI_LEAD_NONE && area > 0 && area < LARGE_SAMPLES * TXFI_PIXELS_PER_SAMPLE;
        record = txfi_page_obtain(streamer, key, small ? TXFI_FOR_SMALL_DETAIL : TXFI_FOR_DETAIL);
        streamer->asks_turned_away += !record;
        // Its base page has records kept for it.
        if (!record)
            txfi_ask_base(streamer, key.id, 0, area, lead);
    }
    return record ? ask(streamer, record, area, lead) : TXFI_ASK_TURNED_AWAY;
}

static void drop_want(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    if (page->state & TXFI_LOADING)
        txfi_job_page_unwanted(page);
    if (page->tier == 0 && (page->state & TXFI_RESIDENT))
        txfi_base_seen(streamer, &streamer->textures[page->id]);
    page->seen = streamer->now;
    txfi_page_clear(page, TXFI_WANTED | TXFI_DENIED | TXFI_BLOCKED | TXFI_ASKED);
    streamer->stats.tiers[page->tier].wanted--;
    // Its parent is still wanted, so stays.
    txfi_page_settle_alone(streamer, record);
}

// Its own screen area. A request that has left the view has none, so that it waits behind all that is in view.
static float own_area(const txf_streamer *streamer, const txfi_page *page, uint32_t *state)
{
    if (txfi_has_lapsed(streamer, page->seen, 0)) {
        uint32_t patience = *state & TXFI_RESIDENT ? streamer->desc.grace_ms : streamer->desc.stale_ms;
        if (txfi_has_lapsed(streamer, page->seen, patience))
            *state &= ~(uint32_t)TXFI_SEEN;
        if (!(*state & TXFI_SEEN) || !(*state & (TXFI_RESIDENT | TXFI_LOADING)))
            return 0;
    }
    return page->least_area + TXFI_MAX(page->held_samples - NOISE_SAMPLES, 0) * TXFI_PIXELS_PER_SAMPLE;
}

// Ages what the host has said of the page, and returns the area that it still gives it.
static float asked_area(txf_streamer *streamer, uint32_t record, uint32_t *state)
{
    txfi_page *page = &streamer->pages[record];
    uint16_t lead_age = (uint16_t)(streamer->updates - page->asked.lead_stamp);
    if (page->lead != TXFI_LEAD_NONE && lead_age > 0)
        page->lead = lead_age <= LINGER_UPDATES ? TXFI_LEAD_LINGERING : TXFI_LEAD_NONE;
    // Grace lets a still view settle under jitter. One that moves needs the room, and the host knows what has left it.
    bool missed = page->asked.area >= 0 && page->asked.area_stamp != streamer->updates;
    if (missed && streamer->view_moves && page->sightings == 0) {
        *state &= ~(uint32_t)TXFI_SEEN;
        raise_lead(streamer, record, TXFI_LEAD_LINGERING);
    }
    if (!(*state & TXFI_SEEN) || (missed && page->sightings > 0))
        page->asked.area = -1;
    if (page->lead == TXFI_LEAD_NONE && page->asked.area < 0)
        *state &= ~(uint32_t)TXFI_ASKED;
    return page->asked.area;
}

// The frame's one pass over every want, finer pages first: each adds its area to its parent's.
// Leaves those that are not yet final in the scratch list, and returns their number.
static uint32_t gather_areas(txf_streamer *streamer)
{
    txfi_page *pages = streamer->pages;
    uint32_t *wanted = streamer->wanted;
    uint32_t first_kept = streamer->wanted_count;
    uint32_t unfinished = 0;
    for (uint32_t i = streamer->wanted_count; i-- > 0;) {
        __builtin_prefetch(&pages[wanted[i > PREFETCH_AHEAD ? i - PREFETCH_AHEAD : 0]]);
        uint32_t record = wanted[i];
        txfi_page *page = &pages[record];
        uint32_t state = page->state;
        float area = state & TXFI_NEEDED_BELOW ? page->area : 0;
        float own = state & TXFI_SEEN ? own_area(streamer, page, &state) : 0;
        if (state & TXFI_ASKED) {
            float asked = asked_area(streamer, record, &state);
            own = own > 0 && (state & TXFI_SEEN) ? TXFI_MAX(own, asked) : 0;
        }
        area += own;
        page->state = (uint16_t)(state & ~(uint32_t)(TXFI_NEEDED_BELOW | TXFI_DENIED | TXFI_BLOCKED));
        page->area = area;
        if (!(state & (TXFI_SEEN | TXFI_NEEDED_BELOW | TXFI_ASKED))) {
            drop_want(streamer, record);
            continue;
        }
        wanted[--first_kept] = record;
        if ((state & (TXFI_RESIDENT | TXFI_OUTDATED | TXFI_LOADING)) != TXFI_RESIDENT)
            streamer->scratch[unfinished++] = record;
        if (page->parent) {
            txfi_page *parent = &pages[page->parent];
            parent->area = (parent->state & TXFI_NEEDED_BELOW ? parent->area : 0) + area;
            parent->state |= TXFI_NEEDED_BELOW;
        }
    }
    streamer->wanted_count -= first_kept;
    memmove(wanted, wanted + first_kept, streamer->wanted_count * sizeof *wanted);
    return unfinished;
}

// The sooner first, and then the coarser. As in the view, one that has its room keeps it against its equals.
static uint32_t predicted_rank(const txfi_page *page)
{
    uint32_t finer_by = TXFI_MIN(page->tier, RANKS_PER_LEAD - 3);
    return (page->lead + 1U) * RANKS_PER_LEAD - 3 - finer_by + (page->state & (TXFI_RESIDENT | TXFI_LOADING) ? 2 : 0);
}

// Screen pixels for each texel, times priority, so that equal ranks mean equal blur.
static uint32_t rank_of(const txf_streamer *streamer, const txfi_page *page)
{
    if (page->area == 0)
        return txfi_page_is_predicted(page) ? predicted_rank(page) : 0;
    // A pinned page waits its turn behind blank textures, but never gives way to them.
    bool pinned = (page->state & TXFI_ASKED) && page->lead == TXFI_LEAD_PINNED;
    if (pinned && (page->state & (TXFI_RESIDENT | TXFI_OUTDATED)) == TXFI_RESIDENT)
        return TXFI_RANKS - 1;
    if (pinned && page->tier > 0)
        return PINNED_RANK;
    if (page->tier == 0)
        return (txfi_page_is_blank(page) ? FIRST_BLANK_RANK : FIRST_BASE_RANK) + TXFI_MIN(page->tile, BASE_RANKS - 1);
    int32_t rank = TXFI_RANKS / 2 + txfi_eighths_of_log2(page->area * page->worth);
    // A page that has its room keeps it against all but a clearly better one: that is what lets a view settle.
    // Among equals, one that the last cycle did not name goes first.
    bool missed = (page->state & TXFI_SEEN) && streamer->now.tick - page->seen.tick >= streamer->stats.feedback_phases;
    if (page->state & (TXFI_RESIDENT | TXFI_LOADING))
        rank += RANKS_PER_DOUBLING - missed;
    return txfi_clamp((uint32_t)TXFI_MAX(rank, 0), FIRST_VISIBLE_RANK, PINNED_RANK - 1);
}

void txfi_wants_rank_all(txf_streamer *streamer, uint32_t counts[TXFI_RANKS])
{
    for (uint32_t i = 0; i < streamer->wanted_count; i++) {
        txfi_page *page = &streamer->pages[streamer->wanted[i]];
        uint32_t rank = rank_of(streamer, page);
        page->rank = (uint16_t)TXFI_MIN(rank, streamer->pages[page->parent].rank);
        counts[page->rank]++;
    }
}

static void queue_if_needed(txf_streamer *streamer, uint32_t record)
{
    txfi_page *page = &streamer->pages[record];
    const txfi_page *parent = &streamer->pages[page->parent];
    // An edit forgets a page's failures, though it is marked as failed until it loads.
    bool under_failure = !(parent->state & TXFI_RESIDENT) && ((parent->state & TXFI_BLOCKED) || parent->failures > 0);
    if (page->state & TXFI_LOADING) {
        if (txfi_page_is_predicted(page))
            return;
        streamer->busy |= page->failures == 0;
        txfi_job_page_in_view(page);
    } else if (under_failure || ((page->state & TXFI_FAILED) && !txfi_is_due(streamer, page->retry_ms))) {
        page->state |= TXFI_BLOCKED;
    } else if (!txfi_page_is_predicted(page) || page->lead > TXFI_LEAD_LINGERING) {
        streamer->queue[streamer->queue_count++] = record;
    }
}

void txfi_wants_survey(txf_streamer *streamer)
{
    streamer->queue_count = 0;
    streamer->busy = false;
    for (uint32_t i = gather_areas(streamer); i-- > 0;) {
        txfi_page *page = &streamer->pages[streamer->scratch[i]];
        const txfi_page *parent = &streamer->pages[page->parent];
        uint32_t rank = rank_of(streamer, page);
        page->rank = (uint16_t)(parent->state & TXFI_RESIDENT ? rank : TXFI_MIN(rank, parent->rank));
        queue_if_needed(streamer, streamer->scratch[i]);
    }
}
