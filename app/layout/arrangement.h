// From pictures and the user's choices to a layout. What a change leaves as it was is not worked out again.
#ifndef ARRANGEMENT_H
#define ARRANGEMENT_H

#include "layout/names.h"
#include "layout/order.h"
#include "layout/positions.h"
#include "layout/scatter.h"

// In the order of --layout's choices.
typedef enum layout_kind { LAYOUT_GRID, LAYOUT_ROWS, LAYOUT_FOLDERS, LAYOUT_POSITIONS, LAYOUT_KINDS } layout_kind;

enum { FILTER_BYTES = 1024 };

typedef struct arrangement_choice {
    layout_kind layout;
    sort_key sort;
    bool reverse;
    char filter[FILTER_BYTES]; // Words, as for names_match.
} arrangement_choice;

// Whether the layout depends on the pictures' sizes, dates or colours, and whether on anything but their number.
bool choice_needs_facts(const arrangement_choice *choice);
bool choice_is_plain(const arrangement_choice *choice);

// Start it zeroed.
typedef struct arrangement {
    wall_layout now, before;
    positions *table; // For LAYOUT_POSITIONS. The caller sets it, and it is freed with the rest.

    // What was worked out last. Each `has_` is cleared when the pictures change.
    bool has_names, has_order, has_groups, has_aspects, has_map;
    name_index index;
    sort_key sort;
    bool reverse;
    uint32_t *order, *groups; // The places as sorted; and the same, folder by folder.
    uint16_t *aspects;
    size_t order_capacity, groups_capacity, aspects_capacity;
    scatter map;
} arrangement;

void arrangement_facts_changed(arrangement *state);
void arrangement_places_changed(arrangement *state);

// These return false if memory runs out.
// Makes `now`, and keeps the last one as `before`. `shape` and `columns` are as for layout_grid.
bool arrangement_make(arrangement *state, const pictures *all, const arrangement_choice *choice, double shape,
                      uint32_t columns);
// Does ahead of time what the first filter, or the first layout by position, would.
bool arrangement_index_names(arrangement *state, const pictures *all);
bool arrangement_map_positions(arrangement *state, const pictures *all);
void arrangement_free(arrangement *state);

#endif
