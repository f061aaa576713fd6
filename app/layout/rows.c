// Justified rows. Groups are too short for rows as wide as the wall, so their rows are poured into columns.
#include "layout/layout.h"

#include "layout/list.h"
#include "layout/order.h"

#include <math.h>

_Static_assert(sizeof(layout_row) == WALL_ROW_WORDS * sizeof(uint32_t), "rows lie in the table as they are");

// Widths are summed in the steps of an aspect.
#define GAP ((uint32_t)(LAYOUT_GAP * ASPECT_ONE + 0.5))

enum { FEW = 4096, TRIES = 24 };

static const double tallest_row = 2;      // One that would have to be taller stays short of the edge.
static const double short_last_row = 0.8; // A last row that fills more than this is justified too.
static const double gutter = 0.04, heading_height = 0.035, least_heading = 0.3; // The first two, of a column's width.

typedef struct builder {
    wall_layout *layout;
    uint32_t *edges; // Until its row is justified, a slot has its aspect here.
    const uint16_t *aspects;
    uint64_t sums[SHARES]; // Of the aspects.
    double width;          // Of a column.
    bool trial;
    double height; // Of the rows so far.
    bool failed;
} builder;

static uint32_t whole(double units)
{
    return (uint32_t)(units * WALL_UNIT + 0.5);
}

static double heading_room(const builder *self)
{
    return fmax(self->width * heading_height, least_heading);
}

// Each of `count` equal parts of a strip gets the number of the first item that reaches into it. The shader starts from
// there. `ends` and `guesses` have `stride` words to an item.
static void make_guesses(const uint32_t *ends, uint32_t *guesses, size_t stride, uint32_t first, uint32_t count)
{
    double part = (double)ends[(first + count - 1) * stride] / count;
    // A guess is a little early, so that the shader's rounding cannot make it late.
    double per_part = 1 / part, slack = 0.05;
    for (uint32_t i = 0; i < count; i++)
        guesses[(first + i) * stride] = 0;
    for (uint32_t i = 0; i + 1 < count; i++) {
        uint32_t past = (uint32_t)(ends[(first + i) * stride] * per_part + slack) + 1;
        if (past < count)
            guesses[(first + past) * stride] = i + 1;
    }
    for (uint32_t i = 0, guess = 0; i < count; i++) {
        guess = guesses[(first + i) * stride] > guess ? guesses[(first + i) * stride] : guess;
        guesses[(first + i) * stride] = guess;
    }
}

// `sum` is of their aspects.
static void add_row(builder *self, uint32_t first, uint32_t count, uint64_t sum, bool last)
{
    double height = (self->width - count * LAYOUT_GAP) * ASPECT_ONE / (double)sum;
    height = last && height * short_last_row > 1 ? 1 : fmin(height, tallest_row);
    self->height += height + LAYOUT_GAP;
    wall_layout *layout = self->layout;
    if (self->trial || self->failed ||
        (self->failed = !LIST_RESERVE(&layout->table, &layout->capacity, layout_columns_at(layout) + WALL_ROW_WORDS)))
        return;
    self->edges = layout->table + layout->count;
    uint32_t width = whole((double)sum * height / ASPECT_ONE + count * LAYOUT_GAP);
    ((layout_row *)(layout->table + layout_rows_at(layout)))[layout->rows++] =
        (layout_row){.bottom = whole(height + LAYOUT_GAP), .width = width, .first = first, .count = count};
}

static void justify(uint32_t *edges, const layout_row *row)
{
    uint32_t *first = edges + (size_t)row->first * WALL_EDGE_WORDS, *end = first + (size_t)row->count * WALL_EDGE_WORDS;
    uint32_t sum = 0;
    for (uint32_t *edge = first; edge < end; edge += WALL_EDGE_WORDS)
        *edge = sum += *edge;
    const double gap = LAYOUT_GAP * WALL_UNIT, scale = (row->width - row->count * gap) / sum;
    for (size_t i = 0, count = row->count; i < count; i++)
        first[i * WALL_EDGE_WORDS] =
            (uint32_t)(first[i * WALL_EDGE_WORDS] * scale + (double)(uint32_t)(i + 1) * gap + 0.5);
    make_guesses(edges, edges + 1, WALL_EDGE_WORDS, row->first, row->count);
    for (uint32_t *edge = first, left = row->left; left > 0 && edge < end; edge += WALL_EDGE_WORDS)
        *edge += left;
}

// Rows hold about as many each, so a share of the slots stands for one of the rows.
static void justify_share(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    const wall_layout *layout = user;
    first = share_start(layout->rows, share);
    end = share_start(layout->rows, share + 1);
    for (const layout_row *rows = (const layout_row *)(layout->table + layout_rows_at(layout)); first < end; first++)
        justify(layout->table + layout->count, &rows[first]);
}

// A row ends where it comes nearest to the width.
static void break_group(builder *self, uint32_t slot, uint32_t end)
{
    uint64_t width = (uint64_t)(self->width * ASPECT_ONE);
    while (slot < end) {
        uint32_t first = slot;
        uint64_t taken = 0;
        for (; slot < end; slot++) {
            uint32_t next = self->edges[(size_t)slot * WALL_EDGE_WORDS] + GAP;
            if (taken + next / 2 > width && slot > first)
                break;
            taken += next;
        }
        add_row(self, first, slot - first, taken - (uint64_t)GAP * (slot - first), slot == end);
    }
}

