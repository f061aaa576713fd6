#include "images/jpeg/reduced_index.h"

#include "base/numbers.h"

enum {
    LOOKUPS = 3,       // For each peek.
    ROUND_PEEKS = 32,  // Between checks of whether the lanes have met.
    MOST_ROUNDS = 256, // Bounds the time where lanes do not meet.
    ROUND_BLOCKS = ROUND_PEEKS * (LOOKUPS + 1) + 1,
    AIMED_BLOCKS = TXFI_LANE_BLOCKS / 2,
    FIRST_BLOCK_BITS = 32, // A guess, until some blocks have been seen.
    MEETING_BITS = 4096,   // About how far a lane runs into the next one's part.
};
_Static_assert((LOOKUPS - 1) * TXFI_SKIP_MOST_BITS + TXFI_SKIP_INDEX_BITS <= TXFI_PEEK_BITS, "one peek is too few");
_Static_assert(TXFI_MAX_MCU_BLOCKS * 64 <= MOST_ROUNDS * ROUND_PEEKS, "the first lane must get through an MCU");

typedef struct lane {
    size_t position, state;
    uint32_t *first; // Where it began, and then the end of each block: an unbroken run of valid symbols.
    uint32_t *next;
    bool stopped;
} lane;

typedef struct search {
    txfi_index *index;
    const txfi_stream *stream;
    lane lanes[TXFI_LANES];
} search;

static bool repeats_after(const txfi_index *index, uint32_t period)
{
    for (uint32_t block = 0; block < index->mcu_blocks; block++) {
        if (index->tables[block] != index->tables[(block + period) % index->mcu_blocks])
            return false;
    }
    return true;
}

static void prepare(txfi_index *index, const txfi_tables *const *tables, uint32_t mcu_blocks)
{
    index->mcu_blocks = mcu_blocks;
    index->lane_bits = AIMED_BLOCKS * FIRST_BLOCK_BITS;
    for (uint32_t block = 0; block < mcu_blocks; block++)
        index->tables[block] = tables[block];
    // Where all blocks share their tables, nothing would bring a lane to the right one, and nothing needs to.
    for (index->period = 1; !repeats_after(index, index->period);)
        index->period++;
    for (size_t block = 0; block < index->period; block++) {
        size_t base = block * TXFI_BLOCK_STATES;
        size_t next = (block + 1) % index->period;
        const txfi_tables *own = tables[block];
        const txfi_skip *following = tables[next]->first;
        for (size_t term = 0; term < TXFI_END_OF_BLOCK; term++) {
            index->skips[base + term] = term + TXFI_SKIP_MOST_TERMS < TXFI_END_OF_BLOCK ? own->several : own->single;
            index->settled[base + term] = (uint16_t)(base + term);
            index->ended[base + term] = 0;
            index->skips[base + TXFI_END_OF_BLOCK + term] = following;
            index->settled[base + TXFI_END_OF_BLOCK + term] = (uint16_t)(next * TXFI_BLOCK_STATES);
            index->ended[base + TXFI_END_OF_BLOCK + term] = 1;
            index->skips[base + TXFI_ESCAPE + term] = own->escaped;
            index->settled[base + TXFI_ESCAPE + term] = (uint16_t)(base + term);
            index->ended[base + TXFI_ESCAPE + term] = 0;
        }
        index->skips[base] = own->first;
    }
}

// The place of the first of `count` rising values that is at least `wanted`.
static size_t lower_bound(const uint32_t *values, size_t count, size_t wanted)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += values[low + count / 2 - 1] < wanted ? count / 2 : 0;
    return low + (count && values[low] < wanted);
}

static void begin_at(lane *self, size_t position)
{
    self->position = position;
    self->state = 0;
    self->first[0] = (uint32_t)position;
    self->next = self->first + 1;
}

// The lane is at bits that are no symbol: a restart marker, the window's end, damage, or the result of a wrong guess.
static void pass_obstacle(search *self, lane *stuck)
{
    const txfi_stream *stream = self->stream;
    size_t restart = lower_bound(stream->restarts, stream->restart_count, stuck->position);
    bool at_restart = restart < stream->restart_count && stream->restarts[restart] - stuck->position < 8;
    size_t beyond = at_restart ? stream->restarts[restart] + TXFI_RESTART_BITS : stuck->position + 1;
    if (at_restart && stuck->state == 0 && stuck->next - stuck->first > 1) {
        stuck->position = beyond;
        stuck->next[-1] = (uint32_t)beyond;
    } else if (stuck->position + TXFI_LONGEST_CODE > (size_t)stream->size * 8) {
        stuck->stopped = true;
    } else if (stuck == self->lanes) {
        stuck->stopped = self->index->blocked = true;
    } else {
        begin_at(stuck, beyond);
    }
}

// Takes a lane past what its look-up table has no entry for.
__attribute__((noinline)) static void pass_rare(search *self, lane *stuck)
{
    if (stuck->state % TXFI_BLOCK_STATES >= TXFI_ESCAPE) {
        stuck->state -= TXFI_ESCAPE;
        stuck->position -= TXFI_ESCAPE_BITS;
    }
    if (stuck->stopped)
        return;
    const txfi_tables *tables = self->index->tables[stuck->state / TXFI_BLOCK_STATES];
    const txfi_huffman *code = stuck->state % TXFI_BLOCK_STATES ? &tables->ac : &tables->dc;
    txfi_term term = txfi_huffman_search(code, txfi_peek(self->stream->bytes, stuck->position));
    if (!term.bits) {
        pass_obstacle(self, stuck);
        return;
    }
    stuck->position += term.bits;
    stuck->state += term.advance;
    *stuck->next = (uint32_t)stuck->position;
    stuck->next += self->index->ended[stuck->state];
}

