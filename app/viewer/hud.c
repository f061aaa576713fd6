#include "viewer/hud.h"

#include "cli/message.h"
#include "layout/list.h"
#include "wall/browse.h"

#include <math.h>
#include <string.h>

#define INK 0xffffffffU
#define FAINT_INK 0xffb4b4b8U
#define PAPER 0xec101012U
#define SHADOW 0xc0000000U
#define ACCENT 0xffffc233U

enum { MOST_ROWS = 40, MOST_HEADINGS = 256, MOST_DOTS = 1 << 15 };

// In pixels of an ordinary screen.
static const double text_size = 14, margin = 10, mark_border = 3, dot_size = 8;
static const double least_outlined = 24; // Smaller pictures are marked with a dot.
static const double figures_seconds = 0.25, slowest_figures_seconds = 2;

typedef struct painter {
    hud *self;
    overlay *layer;
    const viewer *state;
    const wall *scene;
    double scale, width, height;
} painter;

typedef struct panel {
    double size; // Of its text.
    struct panel_row {
        overlay_label left, right;
        uint32_t left_colour, right_colour;
    } rows[MOST_ROWS];
    size_t count;
} panel;

static text_style style_of(const painter *with, double size, bool bold)
{
    return (text_style){(int32_t)lround(size), (int32_t)(with->width - 2 * margin * with->scale - 2 * size), bold};
}

// A row of two parts is a faint label and its value, unless it is `bold`.
static void add_row(const painter *with, panel *box, const char *left, const char *right, bool bold)
{
    if (box->count < MOST_ROWS)
        box->rows[box->count++] = (struct panel_row){overlay_set(with->layer, left, style_of(with, box->size, bold)),
                                                     overlay_set(with->layer, right, style_of(with, box->size, false)),
                                                     bold ? INK : FAINT_INK, bold ? FAINT_INK : INK};
}

// `side` is from 0 to 1 across and down, and `below` is room that another panel has taken. Returns where it is.
static rectangle put_panel(const painter *with, const panel *box, point side, double below)
{
    double column = 0, width = 0, height = 0, pad = round(box->size * 0.55), edge = margin * with->scale;
    for (const struct panel_row *row = box->rows; row < box->rows + box->count; row++)
        column = row->right.width > 0 ? fmax(column, row->left.width + box->size) : column;
    for (const struct panel_row *row = box->rows; row < box->rows + box->count; row++) {
        width = fmax(width, row->right.width > 0 ? column + row->right.width : row->left.width);
        height += fmax(row->left.height, row->right.height);
    }
    if (height == 0)
        return (rectangle){0};
    rectangle area = {.width = fmin(width + 3 * pad, with->width - 2 * edge), .height = height + 2 * pad};
    area.x = round(edge + (with->width - 2 * edge - area.width) * side.x);
    area.y = round(edge + below + (with->height - 2 * edge - area.height) * side.y);
    overlay_box(with->layer, area, PAPER, pad, 0);
    point at = {area.x + 1.5 * pad, area.y + pad};
    for (const struct panel_row *row = box->rows; row < box->rows + box->count; row++) {
        overlay_put(with->layer, row->left, at, area.width - 2 * pad, row->left_colour);
        overlay_put(with->layer, row->right, (point){at.x + column, at.y}, area.width - 2 * pad - column,
                    row->right_colour);
        at.y += fmax(row->left.height, row->right.height);
    }
    return area;
}

static rectangle put_line(const painter *with, const char *text, uint32_t colour, point side, double below)
{
    panel box = {.size = text_size * with->scale};
    add_row(with, &box, text, "", false);
    box.rows[0].left_colour = colour;
    return put_panel(with, &box, side, below);
}

static double room_below(const painter *with, rectangle area)
{
    return area.height > 0 ? area.y + area.height - margin * with->scale / 2 : 0;
}

static void put_headings(const painter *with)
{
    browse_heading headings[MOST_HEADINGS];
    size_t count = browse_headings(with->scene, 2 * with->scale, headings, MOST_HEADINGS);
    rectangle last = {0};
    for (const browse_heading *heading = headings; heading < headings + count; heading++) {
        // Sizes come in steps, so that a zoom draws few of them. Small ones overlap their pictures, on a backing.
        const rectangle *room = &heading->room;
        double size = 2 * round(fmin(fmax(room->height / with->scale * 0.6, 10), 24) / 2) * with->scale;
        rectangle area = {room->x, room->y, room->width, 1.3 * size};
        area.y += fmax(room->height - area.height, 0) * 0.8;
        if (room->width < 4 * size || (last.width > 0 && fabs(last.x - area.x) < 1 && area.y < last.y + last.height))
            continue;
        last = area;
        char title[READOUT_BYTES];
        (void)snprintf(title, sizeof title, "%.*s", (int)heading->length, heading->title);
        overlay_label name = overlay_set(with->layer, title, style_of(with, size, true));
        overlay_label number = overlay_set(with->layer, NUMBER(heading->count), style_of(with, size, false));
        double pad = round(size / 3), both = name.width + number.width + 4 * pad;
        area.width = fmin(area.width, both <= area.width ? both : name.width + 2 * pad);
        area.height = name.height;
        area.x = fmax(area.x, fmin(0, room->x + room->width - area.width)); // It stays in view as long as it can.
        overlay_box(with->layer, area, PAPER, pad, 0);
        overlay_put(with->layer, name, (point){area.x + pad, area.y}, area.width - pad, INK);
        if (both <= area.width)
            overlay_put(with->layer, number, (point){area.x + name.width + 3 * pad, area.y}, number.width, FAINT_INK);
    }
}

