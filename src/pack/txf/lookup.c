// Finding a texture by name or by recipe, in a table that is sorted by hash.
#include "pack/txf/reader.h"

#include "base/numbers.h"

#include <string.h>

typedef struct search {
    txf_pack *pack;
    txfi_part table;
    const void *key;
    size_t key_size;
    txfi_cursor cursor;
    txf_result result;
} search;

// The hash in the high half, and the texture in the low.
static uint64_t row(search *state, uint64_t number)
{
    uint8_t bytes[TXFI_LOOKUP_BYTES] = {0};
    if (state->result == TXF_OK)
        state->result =
            txfi_pack_read(state->pack, &state->cursor, state->table, number * sizeof bytes, sizeof bytes, bytes);
    return txfi_get(bytes, sizeof bytes);
}

// Hashes are spread evenly, so a row lies close to its share of the table, and the search stays in one window.
static uint64_t first_at_least(search *state, uint64_t count, uint64_t wanted)
{
    uint64_t guess = (wanted >> 32) * count >> 32;
    uint64_t low = guess;
    uint64_t high = guess;
    for (uint64_t step = 1; low > 0 && row(state, low - 1) >= wanted; step *= 2)
        low -= TXFI_MIN(step, low);
    for (uint64_t step = 1; high < count && row(state, high) < wanted; step *= 2)
        high += TXFI_MIN(step, count - high);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (row(state, middle) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool matches(search *state, uint32_t index)
{
    char key[TXF_PACK_NAME_SIZE];
    if (state->table == TXFI_PART_BY_RECIPE) {
        state->result = txfi_pack_read(state->pack, &state->cursor, TXFI_PART_RECIPES,
                                       (uint64_t)index * sizeof(txf_recipe), sizeof(txf_recipe), key);
    } else {
        txfi_record record;
        state->result = txfi_pack_record(state->pack, &state->cursor, index, &record);
        if (state->result != TXF_OK || record.name_size != state->key_size)
            return false;
        state->result = txfi_pack_name(state->pack, &state->cursor, &record, key);
    }
    return state->result == TXF_OK && memcmp(key, state->key, state->key_size) == 0;
}

static txf_result find(search *state, uint32_t *index)
{
    uint64_t count = state->pack->parts[state->table].size / TXFI_LOOKUP_BYTES;
    uint64_t hash = txfi_key_hash(state->key, state->key_size) >> 32;
    *index = TXF_NONE;
    for (uint64_t number = first_at_least(state, count, hash << 32); number < count && *index == TXF_NONE; number++) {
        uint64_t found = row(state, number);
        if (state->result != TXF_OK || found >> 32 != hash)
            break;
        if (matches(state, (uint32_t)found))
            *index = (uint32_t)found;
    }
    return txfi_pack_conclude(state->pack, &state->cursor, state->result, NULL);
}

txf_result txf_pack_find(txf_pack *pack, const char *name, uint32_t *index)
{
    return find(&(search){.pack = pack, .table = TXFI_PART_BY_NAME, .key = name, .key_size = strlen(name)}, index);
}

txf_result txf_pack_find_recipe(txf_pack *pack, const txf_recipe *recipe, uint32_t *index)
{
    return find(&(search){.pack = pack, .table = TXFI_PART_BY_RECIPE, .key = recipe, .key_size = sizeof *recipe},
                index);
}
