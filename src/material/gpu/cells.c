#include "material/gpu/cells.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

enum { RUN_CELLS = 16, MOST_CHANGE_CELLS = 65536 / sizeof(txfi_cell) };

bool txfi_cell_store_init(txfi_cell_store *store, const txf_allocator *allocator, uint32_t capacity, uint32_t fixed,
                          uint32_t usual_pieces)
{
    *store = (txfi_cell_store){
        .allocator = *allocator,
        .cells = txfi_allocate(allocator, capacity, sizeof(txfi_cell)),
        .capacity = capacity,
        .used = fixed,
        .high = fixed,
        .bucket_mask = txfi_power_of_two(usual_pieces) - 1,
        .changed = txfi_allocate_zeroed(allocator, txfi_divide_up(capacity, RUN_CELLS), 1),
        .changed_from = UINT32_MAX,
    };
    store->buckets = txfi_allocate_zeroed(allocator, store->bucket_mask + 1, sizeof *store->buckets);
    store->gaps = txfi_reserve(allocator, NULL, &store->gap_capacity, 1, sizeof *store->gaps);
    if (!store->cells || !store->changed || !store->buckets || !store->gaps)
        return false;
    store->gaps[store->gap_count++] = (txfi_cell_span){fixed, capacity - fixed};
    memset(store->cells, 0, fixed * sizeof(txfi_cell));
    txfi_cell_store_touch(store, (txfi_cell_span){0, fixed});
    return true;
}

void txfi_cell_store_free(txfi_cell_store *store)
{
    txfi_release(&store->allocator, store->cells);
    txfi_release(&store->allocator, store->pieces);
    txfi_release(&store->allocator, store->buckets);
    txfi_release(&store->allocator, store->gaps);
    txfi_release(&store->allocator, store->changed);
}

static void erase_gap(txfi_cell_store *store, uint32_t at)
{
    memmove(&store->gaps[at], &store->gaps[at + 1], (--store->gap_count - at) * sizeof *store->gaps);
}

// 0 if no gap is that large.
static uint32_t take_cells(txfi_cell_store *store, uint32_t count)
{
    for (uint32_t at = 0; at < store->gap_count; at++) {
        txfi_cell_span gap = store->gaps[at];
        if (gap.count < count)
            continue;
        store->gaps[at] = (txfi_cell_span){gap.first + count, gap.count - count};
        if (gap.count == count)
            erase_gap(store, at);
        store->used += count;
        store->high = TXFI_MAX(store->high, gap.first + count);
        return gap.first;
    }
    return 0;
}

static void join_to_next_gap(txfi_cell_store *store, uint32_t at)
{
    txfi_cell_span *gap = &store->gaps[at];
    if (at + 1 < store->gap_count && gap->first + gap->count == gap[1].first) {
        gap->count += gap[1].count;
        erase_gap(store, at + 1);
    }
}

static void give_back_cells(txfi_cell_store *store, txfi_cell_span span)
{
    uint32_t at = store->gap_count++;
    for (; at > 0 && store->gaps[at - 1].first > span.first; at--)
        store->gaps[at] = store->gaps[at - 1];
    store->gaps[at] = span;
    store->used -= span.count;
    join_to_next_gap(store, at);
    if (at > 0)
        join_to_next_gap(store, at - 1);
}

// For one more piece, and for the gap that it may leave.
static bool reserve_records(txfi_cell_store *store, txfi_holdings *holder)
{
    const txf_allocator *allocator = &store->allocator;
    uint32_t *held = txfi_reserve(allocator, holder->pieces, &holder->capacity, holder->count + 1, sizeof *held);
    holder->pieces = held ? held : holder->pieces;
    txfi_piece *pieces =
        txfi_reserve(allocator, store->pieces, &store->piece_capacity, store->piece_count + 1, sizeof *pieces);
    store->pieces = pieces ? pieces : store->pieces;
    txfi_cell_span *gaps =
        txfi_reserve(allocator, store->gaps, &store->gap_capacity, store->piece_count + 3, sizeof *gaps);
    store->gaps = gaps ? gaps : store->gaps;
    return held && pieces && gaps;
}

