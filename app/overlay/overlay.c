#include "overlay/overlay.h"

#include "cli/message.h"
#include "layout/list.h"
#include "overlay/tables.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    SHAPE_WORDS = sizeof(overlay_shape) / sizeof(uint32_t),
    // A buffer that grows makes the renderer wait, so these start with room for most uses.
    LEAST_PIXELS = 1 << 19,
    LEAST_TABLE = 1 << 15,
    MOST_LABELS = 1024,
    MOST_TILES = 65535, // The work groups that any device takes.
    MARGIN = 64,        // A box is cut this far outside the frame, where neither its border nor its corners show.
};

static bool resize(overlay_words *list, size_t count, size_t least)
{
    if (!LIST_RESERVE(&list->words, &list->capacity, count > least ? count : least))
        return false;
    list->count = count;
    return true;
}

// Notes that these words of `list` are new.
static void publish(wall_words *copy, const overlay_words *list, size_t from, size_t to)
{
    if (copy->room != list->capacity) {
        *copy = (wall_words){list->words, list->capacity, 0, list->count};
    } else if (from < to) {
        bool clean = copy->changed_from >= copy->changed_to;
        copy->changed_from = clean || from < copy->changed_from ? from : copy->changed_from;
        copy->changed_to = clean || to > copy->changed_to ? to : copy->changed_to;
    }
}

void overlay_begin(overlay *layer, frame_size frame)
{
    // Once most labels are out of use, the rest are drawn again.
    if (layer->label_count > MOST_LABELS || layer->pixels.count > 2 * layer->pixels_asked + LEAST_PIXELS / 2)
        layer->label_count = layer->pixels.count = 0;
    layer->frame = frame;
    layer->shape_count = layer->pixels_asked = 0;
}

static void add(overlay *layer, overlay_shape shape)
{
    if (shape.width <= 0 || shape.height <= 0 || shape.x + shape.width <= 0 || shape.y + shape.height <= 0 ||
        shape.x >= (int32_t)layer->frame.width || shape.y >= (int32_t)layer->frame.height)
        return;
    if (LIST_RESERVE(&layer->shapes, &layer->shape_capacity, layer->shape_count + 1))
        layer->shapes[layer->shape_count++] = shape;
    else
        layer->exhausted = true;
}

static int32_t near_frame(double at, uint32_t side, double margin)
{
    return (int32_t)lround(fmin(fmax(at, -margin), side + margin));
}

void overlay_box(overlay *layer, rectangle area, uint32_t colour, double radius, double border)
{
    int32_t x = near_frame(area.x, layer->frame.width, MARGIN), y = near_frame(area.y, layer->frame.height, MARGIN);
    int32_t width = near_frame(area.x + area.width, layer->frame.width, MARGIN) - x;
    int32_t height = near_frame(area.y + area.height, layer->frame.height, MARGIN) - y;
    add(layer, (overlay_shape){x, y, width, height, colour, (int32_t)fmin(radius, fmin(width, height) / 2),
                               (int32_t)ceil(border), OVERLAY_NO_LABEL, 0});
}

static overlay_label draw_label(overlay *layer, const char *line, text_style style, uint64_t hash)
{
    overlay_label label = {.hash = hash, .start = (uint32_t)layer->pixels.count};
    text_set(layer->fonts, line, style, &label.width, &label.height);
    size_t area = (size_t)label.width * (size_t)label.height;
    if (!LIST_RESERVE(&layer->labels, &layer->label_capacity, layer->label_count + 1) ||
        !resize(&layer->pixels, label.start + area, LEAST_PIXELS)) {
        layer->exhausted = true;
        return (overlay_label){0};
    }
    text_draw(layer->fonts, memset(layer->pixels.words + label.start, 0, area * sizeof(uint32_t)));
    publish(&layer->drawing.labels, &layer->pixels, label.start, layer->pixels.count);
    layer->changed = true;
    return layer->labels[layer->label_count++] = label;
}

overlay_label overlay_set(overlay *layer, const char *line, text_style style)
{
    if (!*line || !text_ready(layer->fonts))
        return (overlay_label){0};
    uint64_t hash = XXH3_64bits_withSeed(line, strlen(line), XXH3_64bits(&style, sizeof style));
    size_t known = 0;
    while (known < layer->label_count && layer->labels[known].hash != hash)
        known++;
    overlay_label label = known < layer->label_count ? layer->labels[known] : draw_label(layer, line, style, hash);
    layer->pixels_asked += (size_t)label.width * (size_t)label.height;
    return label;
}

void overlay_put(overlay *layer, overlay_label label, point at, double width, uint32_t colour)
{
    add(layer, (overlay_shape){near_frame(at.x, layer->frame.width, label.width),
                               near_frame(at.y, layer->frame.height, label.height), (int32_t)fmin(width, label.width),
                               label.height, colour, 0, 0, label.start, label.width});
}