// A border and a badge, each with a dark edge that sets it off from a picture of its own colour.
static bool outline_mark(void *user, uint32_t slot, rectangle cell)
{
    (void)cell;
    const painter *with = user;
    const wall *scene = with->scene;
    if (!marks_has(&with->state->marked, scene, browse_at(scene, slot)))
        return true;
    rectangle area = camera_project(&scene->eye, wall_picture_in(scene, &scene->arranged.now, slot));
    double side = fmin(area.width, area.height), border = fmax(fmin(mark_border * with->scale, round(side / 12)), 1);
    double badge = 16 * with->scale, inset = 2 * border + 1;
    overlay_box(with->layer, area, SHADOW, 0, border + 1);
    overlay_box(with->layer, area, ACCENT, 0, border);
    if (side < 4 * badge || area.x + area.width < 2 * badge || area.y > with->height - 2 * badge)
        return true;
    // It stays in view when the borders are not.
    point at = {fmin(area.x + area.width, with->width) - inset - badge, fmax(area.y, 0) + inset};
    if (at.x > area.x && at.y + badge < area.y + area.height) {
        overlay_box(with->layer, (rectangle){at.x - 1, at.y - 1, badge + 2, badge + 2}, SHADOW, badge, 0);
        overlay_box(with->layer, (rectangle){at.x, at.y, badge, badge}, ACCENT, badge, 0);
    }
    return true;
}

// At most one in each square of their size. Of very many marks, it takes a sample.
static bool put_dots(const painter *with)
{
    const wall *scene = with->scene;
    const marks *set = &with->state->marked;
    double size = round(dot_size * with->scale);
    size_t columns = (size_t)(with->width / size) + 1, squares = columns * ((size_t)(with->height / size) + 1);
    if (!LIST_RESERVE(&with->self->dotted, &with->self->dotted_capacity, squares))
        return complain("out of memory");
    bool *dotted = memset(with->self->dotted, 0, squares * sizeof *dotted);
    size_t cursor = 0;
    for (uint32_t place = 0; (place = marks_next(set, scene, &cursor)) != TXF_NONE; cursor += set->count / MOST_DOTS) {
        uint32_t slot = browse_rank(scene, place);
        if (slot == TXF_NONE)
            continue;
        rectangle cell = camera_project(&scene->eye, layout_cell(&scene->arranged.now, slot));
        point at = {cell.x + cell.width / 2, cell.y + cell.height / 2};
        if (at.x < 0 || at.y < 0 || at.x >= with->width || at.y >= with->height)
            continue;
        bool *square = &dotted[(size_t)(at.y / size) * columns + (size_t)(at.x / size)];
        if (*square)
            continue;
        *square = true;
        overlay_box(with->layer, (rectangle){at.x - size / 2 - 1, at.y - size / 2 - 1, size + 2, size + 2}, SHADOW,
                    size, 0);
        overlay_box(with->layer, (rectangle){at.x - size / 2, at.y - size / 2, size, size}, ACCENT, size, 0);
    }
    return true;
}

static bool put_marks(painter *with)
{
    const wall *scene = with->scene;
    if (with->state->marked.count == 0 || scene->trip.count > 0)
        return true;
    if (scene->eye.scale < least_outlined * with->scale)
        return put_dots(with);
    layout_visit(&scene->arranged.now, camera_area(&scene->eye), outline_mark, with);
    return true;
}

static rectangle put_caption(const painter *with)
{
    uint32_t place = viewer_subject(with->state);
    const char *name =
        place == TXF_NONE || with->state->captionless ? NULL : wall_picture_at(with->scene, place).file.name;
    if (!name || browse_rank(with->scene, place) == TXF_NONE)
        return (rectangle){0};
    // In a narrow window it shrinks a little before it is cut short.
    panel box = {.size = fmin(fmax(floor(with->width / 46), 0.7 * text_size * with->scale), text_size * with->scale)};
    char details[READOUT_BYTES];
    add_row(with, &box, name, "", true);
    readout_details(with->state, place, details);
    add_row(with, &box, details, "", false);
    box.rows[0].left_colour = marks_has(&with->state->marked, with->scene, place) ? ACCENT : INK;
    return put_panel(with, &box, (point){0, 1}, 0);
}