// Returns the bits passed.
static inline size_t look_up(const txfi_index *index, lane *self, uint64_t *bits)
{
    const txfi_skip *skip = &index->skips[self->state][*bits >> (64 - TXFI_SKIP_INDEX_BITS)];
    size_t used = skip->bits;
    self->state = (size_t)index->settled[self->state] + skip->advance;
    self->position += used;
    *bits <<= used;
    *self->next = (uint32_t)self->position;
    self->next += index->ended[self->state];
    return used;
}

// No branch here depends on the data, except at rare symbols. An empty entry holds its lane still until then.
// Two lanes are as many as the registers hold; the processor overlaps each pair with the next.
static inline void run_pair(search *self, const txfi_index *index, const uint8_t *bytes, lane *pair)
{
    lane left = pair[0];
    lane right = pair[1];
    uint64_t left_bits = txfi_peek(bytes, left.position);
    uint64_t right_bits = txfi_peek(bytes, right.position);
    size_t left_used = 0;
    size_t right_used = 0;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < LOOKUPS; i++) {
        left_used = look_up(index, &left, &left_bits);
        right_used = look_up(index, &right, &right_bits);
    }
    pair[0] = left;
    pair[1] = right;
    if (__builtin_expect(left_used == 0, 0))
        pass_rare(self, &pair[0]);
    if (__builtin_expect(right_used == 0, 0))
        pass_rare(self, &pair[1]);
}

static void run_round(search *self)
{
    const txfi_index *index = self->index;
    const uint8_t *bytes = self->stream->bytes;
    for (uint32_t peek = 0; peek < ROUND_PEEKS; peek++) {
#pragma GCC unroll 8
        for (uint32_t i = 0; i < TXFI_LANES; i += 2)
            run_pair(self, index, bytes, &self->lanes[i]);
    }
}

// A place in the findings of each of two neighbouring lanes, at which they agree.
typedef struct meeting {
    size_t behind, ahead;
} meeting;

static bool have_met(const search *self, uint32_t behind, meeting *place)
{
    const lane *rear = &self->lanes[behind];
    const lane *front = rear + 1;
    // The last but one, because the last may yet move past a restart marker.
    if (rear->next - rear->first < 2 || rear->next[-2] < front->first[0])
        return false;
    size_t count = (size_t)(front->next - front->first);
    place->behind = (size_t)(rear->next - rear->first) - 2;
    place->ahead = lower_bound(front->first, count, rear->next[-2]);
    return place->ahead + 1 < count && front->first[place->ahead] == rear->next[-2] &&
           (uint32_t)place->behind % self->index->period == (uint32_t)place->ahead % self->index->period;
}

static bool is_done(const search *self, uint64_t enough_blocks)
{
    for (uint32_t i = 0; i < TXFI_LANES; i++) {
        if (self->lanes[i].next - self->lanes[i].first > TXFI_LANE_BLOCKS - ROUND_BLOCKS)
            return true;
    }
    size_t certain = (size_t)(self->lanes[0].next - self->lanes[0].first) - 1;
    if (self->lanes[0].stopped || certain >= enough_blocks)
        return true;
    if (certain < self->index->mcu_blocks)
        return false;
    meeting place;
    for (uint32_t i = 0; i + 1 < TXFI_LANES; i++) {
        if (!have_met(self, i, &place))
            return self->lanes[i].stopped;
    }
    return true;
}

// Moves what the lanes agree on to the front of `starts`, and returns how many entries that is.
static size_t join_lanes(const search *self)
{
    size_t count = 0;
    size_t from = 0;
    for (uint32_t i = 0;; i++) {
        const lane *each = &self->lanes[i];
        meeting place;
        bool met = i + 1 < TXFI_LANES && have_met(self, i, &place) && place.behind >= from;
        size_t to = met ? place.behind : (size_t)(each->next - each->first);
        memmove(self->index->starts + count, each->first + from, (to - from) * sizeof *each->first);
        count += to - from;
        if (!met)
            return count;
        from = place.ahead;
    }
}

static void find(txfi_index *index, const txfi_stream *stream, uint32_t position, uint32_t enough)
{
    uint32_t end = stream->size * 8;
    // The last lane has no other to meet, so its part is the longest.
    uint32_t shared = end - position - TXFI_MIN(MEETING_BITS, (end - position) / 4);
    uint32_t spacing = TXFI_MIN(index->lane_bits, shared / TXFI_LANES);
    search self = {.index = index, .stream = stream};
    for (uint32_t i = 0; i < TXFI_LANES; i++) {
        self.lanes[i].first = index->starts + i * TXFI_LANE_BLOCKS;
        begin_at(&self.lanes[i], position + i * spacing);
    }
    index->blocked = false;
    for (uint32_t round = 0; round < MOST_ROUNDS && !is_done(&self, (uint64_t)enough * index->mcu_blocks); round++)
        run_round(&self);

    // A block that reaches past the window was read partly from the padding.
    uint32_t blocks = (uint32_t)lower_bound(index->starts, join_lanes(&self), (size_t)end + 1) - 1;
    index->mcus = blocks / index->mcu_blocks;
    if (blocks)
        index->lane_bits = (uint32_t)((uint64_t)(index->starts[blocks] - position) * AIMED_BLOCKS / blocks);
}

const txfi_index_kernel TXFI_KERNEL_NAME(txfi_index_kernel) = {.prepare = prepare, .find = find};
