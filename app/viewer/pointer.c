#include "viewer/viewer.h"

#include "wall/browse.h"
#include "wall/navigate.h"

#include <math.h>

static const double wheel_step = 1.25;
static const double click_pixels = 4; // A pointer that moves further drags.
static const double double_click_seconds = 0.4;

void viewer_point(viewer *self, point at, double now)
{
    wall *scene = self->scene;
    point from = self->dragging ? scene->pointer : self->pressed_at;
    self->dragging |= self->pressed && hypot(at.x - from.x, at.y - from.y) > click_pixels * self->scale;
    scene->pointer = at;
    if (!self->dragging)
        return;
    viewer_take_over(self, now);
    navigate_pan(scene, (point){at.x - from.x, at.y - from.y});
    motion_drag(&self->moving, at, now);
}

static void click_picture(viewer *self, unsigned modifiers, double now)
{
    wall *scene = self->scene;
    uint32_t place = browse_pick(scene, scene->pointer);
    uint32_t first = browse_rank(scene, wall_place_of(scene, self->last_marked));
    if (modifiers & PRESS_SHIFT && first != TXF_NONE && place != TXF_NONE) {
        viewer_mark_ranks(self, first, browse_rank(scene, place), true);
    } else if (modifiers & (PRESS_SHIFT | PRESS_CONTROL)) {
        viewer_toggle_mark(self, place);
    } else if (now - self->clicked_at >= double_click_seconds) { // A double click does what one does.
        self->clicked_at = now;
        viewer_hand_over(self, now);
        if (gaze_is_framed(&self->looking, scene) && (place == wall_held(scene) || place == TXF_NONE))
            gaze_back(&self->looking, scene);
        else
            gaze_frame(&self->looking, scene, place);
    }
}

void viewer_click(viewer *self, viewer_button button, bool down, unsigned modifiers, double now)
{
    wall *scene = self->scene;
    viewer_apply_filter(self);
    self->typing = false;
    self->one_at = -HUGE_VAL;
    if (self->helping) {
        self->helping = down;
    } else if (button == BUTTON_RIGHT) {
        if (down)
            viewer_toggle_mark(self, browse_pick(scene, scene->pointer));
        return;
    } else if (down) {
        // A press that catches the coasting wall is no click.
        self->dragging = hypot(self->moving.coast.x, self->moving.coast.y) > viewer_pan_step(self);
        self->moving = (motion){0};
        self->pressed = true;
        self->pressed_at = scene->pointer;
        return;
    } else if (self->dragging) {
        self->time = now;
        motion_throw(&self->moving, now);
    } else if (self->pressed && button == BUTTON_LEFT) {
        click_picture(self, modifiers, now);
    }
    self->pressed = self->dragging = false;
}

void viewer_scroll(viewer *self, point steps, unsigned modifiers, double now)
{
    double step = viewer_pan_step(self);
    viewer_take_over(self, now);
    if (modifiers & PRESS_SHIFT || fabs(steps.x) > fabs(steps.y))
        motion_pan(&self->moving, (point){steps.x * step, steps.y * step});
    else
        motion_zoom(&self->moving, viewer_attention(self), pow(wheel_step, fmin(fmax(steps.y, -100), 100)));
}