static int32_t tiles_along(uint32_t side)
{
    return ((int32_t)side + OVERLAY_TILE - 1) / OVERLAY_TILE;
}

// Moves on the cursor of each tile that a shape touches. With `lists`, it first leaves the shape's `record` there.
static size_t enter(overlay *layer, const overlay_shape *shape, uint32_t *lists, uint32_t record)
{
    int32_t columns = tiles_along(layer->frame.width), rows = tiles_along(layer->frame.height);
    int32_t right = shape->x + shape->width, bottom = shape->y + shape->height, rim = shape->border + shape->radius;
    size_t count = 0;
    for (int32_t row = shape->y > 0 ? shape->y / OVERLAY_TILE : 0; row < rows && row * OVERLAY_TILE < bottom; row++) {
        bool between =
            shape->border > 0 && row * OVERLAY_TILE >= shape->y + rim && (row + 1) * OVERLAY_TILE <= bottom - rim;
        for (int32_t column = shape->x > 0 ? shape->x / OVERLAY_TILE : 0;
             column < columns && column * OVERLAY_TILE < right; column++) {
            if (between && column * OVERLAY_TILE >= shape->x + rim && (column + 1) * OVERLAY_TILE <= right - rim)
                continue;
            uint32_t *cursor = &layer->tiles.words[row * columns + column];
            if (lists)
                lists[*cursor] = record;
            ++*cursor;
            count++;
        }
    }
    return count;
}

// Writes the tiles' records, the shapes' and the lists, in that order.
static bool draft_table(overlay *layer, uint32_t *used_tiles)
{
    size_t columns = (size_t)tiles_along(layer->frame.width), all = columns * (size_t)tiles_along(layer->frame.height);
    if (!resize(&layer->tiles, all, 1))
        return false;
    uint32_t *tiles = memset(layer->tiles.words, 0, all * sizeof *tiles);
    size_t entries = 0, used = 0;
    for (size_t i = 0; i < layer->shape_count; i++)
        entries += enter(layer, &layer->shapes[i], NULL, 0);
    for (size_t i = 0; i < all; i++)
        used += tiles[i] > 0;
    size_t shapes_at = used * OVERLAY_TILE_WORDS, lists_at = shapes_at + layer->shape_count * SHAPE_WORDS;
    if (!resize(&layer->draft, lists_at + entries, 1))
        return false;
    uint32_t *draft = layer->draft.words, *record = draft, next = (uint32_t)lists_at;
    for (size_t i = 0; i < all; i++) {
        if (tiles[i] == 0)
            continue;
        const uint32_t words[OVERLAY_TILE_WORDS] = {(uint32_t)(i % columns * OVERLAY_TILE),
                                                    (uint32_t)(i / columns * OVERLAY_TILE), next, next + tiles[i]};
        record = mempcpy(record, words, sizeof words);
        tiles[i] = next;
        next = words[3];
    }
    for (size_t i = 0; i < layer->shape_count; i++) {
        memcpy(draft + shapes_at + i * SHAPE_WORDS, &layer->shapes[i], sizeof *layer->shapes);
        enter(layer, &layer->shapes[i], draft, (uint32_t)(shapes_at + i * SHAPE_WORDS));
    }
    *used_tiles = (uint32_t)(used < MOST_TILES ? used : MOST_TILES);
    return true;
}

bool overlay_end(overlay *layer)
{
    uint32_t tiles = 0;
    size_t old_count = layer->table.count;
    if (layer->exhausted || !draft_table(layer, &tiles) || !resize(&layer->table, layer->draft.count, LEAST_TABLE) ||
        !resize(&layer->pixels, layer->pixels.count, LEAST_PIXELS))
        return complain("out of memory");
    const uint32_t *draft = layer->draft.words;
    uint32_t *table = layer->table.words;
    size_t from = 0, to = layer->draft.count;
    while (from < to && from < old_count && draft[from] == table[from])
        from++;
    while (to > from && to <= old_count && draft[to - 1] == table[to - 1])
        to--;
    memcpy(table + from, draft + from, (to - from) * sizeof *table);
    publish(&layer->drawing.table, &layer->table, from, to);
    publish(&layer->drawing.labels, &layer->pixels, 0, 0);
    layer->changed |= from < to || tiles != layer->drawing.tiles;
    layer->drawing.tiles = tiles;
    return true;
}

void overlay_sent(overlay *layer)
{
    layer->changed = false;
    if (layer->drawing.tiles > 0)
        layer->drawing.table.changed_to = layer->drawing.labels.changed_to = 0;
}

void overlay_free(overlay *layer)
{
    text_close(layer->fonts);
    free(layer->shapes);
    free(layer->labels);
    free(layer->pixels.words);
    free(layer->table.words);
    free(layer->draft.words);
    free(layer->tiles.words);
}