static void break_all(builder *self)
{
    const wall_layout *layout = self->layout;
    self->height = (double)layout->heading_count * heading_room(self);
    if (layout->heading_count == 0)
        break_group(self, 0, layout->count);
    for (size_t i = 0; i < layout->heading_count; i++)
        break_group(self, layout->headings[i].first, layout->headings[i].first + layout->headings[i].count);
}

// With few pictures, a row more or less matters, so the width that shows them largest is sought.
static double best_width(builder self, double shape)
{
    double first = self.width, best = first, largest = 0;
    self.trial = true;
    for (int i = 0; i < TRIES; i++) {
        self.width = first * (0.75 + 0.75 * i / TRIES);
        break_all(&self);
        double size = fmin(shape / self.width, 1 / self.height);
        best = size > largest ? self.width : best;
        largest = fmax(size, largest);
    }
    return best;
}

// Sets the tops of the rows from `number` on, until the column is about `limit` high. Returns the first that is left.
static uint32_t pour_column(const builder *self, uint32_t number, size_t *heading, uint32_t left, double limit)
{
    wall_layout *layout = self->layout;
    layout_row *rows = (layout_row *)(layout->table + layout_rows_at(layout));
    uint32_t y = 0, room = whole(heading_room(self));
    for (; number < layout->rows && y < limit * WALL_UNIT; number++) {
        layout_row *row = &rows[number];
        if (*heading < layout->heading_count && layout->headings[*heading].first == row->first) {
            layout->headings[(*heading)++].room =
                (rectangle){(double)left / WALL_UNIT + LAYOUT_GAP / 2, (double)y / WALL_UNIT, self->width - LAYOUT_GAP,
                            (double)room / WALL_UNIT};
            y += room;
        }
        row->top = y;
        y = row->bottom += y;
        row->left = left;
        layout->bounds.width = fmax(layout->bounds.width, (double)(left + row->width) / WALL_UNIT);
    }
    layout->bounds.height = fmax(layout->bounds.height, (double)y / WALL_UNIT);
    return number;
}

static uint32_t best_column_count(const builder *self, double shape)
{
    double pitch = self->width * (1 + gutter), fewer = fmax(floor(sqrt(shape * self->height / pitch)), 1);
    bool more = shape / (pitch * (fewer + 1)) > fewer / self->height;
    return self->layout->heading_count > 1 ? (uint32_t)fewer + more : 1;
}

static bool pour(builder *self, double shape)
{
    wall_layout *layout = self->layout;
    uint32_t columns = best_column_count(self, shape);
    layout->column_pitch = whole(self->width * (1 + gutter));
    if (!LIST_RESERVE(&layout->table, &layout->capacity,
                      layout_columns_at(layout) + (size_t)columns * WALL_COLUMN_WORDS))
        return false;
    layout_row *rows = (layout_row *)(layout->table + layout_rows_at(layout));
    size_t heading = 0;
    double left_over = self->height;
    for (uint32_t first = 0; first < layout->rows; layout->columns++) {
        // Half a row short of an equal share, so that it ends nearest to that.
        double limit =
            layout->columns + 1 < columns ? fmax(left_over / (columns - layout->columns) - 0.5, 0.1) : HUGE_VAL;
        uint32_t end = pour_column(self, first, &heading, layout->columns * layout->column_pitch, limit);
        uint32_t *column = layout->table + layout_columns_at(layout) + (size_t)layout->columns * WALL_COLUMN_WORDS;
        column[0] = first;
        column[1] = end - first;
        column[2] = rows[end - 1].bottom;
        uint32_t *words = layout->table + layout_rows_at(layout);
        make_guesses(words + offsetof(layout_row, bottom) / sizeof *words,
                     words + offsetof(layout_row, guess) / sizeof *words, WALL_ROW_WORDS, first, end - first);
        left_over -= (double)column[2] / WALL_UNIT;
        first = end;
    }
    layout->words = layout_columns_at(layout) + (size_t)layout->columns * WALL_COLUMN_WORDS;
    return true;
}

static void gather_aspects(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    builder *self = user;
    uint64_t sum = 0;
    for (size_t slot = first; slot < end; slot++)
        sum += self->edges[slot * WALL_EDGE_WORDS] = self->aspects[self->layout->table[slot]];
    self->sums[share] = sum;
}

bool layout_rows(wall_layout *layout, const uint16_t *aspects, double shape, const settings *given)
{
    if (layout->count == 0) {
        layout_grid(layout, shape, 0);
        return true;
    }
    layout->mode = WALL_ROWS;
    layout->unit = WALL_UNIT;
    layout->columns = layout->rows = 0;
    layout->bounds = (rectangle){0};
    builder self = {.layout = layout, .edges = layout->table + layout->count, .aspects = aspects};
    shares_run(given, layout->count, gather_aspects, &self);
    uint64_t sum = 0;
    for (int share = 0; share < SHARES; share++)
        sum += self.sums[share];
    double area = ((double)sum / ASPECT_ONE + layout->count * LAYOUT_GAP) * (1 + LAYOUT_GAP);
    shape = fmin(fmax(shape, 1.0 / 8), 8); // Keeps every coordinate within 31 bits.
    self.width = fmax(sqrt(area * shape), 1);
    // A column suits a group of the mean size, in about the shape of a screen.
    if (layout->heading_count > 1)
        self.width = fmin(self.width, fmax(sqrt(2 * area / (double)layout->heading_count), 5));
    else if (layout->count <= FEW)
        self.width = best_width(self, shape);
    break_all(&self);
    if (self.failed || !pour(&self, shape))
        return false;
    shares_run(given, layout->count, justify_share, layout);
    return true;
}
