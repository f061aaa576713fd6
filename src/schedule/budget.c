// A chunk is sized to a tenth of the time that is left, so it ends in time even if its data costs ten times what the
// last did. Chunks therefore shrink towards the deadline, and a frame takes about thirty of them.
#include "schedule/budget.h"

#include "base/clock.h"
#include "base/desc.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <time.h>

enum {
    KINDS = 64,
    SAMPLES = 32,
    SURPRISE = 10,
    SHORTEST_CHUNK_NS = 15000, // Below this, asking and reporting would take a noticeable share.
    GROWTH = 4,                // Over the largest chunk so far: small ones say little about caches.
};

typedef struct cost {
    const void *key;
    uint64_t last_used;
    uint64_t largest_chunk;
    uint64_t count;
    float unit_ns[SAMPLES]; // A ring of the latest.
} cost;

struct txf_budget {
    txf_budget_desc desc;
    uint64_t deadline_ns, allowance_ns;
    bool owes_progress;
    uint64_t uses;
    struct {
        uint64_t start_ns, permitted_ns;
        bool granted, refused;
    } step;
    cost costs[KINDS];
};

static uint64_t now_ns(const txf_budget *budget)
{
    const txf_clock *clock = &budget->desc.clock;
    return clock->now_ns ? clock->now_ns(clock->user) : txfi_monotonic_ns();
}

static uint64_t excess(uint64_t value, uint64_t over)
{
    return value > over ? value - over : 0;
}

static cost *cost_of(txf_budget *budget, const void *key)
{
    cost *found = budget->costs;
    for (cost *each = budget->costs; each < budget->costs + KINDS && found->key != key; each++) {
        if (each->key == key || each->last_used < found->last_used)
            found = each;
    }
    if (found->key != key)
        *found = (cost){.key = key};
    found->last_used = ++budget->uses;
    return found;
}

static void learn(cost *of, uint64_t units, uint64_t duration_ns)
{
    of->unit_ns[of->count++ % SAMPLES] = (float)duration_ns / (float)units;
    of->largest_chunk = TXFI_MAX(of->largest_chunk, units);
}

// The median of the last three, which one preempted measurement cannot move.
static float usual_unit_ns(const cost *of)
{
    float a = of->unit_ns[(of->count - 1) % SAMPLES];
    if (of->count < 3)
        return TXFI_MIN(a, of->unit_ns[0]);
    float b = of->unit_ns[(of->count - 2) % SAMPLES], c = of->unit_ns[(of->count - 3) % SAMPLES];
    float low = TXFI_MIN(a, b), high = TXFI_MAX(a, b);
    return c < low ? low : TXFI_MIN(c, high);
}

// The second dearest of late, since the dearest may have been preempted. A cost at which `least` units would fit in
// no frame counts only while it is the usual one: waiting for more time would not help.
static float dear_unit_ns(const txf_budget *budget, const cost *of, uint32_t least)
{
    float first = 0, second = 0, hopeless = (float)budget->allowance_ns / (float)least;
    for (uint64_t i = 0; i < TXFI_MIN(of->count, SAMPLES); i++) {
        float sample = of->unit_ns[i];
        if (sample > second && sample <= hopeless) {
            second = TXFI_MIN(first, sample);
            first = TXFI_MAX(first, sample);
        }
    }
    float dear = of->count < SAMPLES / 4 ? first : second, usual = usual_unit_ns(of);
    return TXFI_MAX(dear, usual);
}

static uint32_t units_that_fit(const txf_budget *budget, const cost *of, txf_work_kind kind, uint64_t left_ns)
{
    if (left_ns == 0)
        return 0;
    if (of->count == 0) // Work of unknown cost is tried only early in a frame.
        return left_ns >= budget->allowance_ns / 2 ? kind.least : 0;
    const float unseen_ns = 1e-6F; // A coarse clock measures nothing.
    float safe = (float)left_ns / (dear_unit_ns(budget, of, kind.least) + unseen_ns);
    if (safe < (float)kind.least)
        return 0;
    float aim = (float)TXFI_MAX(left_ns / SURPRISE, SHORTEST_CHUNK_NS) / (usual_unit_ns(of) + unseen_ns);
    float units = TXFI_MIN(safe, aim), grown = (float)of->largest_chunk * GROWTH;
    units = TXFI_MIN(units, grown);
    return units < (float)kind.most ? txfi_clamp((uint64_t)units, kind.least, kind.most) : kind.most;
}

