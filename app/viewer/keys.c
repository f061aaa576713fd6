// No letter is a command, so a name can be typed at any time. The few characters that are commands are text too once
// the filter is open.
#include "viewer/viewer.h"

#include "viewer/launch.h"
#include "wall/arrange.h"
#include "wall/browse.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double key_zoom = 1.5;
// A 1 that is followed this soon by more of a name was the start of that name.
static const double typing_seconds = 0.6;

// The subject, or else what is in the middle of the frame, or else the first picture.
static uint32_t any_picture(const viewer *self)
{
    uint32_t place = viewer_subject(self);
    return place != TXF_NONE ? place : browse_at(self->scene, arrange_nearest(self->scene, viewer_attention(self)));
}

static void append(viewer *self, const char *text)
{
    size_t length = strlen(self->filter), more = strcspn(text, "\r\n");
    if (length + more < sizeof self->filter)
        *(char *)mempcpy(self->filter + length, text, more) = '\0';
    self->typing = true;
    self->helping = false;
}

// A character, or a word.
static void erase(viewer *self, bool word)
{
    char *filter = self->filter;
    size_t length = strlen(filter);
    self->typing |= length > 0;
    while (length > 0 && ((filter[--length] & 0xc0) == 0x80 || (word && length > 0 && filter[length - 1] != ' ')))
        continue;
    filter[length] = '\0';
}

static void toggle_true_pixels(viewer *self, double now)
{
    wall *scene = self->scene;
    viewer_hand_over(self, now);
    self->one_at = wall_held(scene) == TXF_NONE ? now : -HUGE_VAL;
    // It goes back only from the true size itself, and not from wherever a zoom has led since.
    rectangle area = {0};
    uint32_t place = any_picture(self);
    (void)browse_rectangle(scene, place, &area);
    bool there = self->looking.goal == GOAL_TRUE_SIZE ||
                 fabs(area.width * scene->eye.scale - wall_picture_size(scene, place).width) < 0.5;
    if (self->looking.true_pixels && there)
        gaze_frame(&self->looking, scene, place);
    else
        gaze_true_size(&self->looking, scene, place, viewer_attention(self));
}

void viewer_type(viewer *self, const char *text, double now)
{
    bool after_one = now - self->one_at < typing_seconds;
    self->one_at = -HUGE_VAL;
    if (after_one && !strchr(" ?+=", text[0]))
        append(self, "1");
    switch (self->typing || strlen(text) != 1 ? '\0' : text[0]) {
    case '/': append(self, ""); break;
    case '?': self->helping = !self->helping; break;
    case '1': toggle_true_pixels(self, now); break;
    case ' ':
        viewer_apply_filter(self);
        viewer_toggle_mark(self, viewer_subject(self));
        break;
    case '+':
    case '=':
    case '-':
        viewer_take_over(self, now);
        motion_zoom(&self->moving, viewer_attention(self), text[0] == '-' ? 1 / key_zoom : key_zoom);
        break;
    default: append(self, text); break;
    }
}

static void go_back(viewer *self)
{
    wall *scene = self->scene;
    gaze *looking = &self->looking;
    bool whole = scene->aim == AIM_WHOLE || looking->goal == GOAL_WHOLE;
    if (self->helping)
        self->helping = false;
    else if (self->typing || (whole && self->filter[0]))
        self->filter[0] = '\0';
    else if (wall_held(scene) == TXF_NONE)
        gaze_whole(looking, scene);
    else if (gaze_is_framed(looking, scene))
        gaze_back(looking, scene);
    else
        gaze_frame(looking, scene, wall_held(scene));
}

static void enter(viewer *self)
{
    wall *scene = self->scene;
    if (self->typing)
        gaze_frame(&self->looking, scene, self->filter[0] ? browse_at(scene, 0) : TXF_NONE);
    else if (gaze_is_framed(&self->looking, scene))
        gaze_back(&self->looking, scene);
    else
        gaze_frame(&self->looking, scene, any_picture(self));
}

static void step(viewer *self, layout_way way)
{
    wall *scene = self->scene;
    if (wall_held(scene) == TXF_NONE)
        gaze_frame(&self->looking, scene, any_picture(self));
    else
        gaze_step(&self->looking, scene, browse_neighbour(scene, wall_held(scene), way));
}

static void press_arrow(viewer *self, unsigned key, unsigned modifiers, double now)
{
    bool pans = self->pushed_at[key] < HUGE_VAL;
    if (!pans && wall_held(self->scene) != TXF_NONE && !(modifiers & PRESS_SHIFT)) {
        viewer_hand_over(self, now);
        step(self, (layout_way)key);
    } else if (!pans) {
        double by = (key == PRESS_LEFT || key == PRESS_UP ? 1 : -1) * viewer_pan_step(self);
        viewer_take_over(self, now);
        motion_pan(&self->moving, key <= PRESS_RIGHT ? (point){by, 0} : (point){0, by});
        self->pushed_at[key] = now;
    }
}

