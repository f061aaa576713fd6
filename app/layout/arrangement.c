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
    state->has_groups = false;
    state->sort = choice->sort;
    state->reverse = choice->reverse;
    state->has_order = LIST_RESERVE(&state->order, &state->order_capacity, (size_t)all->count + 1) &&
                       (!shapes || LIST_RESERVE(&state->aspects, &state->aspects_capacity, (size_t)all->count + 1)) &&
                       order_pictures(all, choice->sort, choice->reverse, state->order, shapes ? state->aspects : NULL);
    state->has_aspects |= shapes && state->has_order;
    return state->has_order;
}

typedef struct sifting {
    const uint32_t *from;
    uint32_t *to;
    const uint32_t *folder_of;
    const uint8_t *matches;
    uint32_t kept[SHARES];
} sifting;

static void look_up_folders(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    (void)share;
    const sifting *work = user;
    for (uint32_t i = first; i < end; i++)
        work->to[i] = work->folder_of[work->from[i]];
}

// Folders come in the order of their first pictures. `folders` is room for a word a picture.
static bool group(arrangement *state, const pictures *all, uint32_t *folders)
{
    if (state->has_groups)
        return true;
    const name_index *index = &state->index;
    uint32_t *sizes = calloc(2 * (size_t)index->folder_count + 1, sizeof *sizes), count = all->count;
    if (!sizes || !LIST_RESERVE(&state->groups, &state->groups_capacity, (size_t)count + 1)) {
        free(sizes);
        return false;
    }
    shares_run(all->given, count, look_up_folders,
               &(sifting){.from = state->order, .to = folders, .folder_of = index->folder_of});
    for (uint32_t i = 0; i < count; i++)
        sizes[folders[i]]++;
    uint32_t *next = sizes + index->folder_count;
    for (uint32_t i = 0, taken = 0; i < count; i++) {
        uint32_t folder = folders[i];
        if (next[folder] == 0) {
            next[folder] = taken;
            taken += sizes[folder];
        }
        state->groups[next[folder]++] = state->order[i];
    }
    free(sizes);
    return state->has_groups = true;
}

static void sift(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    sifting *work = user;
    const uint8_t *matches = work->matches;
    uint32_t *to = work->to + first;
    for (const uint32_t *place = work->from + first, *last = work->from + end; place < last; place++) {
        *to = *place;
        to += matches[*place];
    }
    work->kept[share] = (uint32_t)(to - work->to) - first;
}

// Puts the places that match, or all if `matches` is NULL, in the table.
static void select_places(wall_layout *layout, const pictures *all, const uint32_t *order, const uint8_t *matches)
{
    if (!matches || !memchr(matches, 0, all->count)) {
        layout->count = all->count;
        memcpy(layout->table, order, all->count * sizeof *order);
        return;
    }
    sifting work = {.from = order, .to = layout->table, .matches = matches};
    shares_run(all->given, all->count, sift, &work);
    for (uint32_t share = 0; share < SHARES; layout->count += work.kept[share++])
        memmove(work.to + layout->count, work.to + share_start(all->count, share), work.kept[share] * sizeof *order);
}

static bool find_headings(wall_layout *layout, const name_index *index)
{
    if (!LIST_RESERVE(&layout->headings, &layout->heading_capacity, (size_t)index->folder_count + 1))
        return false;
    for (uint32_t first = 0, last = 0; first < layout->count; first = ++last) {
        // In strides that grow while they stay in the folder.
        uint32_t folder = index->folder_of[layout->table[first]];
        for (uint32_t stride = 1; stride > 0;) {
            bool inside = stride < layout->count - last && index->folder_of[layout->table[last + stride]] == folder;
            last += inside ? stride : 0;
            stride = inside ? 2 * stride : stride / 2;
        }
        layout->headings[layout->heading_count++] = (layout_heading){.first = first, .count = last + 1 - first};
    }
    return true;
}

static void note_slots(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    (void)share;
    const wall_layout *layout = user;
    const uint32_t *places = layout->table;
    uint32_t *slots = layout->slots;
    for (uint32_t slot = first; slot < end; slot++) {
        __builtin_prefetch(&slots[places[slot + 32 < end ? slot + 32 : slot]], 1);
        slots[places[slot]] = slot;
    }
}

static bool fill_slots(arrangement *state, wall_layout *layout, const pictures *all, const arrangement_choice *choice)
{
    bool grouped = choice->layout == LAYOUT_FOLDERS, filtered = choice->filter[0] != '\0';
    if (!layout_reserve(layout, all->count) || !sort(state, all, choice) ||
        ((grouped || filtered) && !arrangement_index_names(state, all)) ||
        (grouped && !group(state, all, layout->slots)) ||
        (filtered && !names_match(&state->index, all, choice->filter)))
        return false;
    select_places(layout, all, grouped ? state->groups : state->order, filtered ? state->index.matches : NULL);
    if (layout->count < all->count)
        memset(layout->slots, 0xff, all->count * sizeof *layout->slots);
    shares_run(all->given, layout->count, note_slots, layout);
    return !grouped || find_headings(layout, &state->index);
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
        made = arrangement_map_positions(state, all) && scatter_lay_out(&state->map, &next, all->given);
    else if (made)
        made = layout_rows(&next, state->aspects, shape, all->given);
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
    free(state->groups);
    free(state->aspects);
    scatter_free(&state->map);
    *state = (arrangement){0};
}
