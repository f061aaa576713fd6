#include "layout/flight.h"

#include "layout/list.h"

#include <math.h>
#include <string.h>

_Static_assert(sizeof(flight_sprite) == WALL_SPRITE_WORDS * sizeof(uint32_t), "sprites go to the GPU as they are");

enum { LOOK_AHEAD = 8 };

typedef struct side {
    const wall_layout *layout;
    const camera *eye;
} side;

typedef struct planner {
    flight *trip;
    const settings *given;
    side ends[2];
    int end;         // The one whose pictures are being visited, or whose places are being found.
    size_t first;    // The first sprite that they are being found for.
    uint32_t chosen; // A picture flies if the hash of its place is at most this.
    double growth;
    uint8_t *taken; // A bit for each place.
} planner;

static float eased(double progress)
{
    return (float)(progress * progress * (3 - 2 * progress));
}

static void project(const planner *plan, side end, rectangle cell, float out[4])
{
    rectangle room = camera_project(end.eye, plan->growth > 1 ? cell : layout_room(end.layout, cell));
    out[0] = (float)(room.x + room.width / 2);
    out[1] = (float)(room.y + room.height / 2);
    out[2] = (float)(room.width * plan->growth);
    out[3] = (float)(room.height * plan->growth);
}

// A picture that has no slot at one end shrinks to nothing where it is at the other. One from far away starts just
// outside the frame, or it would be seen only for the last moment.
static void find_other_end(const planner *plan, side end, uint32_t place, const float here[4], float out[4])
{
    uint32_t slot = layout_slot_of(end.layout, place);
    if (slot == TXF_NONE) {
        memcpy(out, (const float[]){here[0], here[1], 0, 0}, 4 * sizeof *out);
        return;
    }
    project(plan, end, layout_cell(end.layout, slot), out);
    const float middle[] = {(float)end.eye->width / 2, (float)end.eye->height / 2};
    float across = fabsf(out[0] - middle[0]) / (2 * middle[0] + out[2]),
          down = fabsf(out[1] - middle[1]) / (2 * middle[1] + out[3]);
    float away = across > down ? across : down;
    for (int axis = 0; away > 1 && axis < 2; axis++)
        out[axis] = middle[axis] + (out[axis] - middle[axis]) / away;
}

static void find_share(void *user, uint32_t share, uint32_t first, uint32_t end)
{
    (void)share;
    const planner *plan = user;
    const wall_layout *layout = plan->ends[plan->end].layout;
    flight_sprite *sprites = plan->trip->sprites + plan->first;
    for (flight_sprite *sprite = sprites + first, *last = sprites + end; sprite < last; sprite++) {
        if (last - sprite > LOOK_AHEAD)
            layout_expect(layout, layout_slot_of(layout, sprite[LOOK_AHEAD].place));
        find_other_end(plan, plan->ends[plan->end], sprite->place, plan->end ? sprite->from : sprite->to,
                       plan->end ? sprite->to : sprite->from);
    }
}

// One end of each sprite from `first` on.
static void find_ends(planner *plan, size_t first, int end)
{
    plan->first = first;
    plan->end = end;
    shares_run(plan->given, (uint32_t)(plan->trip->count - first), find_share, plan);
}

// False if it is not to fly, or does already.
static bool take(planner *plan, uint32_t place)
{
    if (place * 0x9e3779b1U > plan->chosen || (plan->taken[place / 8] >> place % 8 & 1))
        return false;
    plan->taken[place / 8] |= (uint8_t)(1U << place % 8);
    return true;
}

static bool add_sprite(void *user, uint32_t slot, rectangle cell)
{
    planner *plan = user;
    uint32_t place = layout_place_at(plan->ends[plan->end].layout, slot);
    if (!take(plan, place))
        return true;
    flight_sprite *sprite = &plan->trip->sprites[plan->trip->count++];
    sprite->place = place;
    project(plan, plan->ends[plan->end], cell, plan->end ? sprite->to : sprite->from);
    return plan->trip->count < FLIGHT_MOST;
}