void viewer_release(viewer *self, unsigned key)
{
    if (key <= PRESS_DOWN)
        self->pushed_at[key] = HUGE_VAL;
}

static void rearrange(viewer *self, unsigned key, double now)
{
    static const char *const layouts[LAYOUT_KINDS] = {"Grid", "Rows", "Folders", "Positions"};
    static const char *const sorts[SORT_KEYS] = {"name", "date", "size", "colour"};
    wall *scene = self->scene;
    arrangement_choice choice = scene->choice;
    if (key == PRESS_LAYOUT)
        choice.layout = arrange_offers(scene, choice.layout + 1) ? (choice.layout + 1) % LAYOUT_KINDS : LAYOUT_GRID;
    if (key == PRESS_SORT)
        choice.sort = (choice.sort + 1) % SORT_KEYS;
    choice.reverse ^= key == PRESS_REVERSE;
    scene->broken |= !arrange_choose(scene, &choice, viewer_attention(self));
    viewer_notify(self, now, "%s, by %s%s", layouts[choice.layout], sorts[choice.sort],
                  choice.reverse ? ", reversed" : "");
}

// Copies its path, or opens it.
static void export_subject(viewer *self, bool open, double now)
{
    const char *path = wall_path_at(self->scene, viewer_subject(self));
    char absolute[PATH_MAX];
    bool exists = path && realpath(path, absolute);
    if (!path) {
        viewer_notify(self, now, "Point at a picture first");
    } else if (!open) {
        self->desktop.copy(self->desktop.user, exists ? absolute : path);
        viewer_notify(self, now, "Copied the path");
    } else if (!exists) {
        viewer_notify(self, now, "This picture has no file of its own to open");
    } else {
        int fault = launch_file(absolute);
        viewer_notify(self, now, "%s",
                      !fault            ? "Opening the file"
                      : fault == ENOENT ? "Install xdg-utils to open files"
                                        : strerror(fault));
    }
}

// If all are marked already, it takes their marks off.
static void mark_all(viewer *self)
{
    const wall *scene = self->scene;
    uint32_t rank = 0;
    while (rank < browse_count(scene) && marks_has(&self->marked, scene, browse_at(scene, rank)))
        rank++;
    viewer_mark_ranks(self, 0, TXF_NONE, rank < browse_count(scene));
}

static void paste(viewer *self)
{
    const char *text = self->desktop.paste(self->desktop.user);
    append(self, text ? text : "");
}

// Keys that leave the filter open if it is. False for any other.
static bool press_aside(viewer *self, unsigned key, double now)
{
    switch (key) {
    case 'A': mark_all(self); break;
    case 'C':
    case 'O': export_subject(self, key == 'O', now); break;
    case 'F': append(self, ""); break;
    case 'V': paste(self); break;
    case 'Q':
    case 'W': self->quit = true; break;
    case PRESS_TAB: self->captionless = !self->captionless; break;
    case PRESS_HELP: self->helping = !self->helping; break;
    case PRESS_STATISTICS: self->measuring = !self->measuring; break;
    case PRESS_FULL_SCREEN: self->desktop.toggle_full_screen(self->desktop.user); break;
    case PRESS_RELOAD: viewer_reload(self, NULL, 0, now); break;
    case PRESS_LAYOUT:
    case PRESS_SORT:
    case PRESS_REVERSE: rearrange(self, key, now); break;
    default: return key >= PRESS_KEYS;
    }
    return true;
}

static void press_to_go(viewer *self, unsigned key)
{
    wall *scene = self->scene;
    bool held = wall_held(scene) != TXF_NONE;
    uint32_t end = browse_at(scene, browse_count(scene) - 1);
    switch (key) {
    case PRESS_PAGE_UP: step(self, WAY_PREVIOUS); break;
    case PRESS_PAGE_DOWN: step(self, WAY_NEXT); break;
    case PRESS_HOME: gaze_whole(&self->looking, scene); break;
    case PRESS_END: (held ? gaze_step : gaze_frame)(&self->looking, scene, end); break;
    case PRESS_ENTER: enter(self); break;
    default: go_back(self); break;
    }
}

void viewer_press(viewer *self, unsigned key, unsigned modifiers, double now)
{
    self->one_at = -HUGE_VAL;
    if (key == PRESS_BACKSPACE) {
        erase(self, modifiers & PRESS_CONTROL);
        return;
    }
    viewer_apply_filter(self);
    if ((modifiers & PRESS_REPEAT && key > PRESS_PAGE_DOWN) || press_aside(self, key, now))
        return;
    if (key <= PRESS_DOWN) {
        press_arrow(self, key, modifiers, now);
    } else {
        viewer_hand_over(self, now);
        press_to_go(self, key);
    }
    self->typing = false;
}