txf_result txf_budget_create(const txf_budget_desc *desc, txf_budget **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_budget_desc, desc);
    if (!desc)
        return TXF_ERROR_ARGUMENT;
    *out = txfi_allocate(&desc->allocator, 1, sizeof **out);
    if (!*out)
        return TXF_ERROR_MEMORY;
    **out = (txf_budget){.desc = *desc};
    return TXF_OK;
}

void txf_budget_destroy(txf_budget *budget)
{
    if (!budget)
        return;
    txf_allocator allocator = budget->desc.allocator;
    txfi_release(&allocator, budget);
}

void txf_budget_begin(txf_budget *budget, int64_t time_left_ns)
{
    budget->allowance_ns = time_left_ns > 0 ? (uint64_t)time_left_ns : 0;
    if (__builtin_add_overflow(now_ns(budget), budget->allowance_ns, &budget->deadline_ns))
        budget->deadline_ns = UINT64_MAX;
    budget->owes_progress = true;
}

uint64_t txf_budget_left_ns(const txf_budget *budget)
{
    return excess(budget->deadline_ns, now_ns(budget));
}

static txf_permit grant(txf_budget *budget, const txf_work_kind *kind, txf_work_kind sizes)
{
    sizes.least = TXFI_MAX(sizes.least, 1);
    sizes.most = TXFI_MAX(sizes.most, sizes.least);
    if (!budget)
        return (txf_permit){.units = sizes.most};
    uint64_t now = now_ns(budget);
    uint32_t units = units_that_fit(budget, cost_of(budget, kind), sizes, excess(budget->deadline_ns, now));
    if (units == 0 && budget->owes_progress)
        units = sizes.least;
    budget->owes_progress = false;
    *(units > 0 ? &budget->step.granted : &budget->step.refused) = true;
    return (txf_permit){.units = units, .budget = budget, .kind = kind, .start_ns = now};
}

txf_permit txf_budget_ask(txf_budget *budget, const txf_work_kind *kind)
{
    return grant(budget, kind, *kind);
}

txf_permit txf_budget_ask_whole(txf_budget *budget, const txf_work_kind *kind, uint32_t units)
{
    return grant(budget, kind, (txf_work_kind){units, units});
}

void txf_budget_report_duration(const txf_permit *permit, uint64_t done, uint64_t duration_ns)
{
    if (!permit->budget || permit->units == 0)
        return;
    permit->budget->step.permitted_ns += duration_ns;
    cost *of = cost_of(permit->budget, permit->kind);
    if (done >= txfi_divide_up(permit->units, 2))
        learn(of, done, duration_ns);
    else if (of->count == 0) // Or work that always ends early would stay unknown, and get only half of each frame.
        learn(of, permit->units, duration_ns);
}

void txf_budget_report(const txf_permit *permit, uint64_t done)
{
    if (permit->budget && permit->units > 0)
        txf_budget_report_duration(permit, done, excess(now_ns(permit->budget), permit->start_ns));
}

bool txfi_budget_step_fits(txf_budget *budget, const void *key, uint64_t left_ns)
{
    return units_that_fit(budget, cost_of(budget, key), (txf_work_kind){1, 1}, left_ns) > 0;
}

void txfi_budget_step_begin(txf_budget *budget, bool forced)
{
    budget->owes_progress = forced;
    budget->step.permitted_ns = 0;
    budget->step.granted = budget->step.refused = false;
    budget->step.start_ns = now_ns(budget);
}

bool txfi_budget_step_end(txf_budget *budget, const void *key)
{
    budget->owes_progress = false;
    learn(cost_of(budget, key), 1, excess(now_ns(budget), budget->step.start_ns + budget->step.permitted_ns));
    return budget->step.granted || !budget->step.refused;
}