static void add_those_in_view(planner *plan)
{
    flight *trip = plan->trip;
    for (int end = 0; end < 2 && trip->count < FLIGHT_MOST; end++) {
        size_t first = trip->count;
        plan->end = end;
        layout_visit(plan->ends[end].layout, camera_area(plan->ends[end].eye), add_sprite, plan);
        find_ends(plan, first, !end);
    }
}

// Where most of the wall is in view, it is quicker to go through the sample than through the view.
static void add_sample(planner *plan, uint32_t places)
{
    flight *trip = plan->trip;
    size_t first = trip->count;
    for (uint32_t place = 0; place < places && trip->count < FLIGHT_MOST; place++)
        if (take(plan, place))
            trip->sprites[trip->count++] = (flight_sprite){.place = place};
    find_ends(plan, first, 0);
    find_ends(plan, first, 1);
    for (flight_sprite *sprite = trip->sprites + first; sprite < trip->sprites + trip->count; sprite++)
        if (sprite->from[2] == 0)
            memcpy(sprite->from, sprite->to, 2 * sizeof *sprite->to);
}

// Makes the present moment the start of the pictures that are in flight, and drops those that have no size.
static void turn_about(planner *plan, uint32_t places)
{
    flight *trip = plan->trip;
    wall_view now = {0};
    flight_view(trip, plan->ends[0].eye, &now);
    size_t kept = 0;
    for (size_t i = 0; i < trip->count && kept < FLIGHT_MOST / 2; i++) {
        flight_sprite sprite = trip->sprites[i];
        for (int part = 0; part < 4; part++)
            sprite.from[part] = (sprite.from[part] + (sprite.to[part] - sprite.from[part]) * now.progress) * now.scale +
                                (part < 2 ? now.anchor_at[part] : 0);
        if (sprite.from[2] > 0 && sprite.place < places && take(plan, sprite.place))
            trip->sprites[kept++] = sprite;
    }
    trip->count = kept;
}

// About how many pictures are in view.
static double in_view(side end)
{
    rectangle area = camera_area(end.eye), all = end.layout->bounds;
    double share = fmin(area.width / all.width, 1) * fmin(area.height / all.height, 1);
    return end.layout->count * (end.layout->mode == WALL_POINTS ? sqrt(share) : share);
}

bool flight_plan(flight *trip, const wall_layout *from, const camera *from_eye, const wall_layout *to,
                 const camera *to_eye, const settings *given)
{
    uint32_t places = from->places > to->places ? from->places : to->places;
    planner plan = {.trip = trip,
                    .given = given,
                    .ends = {{from, from_eye}, {to, to_eye}},
                    .taken = calloc((size_t)places / 8 + 1, 1)};
    if (!plan.taken || !LIST_RESERVE(&trip->sprites, &trip->capacity, (size_t)FLIGHT_MOST)) {
        free(plan.taken);
        return false;
    }
    double share = fmin(0.9 * FLIGHT_MOST / fmax(fmin(in_view(plan.ends[0]) + in_view(plan.ends[1]), places), 1), 1);
    plan.chosen = (uint32_t)(share * UINT32_MAX);
    plan.growth = 1 / sqrt(share);
    turn_about(&plan, places);
    find_ends(&plan, 0, 1);
    if (share < 1 && share * places < 2 * FLIGHT_MOST)
        add_sample(&plan, places);
    else
        add_those_in_view(&plan);
    free(plan.taken);
    trip->eye = *to_eye;
    trip->progress = 0;
    return true;
}

void flight_view(const flight *trip, const camera *eye, wall_view *view)
{
    if (trip->count == 0)
        return;
    point origin = camera_to_frame(eye, camera_to_wall(&trip->eye, (point){0, 0}));
    view->anchor_at[0] = (float)origin.x;
    view->anchor_at[1] = (float)origin.y;
    view->scale = (float)(eye->scale / trip->eye.scale);
    view->count = (uint32_t)trip->count;
    view->progress = eased(trip->progress);
}
