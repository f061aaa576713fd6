#include "layout/arrangement.h"

#include "layout/list.h"

#include <string.h>

static bool needs_aspects(const arrangement_choice *choice)
{
    return choice->layout == LAYOUT_ROWS || choice->layout == LAYOUT_FOLDERS;
}

bool choice_needs_facts(const arrangement_choice *choice)
{
    return needs_aspects(choice) || choice->sort != SORT_NAME;
}

bool choice_is_plain(const arrangement_choice *choice)
{
    return choice->layout == LAYOUT_GRID && choice->sort == SORT_NAME && !choice->reverse && !choice->filter[0];
}

void arrangement_facts_changed(arrangement *state)
{
    state->has_order = state->has_aspects = false;
}

void arrangement_places_changed(arrangement *state)
{
    arrangement_facts_changed(state);
    state->has_names = state->has_map = false;
}

bool arrangement_index_names(arrangement *state, const pictures *all)
{
    return state->has_names = state->has_names || names_index(&state->index, all);
}

bool arrangement_map_positions(arrangement *state, const pictures *all)
{
    if (state->has_map)
        return true;
    point *points = positions_match(state->table, all);
    state->has_map = points && scatter_make(&state->map, points, all->count);
    free(points);
    return state->has_map;
}

static bool sort(arrangement *state, const pictures *all, const arrangement_choice *choice)
{
    bool shapes = needs_aspects(choice) && !state->has_aspects;
    if (state->has_order && state->sort == choice->sort && state->reverse == choice->reverse && !shapes)
        return true;
    state->sort = choice->sort;
    state->reverse = choice->reverse;
    state->has_order = LIST_RESERVE(&state->order, &state->order_capacity, (size_t)all->count + 1) &&
                       (!shapes || LIST_RESERVE(&state->aspects, &state->aspects_capacity, (size_t)all->count + 1)) &&
                       order_pictures(all, choice->sort, choice->reverse, state->order, shapes ? state->aspects : NULL);
    state->has_aspects |= shapes && state->has_order;
    return state->has_order;
}

// Puts the places that match, or all if `matches` is NULL, in `out`, and returns their number.
static uint32_t select_places(const uint32_t *order, uint32_t count, const uint8_t *matches, uint32_t *out)
{
    if (!matches) {
        memcpy(out, order, count * sizeof *order);
        return count;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        out[kept] = order[i];
        kept += matches[order[i]];
    }
    return kept;
}

// Puts `places` in the table by folder. Folders come in the order of their first pictures.
static bool group(wall_layout *layout, const name_index *index, const uint32_t *places)
{
    uint32_t *next = calloc((size_t)index->folder_count + 1, sizeof *next);
    if (!next || !LIST_RESERVE(&layout->headings, &layout->heading_capacity, (size_t)index->folder_count + 1)) {
        free(next);
        return false;
    }
    uint32_t *folders = layout->table + layout->count; // Room that the rows take later.
    for (uint32_t i = 0, count = layout->count; i < count; i++)
        folders[i] = index->folder_of[places[i]];
    for (uint32_t i = 0, count = layout->count; i < count; i++)
        if (next[folders[i]]++ == 0)
            layout->headings[layout->heading_count++].first = folders[i];
    for (uint32_t i = 0, first = 0; i < layout->heading_count; i++) {
        uint32_t folder = layout->headings[i].first;
        layout->headings[i] = (layout_heading){.first = first, .count = next[folder]};
        next[folder] = first;
        first += layout->headings[i].count;
    }
    for (uint32_t i = 0, count = layout->count; i < count; i++)
        layout->table[next[folders[i]]++] = places[i];
    free(next);
    return true;
}

static bool fill_slots(arrangement *state, wall_layout *layout, const pictures *all, const arrangement_choice *choice)
{
    bool grouped = choice->layout == LAYOUT_FOLDERS, filtered = choice->filter[0] != '\0';
    if (!layout_reserve(layout, all->count) || !sort(state, all, choice) ||
        ((grouped || filtered) && !arrangement_index_names(state, all)) ||
        (filtered && !names_match(&state->index, all, choice->filter)))
        return false;
    layout->count = select_places(state->order, all->count, filtered ? state->index.matches : NULL,
                                  grouped ? layout->slots : layout->table);
    if (grouped && !group(layout, &state->index, layout->slots))
        return false;
    if (layout->count < all->count)
        memset(layout->slots, 0xff, all->count * sizeof *layout->slots);
    const uint32_t *places = layout->table;
    uint32_t *slots = layout->slots;
    for (uint32_t slot = 0, count = layout->count; slot < count; slot++) {
        __builtin_prefetch(&slots[places[slot + 32 < count ? slot + 32 : slot]], 1);
        slots[places[slot]] = slot;
    }
    return true;
}

bool arrangement_make(arrangement *state, const pictures *all, const arrangement_choice *choice, double shape,
                      uint32_t columns)
{
    wall_layout next = state->before;
    next.plain = choice_is_plain(choice);
    next.count = next.places = all->count;
    bool made = next.plain || fill_slots(state, &next, all, choice);
    if (made && choice->layout == LAYOUT_GRID)
        layout_grid(&next, shape, columns);
    else if (made && choice->layout == LAYOUT_POSITIONS)
        made = arrangement_map_positions(state, all) && scatter_lay_out(&state->map, &next);
    else if (made)
        made = layout_rows(&next, state->aspects, shape);
    state->before = made ? state->now : next;
    state->now = made ? next : state->now;
    return made;
}

void arrangement_free(arrangement *state)
{
    layout_free(&state->now);
    layout_free(&state->before);
    positions_free(state->table);
    names_free(&state->index);
    free(state->order);
    free(state->aspects);
    scatter_free(&state->map);
    *state = (arrangement){0};
}