static rectangle put_filter(const painter *with)
{
    const viewer *state = with->state;
    if (!state->typing && !state->filter[0])
        return (rectangle){0};
    char count[READOUT_BYTES];
    (void)snprintf(count, sizeof count, "%s of %s", NUMBER(browse_count(with->scene)), NUMBER(with->scene->all.count));
    panel box = {.size = (text_size + 2) * with->scale};
    add_row(with, &box, state->filter[0] ? state->filter : "Type part of a name", count, state->filter[0]);
    rectangle area = put_panel(with, &box, (point){0, 0}, 0);
    if (state->typing)
        overlay_box(with->layer, area, ACCENT, round(box.size * 0.55), with->scale);
    return area;
}

// Each line of `text` is a row. Its second part starts after a tab, or else at `column`.
static void put_table(const painter *with, const char *text, size_t column, point side, double below)
{
    double rows = 2;
    for (const char *next = text; (next = strchr(next, '\n')); next++)
        rows++;
    double fitting = fmin((with->height - below) / (rows * 1.4), with->width / 42);
    panel box = {.size = fmax(fmin(text_size * with->scale, floor(fitting)), 7)};
    for (const char *end = NULL; (end = strchr(text, '\n')); text = end + 1) {
        char line[READOUT_BYTES];
        (void)snprintf(line, sizeof line, "%.*s", (int)(end - text), text);
        char *split = column > 0 ? line + column - 1 : strchrnul(line, '\t'), *second = split + (*split != '\0');
        for (*split = '\0'; split > line && split[-1] == ' ';)
            *--split = '\0';
        add_row(with, &box, line + strspn(line, " "), second, column > 0);
    }
    put_panel(with, &box, side, below);
}

// Slow frames must not be drawn one after another for the figures' sake.
static double figures_due(const hud *self)
{
    return self->figures_at + fmin(fmax(4 * self->frame_seconds, figures_seconds), slowest_figures_seconds);
}

// Figures that changed with every frame would call for the next one, and could not be read.
static void refresh_figures(hud *self, const viewer *state, double now)
{
    readout fresh;
    readout_figures(state, self->frame_seconds, &fresh);
    const readout *old = &self->figures;
    self->stale = strcmp(fresh.progress, old->progress) != 0 || strcmp(fresh.statistics, old->statistics) != 0;
    if (self->stale && (now >= figures_due(self) || !*fresh.statistics != !*old->statistics)) {
        self->figures = fresh;
        self->figures_at = now;
        self->stale = false;
    }
    self->stale |= !state->scene->found.stats.scanned; // A scan of a slow share may be silent for long.
}

static void put_panels(const painter *with)
{
    const viewer *state = with->state;
    const readout *figures = &with->self->figures;
    rectangle caption = put_caption(with);
    char marked[READOUT_BYTES];
    (void)snprintf(marked, sizeof marked, "%s marked", NUMBER(state->marked.count));
    bool crowded = caption.width > with->width - 12 * text_size * with->scale;
    put_line(with, state->marked.count > 0 ? marked : "", ACCENT, (point){1, 1},
             crowded ? -caption.height - margin * with->scale / 2 : 0);
    put_line(with, state->notice, INK, (point){0, 0}, room_below(with, put_filter(with)));
    rectangle bar = put_line(with, figures->progress, INK, (point){1, 0}, 0);
    double inset = margin * with->scale;
    overlay_box(with->layer,
                (rectangle){bar.x + inset, bar.y + bar.height - inset / 2, (bar.width - 2 * inset) * figures->done,
                            2 * with->scale},
                ACCENT, 0, 0);
    put_table(with, figures->statistics, 0, (point){1, 0}, room_below(with, bar));
}

bool hud_compose(hud *self, const viewer *state, double now)
{
    const camera *eye = &state->scene->eye;
    painter with = {self, &self->layer, state, state->scene, state->scale, eye->width, eye->height};
    refresh_figures(self, state, now);
    overlay_begin(&self->layer, (frame_size){eye->width, eye->height});
    if (!put_marks(&with))
        return false;
    put_headings(&with);
    if (state->helping)
        put_table(&with, VIEWER_HELP, VIEWER_HELP_COLUMN, (point){0.5, 0.5}, 0);
    else
        put_panels(&with);
    return overlay_end(&self->layer);
}

double hud_wait(const hud *self, double now)
{
    double due = figures_due(self) - now;
    return !self->stale ? HUGE_VAL : due > 0 ? due : figures_seconds;
}

void hud_free(hud *self)
{
    overlay_free(&self->layer);
    free(self->dotted);
}
