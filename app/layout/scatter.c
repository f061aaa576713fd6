#include "layout/scatter.h"

#include "layout/list.h"
#include "layout/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CURVE_BITS = 19, // For each axis. Points nearer than one such step are on one spot.
    STEP = 512,      // Whole coordinates for it.
    REACH = 8,       // Neighbours are sought this far either way along a curve that fills the plane.
    CROWD = 4,       // A square shrinks until it lies over no more than about this many. A pile shows as many.
    SAMPLES = 4096,
    PLACE_BITS = 64 - 2 * CURVE_BITS,
};

static const double far_out = 3;        // Times the size of the bulk.
static const double rim = 0.06;         // Of that size: where outliers go.
static const double largest_band = 0.2; // Of the map's area.

static bool is_placed(point at)
{
    return !isnan(at.x);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The box of all but the outermost fiftieth on each side.
static rectangle bulk_of(const point *points, uint32_t count, uint32_t placed)
{
    double xs[SAMPLES], ys[SAMPLES];
    size_t taken = 0;
    for (uint32_t place = 0, seen = 0, every = (placed + SAMPLES - 1) / SAMPLES; place < count; place++) {
        if (is_placed(points[place]) && seen++ % every == 0) {
            xs[taken] = points[place].x;
            ys[taken++] = points[place].y;
        }
    }
    qsort(xs, taken, sizeof *xs, compare_doubles);
    qsort(ys, taken, sizeof *ys, compare_doubles);
    size_t low = taken < 8 ? 0 : 1 + taken / 50, high = taken - 1 - low;
    return (rectangle){xs[low], ys[low], xs[high] - xs[low], ys[high] - ys[low]};
}

// The box of the points in `fence`, which has no limit if it has no size.
static rectangle box_within(const point *points, uint32_t count, rectangle fence, uint32_t *outside)
{
    point least = {HUGE_VAL, HUGE_VAL}, most = {-HUGE_VAL, -HUGE_VAL};
    for (const point *at = points; at < points + count; at++) {
        if (!is_placed(*at))
            continue;
        if (fence.width > 0 && !rectangles_touch(fence, (rectangle){at->x, at->y, 0, 0})) {
            ++*outside;
            continue;
        }
        least = (point){fmin(least.x, at->x), fmin(least.y, at->y)};
        most = (point){fmax(most.x, at->x), fmax(most.y, at->y)};
    }
    return (rectangle){least.x, least.y, most.x - least.x, most.y - least.y};
}

// Keeps the order of what lies outside, but within the rim.
static double bring_in(double at, double start, double length, double size)
{
    double inside = fmin(fmax(at, start), start + length), beyond = fabs(at - inside) / size;
    return beyond > 0 ? inside + copysign(size * rim * (1 - 1 / (1 + log1p(beyond))), at - inside) : at;
}

// One stray point must not shrink all the others to a dot. Returns their box.
static rectangle tame(scatter *map, point *points)
{
    rectangle bulk = bulk_of(points, map->count, map->count - map->unplaced);
    double margin = far_out * fmax(bulk.width, bulk.height);
    rectangle fence = {bulk.x - margin, bulk.y - margin, bulk.width + 2 * margin, bulk.height + 2 * margin};
    rectangle box = box_within(points, map->count, fence, &map->outliers);
    double size = fmax(box.width, box.height);
    for (point *at = points; map->outliers > 0 && at < points + map->count; at++)
        if (is_placed(*at))
            *at = (point){bring_in(at->x, box.x, box.width, size), bring_in(at->y, box.y, box.height, size)};
    return box_within(points, map->count, (rectangle){0}, &(uint32_t){0});
}

static uint64_t spread_bits(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000ffff0000ffffU;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ffU;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fU;
    bits = (bits | bits << 2) & 0x3333333333333333U;
    return (bits | bits << 1) & 0x5555555555555555U;
}

static uint32_t place_in(uint64_t number)
{
    return (uint32_t)(number & ((UINT64_C(1) << PLACE_BITS) - 1));
}

// Gives each point its spot and its pile. Leaves the first of each pile in `curve`, along it, and returns their number.
static size_t make_piles(scatter *map, const point *points, rectangle box, uint64_t *curve)
{
    double size = fmax(box.width, box.height), steps = (1 << CURVE_BITS) - 1;
    size_t placed = 0, piles = 0;
    for (uint32_t place = 0; place < map->count; place++) {
        if (!is_placed(points[place]))
            continue;
        uint32_t x = size > 0 ? (uint32_t)((points[place].x - box.x) / size * steps + 0.5) : 0;
        uint32_t y = size > 0 ? (uint32_t)((box.height - (points[place].y - box.y)) / size * steps + 0.5) : 0;
        map->spots[place] = (scatter_spot){.x = x * STEP, .y = y * STEP, .pile = SCATTER_ALONE};
        curve[placed++] = (spread_bits(x) | spread_bits(y) << 1) << PLACE_BITS | place;
    }
    const uint64_t *sorted = order_numbers(curve, curve + placed, placed, PLACE_BITS);
    for (size_t i = 0; i < placed; i++) {
        uint64_t number = sorted[i];
        if (piles == 0 || (curve[piles - 1] ^ number) >> PLACE_BITS != 0)
            curve[piles++] = number;
        else
            map->spots[place_in(number)].pile = map->spots[place_in(curve[piles - 1])].pile =
                place_in(curve[piles - 1]) & WALL_PLACE_MASK;
    }
    return piles;
}

// The distances to the nearest few, the least first, each along the axis where it is greater.
static void find_nearest(const scatter_spot *along, size_t piles, size_t at, uint32_t nearest[CROWD])
{
    memset(nearest, 0xff, CROWD * sizeof *nearest);
    for (size_t i = at > REACH ? at - REACH : 0; i < piles && i <= at + REACH; i++) {
        int across = abs((int)along[i].x - (int)along[at].x), down = abs((int)along[i].y - (int)along[at].y);
        uint32_t distance = i == at ? UINT32_MAX : (uint32_t)(across > down ? across : down);
        for (int rank = 0; rank < CROWD; rank++) {
            uint32_t held = nearest[rank];
            nearest[rank] = distance < held ? distance : held;
            distance = distance < held ? held : distance;
        }
    }
}

// Two in three pictures have a neighbour within a unit, so that a lattice just has no overlaps.
static uint32_t choose_unit(const scatter_spot *along, size_t piles)
{
    double gaps[SAMPLES];
    size_t taken = 0;
    for (size_t at = 0; at < piles; at += (piles + SAMPLES - 1) / SAMPLES) {
        uint32_t nearest[CROWD];
        find_nearest(along, piles, at, nearest);
        gaps[taken++] = nearest[0];
    }
    qsort(gaps, taken, sizeof *gaps, compare_doubles);
    const double size = STEP << CURVE_BITS;
    // Tight clusters would leave only specks in view, and their pictures shrink by themselves.
    return (uint32_t)fmin(fmax(taken > 0 ? gaps[taken * 2 / 3] : size, size / (2 * sqrt((double)piles) + 1)), size);
}

static uint32_t shrinks_for(const scatter *map, double side)
{
    return (uint32_t)fmin(ceil(WALL_SHRINKS_PER_OCTAVE * log2(fmax(map->unit / side, 1))), WALL_HIDDEN - 2);
}

static bool size_squares(scatter *map, const uint64_t *curve, size_t piles)
{
    scatter_spot *along = calloc(piles + 1, sizeof *along);
    if (!along)
        return false;
    for (size_t i = 0; i < piles; i++)
        along[i] = map->spots[place_in(curve[i])];
    map->unit = choose_unit(along, piles);
    for (size_t i = 0; i < piles; i++) {
        uint32_t nearest[CROWD];
        find_nearest(along, piles, i, nearest);
        map->spots[place_in(curve[i])].shrinks = shrinks_for(map, 1.25 * nearest[CROWD - 1]) & WALL_HIDDEN;
    }
    free(along);
    return true;
}

// Leaves half a unit around the points, and puts the pictures that have none in a grid below.
static void finish(scatter *map, const point *points)
{
    uint32_t width = map->unit, height = map->unit;
    for (uint32_t place = 0; place < map->count; place++) {
        scatter_spot *spot = &map->spots[place];
        if (!is_placed(points[place]))
            continue;
        if (spot->pile != SCATTER_ALONE)
            spot->shrinks = map->spots[spot->pile].shrinks;
        width = spot->x + map->unit > width ? spot->x + map->unit : width;
        height = spot->y + map->unit > height ? spot->y + map->unit : height;
        spot->x += map->unit / 2;
        spot->y += map->unit / 2;
    }
    double span = fmax(width, height / 2.0);
    uint32_t shrinks = shrinks_for(map, span * sqrt(largest_band / fmax(map->unplaced, 1)));
    shrinks += (WALL_SHRINKS_PER_OCTAVE - shrinks % WALL_SHRINKS_PER_OCTAVE) % WALL_SHRINKS_PER_OCTAVE;
    uint32_t side = (map->unit >> shrinks / WALL_SHRINKS_PER_OCTAVE) + 1;
    uint32_t columns = (uint32_t)fmax(span / side, 1), top = height + (uint32_t)(span * rim);
    for (uint32_t place = 0, number = 0; place < map->count; place++) {
        if (is_placed(points[place]))
            continue;
        uint32_t left = number % columns * side;
        height = top + (number++ / columns + 1) * side;
        width = left + side > width ? left + side : width;
        map->spots[place] = (scatter_spot){left + side / 2, height - side / 2, SCATTER_ALONE, shrinks & WALL_HIDDEN};
    }
    map->bounds = (rectangle){0, 0, (double)width / map->unit, (double)height / map->unit};
}

bool scatter_make(scatter *map, point *points, uint32_t count)
{
    scatter_free(map);
    map->count = count;
    for (uint32_t place = 0; place < count; place++)
        map->unplaced += !is_placed(points[place]);
    map->spots = list_in_large_pages(calloc((size_t)count + 1, sizeof *map->spots), count * sizeof *map->spots);
    uint64_t *curve = calloc(2 * (size_t)count + 1, sizeof *curve);
    bool made = map->spots && curve &&
                size_squares(map, curve, map->unplaced < count ? make_piles(map, points, tame(map, points), curve) : 0);
    free(curve);
    if (made)
        finish(map, points);
    return made;
}

typedef struct gathering {
    const scatter_spot *spots;
    wall_layout *layout;
} gathering;

// It hides all of every pile.
static void gather_spots(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    (void)share;
    const gathering *work = user;
    uint32_t *table = work->layout->table, *centre = table + work->layout->count + (size_t)first * WALL_POINT_WORDS;
    for (uint32_t slot = first; slot < end; slot++, centre += WALL_POINT_WORDS) {
        __builtin_prefetch(&work->spots[table[slot + 32 < end ? slot + 32 : slot]]);
        scatter_spot spot = work->spots[table[slot]];
        table[slot] |= (spot.pile != SCATTER_ALONE ? WALL_HIDDEN : spot.shrinks) << WALL_PLACE_BITS;
        centre[0] = spot.x;
        centre[1] = spot.y;
    }
}

static bool place_slots(const scatter *map, wall_layout *layout, const settings *given)
{
    uint8_t *heights = calloc((size_t)map->count + 1, 1);
    if (!heights)
        return false;
    layout->mode = WALL_POINTS;
    layout->unit = map->unit;
    layout->bounds = map->bounds;
    layout->words = (size_t)layout->count * (1 + WALL_POINT_WORDS);
    shares_run(given, layout->count, gather_spots, &(gathering){map->spots, layout});
    for (uint32_t *word = layout->table, *end = word + layout->count; word < end; word++) {
        const scatter_spot *spot =
            *word >> WALL_PLACE_BITS == WALL_HIDDEN ? &map->spots[*word & WALL_PLACE_MASK] : NULL;
        if (spot && heights[spot->pile] < CROWD) {
            heights[spot->pile]++;
            *word = (*word & WALL_PLACE_MASK) | (uint32_t)spot->shrinks << WALL_PLACE_BITS;
        }
    }
    free(heights);
    return true;
}

// A few of very many would be specks at the sizes that their neighbours left them, so they get a map of their own.
bool scatter_lay_out(const scatter *map, wall_layout *layout, const settings *given)
{
    uint32_t count = layout->count;
    if (count == 0 || count > SCATTER_FEW || map->count <= SCATTER_FEW)
        return place_slots(map, layout, given);
    scatter few = {0};
    point *points = calloc(count, sizeof *points);
    uint32_t *places = calloc(count, sizeof *places);
    for (uint32_t slot = 0; points && places && slot < count; slot++) {
        const scatter_spot *spot = &map->spots[places[slot] = layout->table[slot]];
        points[slot] = (point){spot->x, -(double)spot->y};
        layout->table[slot] = slot;
    }
    bool made = points && places && scatter_make(&few, points, count) && place_slots(&few, layout, given);
    for (uint32_t slot = 0; made && slot < count; slot++)
        layout->table[slot] += places[slot] - slot;
    scatter_free(&few);
    free(points);
    free(places);
    return made;
}

void scatter_free(scatter *map)
{
    free(map->spots);
    *map = (scatter){0};
}
