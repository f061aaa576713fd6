#include "catalog/names.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum { LEAST_BLOCK = 1024, MOST_BLOCK = 1 << 18, COMPARISONS_PER_STEP = 4096 };

typedef struct txfi_string_block {
    struct txfi_string_block *previous;
    char text[];
} txfi_string_block;

char *txfi_strings_take(txfi_strings *strings, const txf_allocator *allocator, size_t size)
{
    if (!strings->last || size > strings->capacity - strings->used) {
        size_t capacity = TXFI_MAX(size, (size_t)txfi_clamp(2 * strings->capacity, LEAST_BLOCK, MOST_BLOCK));
        txfi_string_block *block = txfi_allocate(allocator, 1, sizeof *block + capacity);
        if (!block)
            return NULL;
        block->previous = strings->last;
        *strings = (txfi_strings){.last = block, .capacity = capacity};
    }
    strings->used += size;
    return strings->last->text + strings->used - size;
}

char *txfi_strings_copy(txfi_strings *strings, const txf_allocator *allocator, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = txfi_strings_take(strings, allocator, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void txfi_strings_free(txfi_strings *strings, const txf_allocator *allocator)
{
    for (txfi_string_block *block = strings->last, *previous = NULL; block; block = previous) {
        previous = block->previous;
        txfi_release(allocator, block);
    }
    *strings = (txfi_strings){0};
}

bool txfi_names_append(txfi_names *names, const txf_allocator *allocator, txfi_named item)
{
    txfi_named *items = txfi_reserve(allocator, names->items, &names->capacity, names->count + 1, sizeof item);
    if (!items)
        return false;
    names->items = items;
    items[names->count++] = item;
    return true;
}

static bool in_order(const txfi_named *first, const txfi_named *second)
{
    int order = strverscmp(txfi_name_of(first), txfi_name_of(second));
    return (order != 0 ? order : strcmp(first->path, second->path)) <= 0;
}

// Moves `end` on by one. True once it is at the end of the second run; `middle` equals `start` until the first is
// known.
static bool find_runs(txfi_names *names)
{
    uint32_t end = ++names->end;
    if (end < names->count && in_order(&names->items[end - 1], &names->items[end]))
        return false;
    if (names->middle > names->start)
        return true;
    names->middle = end;
    return end == names->count;
}

// Moves one item. True once the runs are merged.
static bool merge_one(txfi_names *names)
{
    bool from_left = names->right == names->end ||
                     (names->left < names->middle && in_order(&names->items[names->left], &names->items[names->right]));
    names->spare[names->start++] = names->items[from_left ? names->left++ : names->right++];
    return names->start == names->end;
}

static void begin_runs(txfi_names *names, uint32_t at)
{
    names->start = names->middle = names->end = at;
    names->merging = false;
}

txf_result txfi_names_sort(txfi_names *names, const txf_allocator *allocator)
{
    for (uint32_t work = 0; names->count > 0 && work < COMPARISONS_PER_STEP; work++) {
        if (!names->merging && find_runs(names)) {
            if (names->start == 0 && names->middle == names->count) {
                txfi_release(allocator, names->spare);
                *names = (txfi_names){.items = names->items, .count = names->count, .capacity = names->capacity};
                return TXF_OK;
            }
            if (!names->spare)
                names->spare = txfi_allocate(allocator, names->count, sizeof *names->spare);
            if (!names->spare)
                return TXF_ERROR_MEMORY;
            names->left = names->start;
            names->right = names->middle;
            names->merging = true;
        } else if (names->merging && merge_one(names)) {
            if (names->end == names->count) {
                txfi_named *merged = names->spare;
                names->spare = names->items;
                names->items = merged;
                names->capacity = names->count;
            }
            begin_runs(names, names->end % names->count);
        }
    }
    return names->count > 0 ? TXF_ERROR_AGAIN : TXF_OK;
}

void txfi_names_free(txfi_names *names, const txf_allocator *allocator)
{
    txfi_release(allocator, names->items);
    txfi_release(allocator, names->spare);
    *names = (txfi_names){0};
}