txf_result txfi_cell_store_put(txfi_cell_store *store, txfi_holdings *holder, const txfi_cell *cells, uint32_t count,
                               uint32_t *first)
{
    if (!reserve_records(store, holder))
        return TXF_ERROR_MEMORY;
    size_t bytes = count * sizeof *cells;
    uint64_t hash = XXH3_64bits(cells, bytes);
    uint32_t *bucket = &store->buckets[hash & store->bucket_mask];
    uint32_t number = *bucket;
    for (; number; number = store->pieces[number - 1].next) {
        const txfi_piece *piece = &store->pieces[number - 1];
        if (piece->hash == hash && piece->span.count == count &&
            memcmp(store->cells[piece->span.first].words, cells->words, bytes) == 0)
            break;
    }
    if (!number) {
        txfi_cell_span span = {take_cells(store, count), count};
        if (span.first == 0)
            return TXF_ERROR_LIMIT;
        memcpy(&store->cells[span.first], cells, bytes);
        txfi_cell_store_touch(store, span);
        number = store->unused_piece ? store->unused_piece : ++store->piece_count;
        store->unused_piece = store->unused_piece ? store->pieces[number - 1].next : 0;
        store->pieces[number - 1] = (txfi_piece){.hash = hash, .span = span, .next = *bucket};
        *bucket = number;
    }
    store->pieces[number - 1].holders++;
    holder->pieces[holder->count++] = number;
    *first = store->pieces[number - 1].span.first;
    return TXF_OK;
}

void txfi_cell_store_drop(txfi_cell_store *store, txfi_holdings *holder)
{
    for (uint32_t i = 0; i < holder->count; i++) {
        uint32_t number = holder->pieces[i];
        txfi_piece *piece = &store->pieces[number - 1];
        if (--piece->holders > 0)
            continue;
        uint32_t *link = &store->buckets[piece->hash & store->bucket_mask];
        while (*link != number)
            link = &store->pieces[*link - 1].next;
        *link = piece->next;
        piece->next = store->unused_piece;
        store->unused_piece = number;
        give_back_cells(store, piece->span);
    }
    txfi_release(&store->allocator, holder->pieces);
    *holder = (txfi_holdings){0};
}

void txfi_cell_store_touch(txfi_cell_store *store, txfi_cell_span span)
{
    uint32_t from = span.first / RUN_CELLS;
    uint32_t to = txfi_divide_up(span.first + span.count, RUN_CELLS);
    memset(store->changed + from, 1, to - from);
    store->changed_from = TXFI_MIN(store->changed_from, from);
    store->changed_to = TXFI_MAX(store->changed_to, to);
}

bool txfi_cell_store_next_change(txfi_cell_store *store, txf_table_change *out)
{
    uint32_t from = store->changed_from;
    const uint8_t *found = from < store->changed_to ? memchr(store->changed + from, 1, store->changed_to - from) : NULL;
    if (!found) {
        store->changed_from = UINT32_MAX;
        store->changed_to = 0;
        return false;
    }
    from = (uint32_t)(found - store->changed);
    uint32_t to = from;
    while (to < store->changed_to && store->changed[to] && to - from < MOST_CHANGE_CELLS / RUN_CELLS)
        store->changed[to++] = 0;
    store->changed_from = to;
    uint32_t first = from * RUN_CELLS;
    *out = (txf_table_change){
        .data = &store->cells[first],
        .offset = first * (uint32_t)sizeof(txfi_cell),
        .bytes = (TXFI_MIN(to * RUN_CELLS, store->high) - first) * (uint32_t)sizeof(txfi_cell),
    };
    return true;
}
