#include "viewer/motion.h"

#include "wall/navigate.h"

#include <math.h>

// The times in which about two thirds of what is left are paid out.
static const double quick = 0.06, slow = 0.3;
// A throw has the speed of the drag's last moment, unless the pointer has paused since.
static const double last_moment = 0.1, shortest_moment = 0.015, pause_before_release = 0.06;
static const double least_pan = 0.5, least_zoom = 0.002;

void motion_zoom(motion *state, point pixel, double factor)
{
    state->zoom += log(factor);
    state->zoom_at = pixel;
    state->coast = (point){0, 0};
}

void motion_pan(motion *state, point pixels)
{
    state->pan = (point){state->pan.x + pixels.x, state->pan.y + pixels.y};
    state->coast = (point){0, 0};
}

void motion_drag(motion *state, point at, double now)
{
    // A fast mouse reports so often that the ring would hold too short a time.
    bool soon = state->samples > 1 &&
                now - state->trail[(state->samples - 2) % MOTION_SAMPLES].time < last_moment / MOTION_SAMPLES;
    state->samples += !soon;
    state->trail[(state->samples - 1) % MOTION_SAMPLES] = (struct motion_sample){at, now};
}

void motion_throw(motion *state, double now)
{
    const struct motion_sample *last = &state->trail[(state->samples - 1) % MOTION_SAMPLES], *first = last;
    for (uint32_t back = 2; back <= state->samples && back <= MOTION_SAMPLES; back++) {
        const struct motion_sample *earlier = &state->trail[(state->samples - back) % MOTION_SAMPLES];
        first = last->time - earlier->time <= last_moment ? earlier : first;
    }
    double span = last->time - first->time;
    if (span >= shortest_moment && now - last->time <= pause_before_release)
        state->coast = (point){(last->at.x - first->at.x) / span * slow, (last->at.y - first->at.y) / span * slow};
    state->samples = 0;
}

bool motion_runs(const motion *state)
{
    return state->zoom != 0 || state->pan.x != 0 || state->pan.y != 0 || state->coast.x != 0 || state->coast.y != 0;
}

static double pay(double *left, double seconds, double pace, double least)
{
    double rest = *left * exp(-seconds / pace), paid = fabs(rest) < least ? *left : *left - rest;
    *left -= paid;
    return paid;
}

void motion_advance(motion *state, wall *scene, double seconds)
{
    if (!motion_runs(state))
        return;
    if (state->zoom != 0)
        navigate_zoom(scene, state->zoom_at, exp(pay(&state->zoom, seconds, quick, least_zoom)));
    navigate_pan(
        scene, (point){pay(&state->pan.x, seconds, quick, least_pan) + pay(&state->coast.x, seconds, slow, least_pan),
                       pay(&state->pan.y, seconds, quick, least_pan) + pay(&state->coast.y, seconds, slow, least_pan)});
}
