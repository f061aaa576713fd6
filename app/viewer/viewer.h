// What the user's keys and pointer do to a wall. It knows no window system: see controls.h.
// Places are in pixels of the frame, and `now` is in seconds on any clock.
#ifndef VIEWER_H
#define VIEWER_H

#include "viewer/gaze.h"
#include "viewer/marks.h"
#include "viewer/motion.h"
#include "wall/reload.h"

// For --help and for the window, which takes the actions from this column on.
enum { VIEWER_HELP_COLUMN = 24 };
#define VIEWER_HELP                                                                                                    \
    "  type, or /            filter by name or path\n"                                                                 \
    "  click, Enter          frame a picture\n"                                                                        \
    "  Escape                go back\n"                                                                                \
    "  arrows                step through framed pictures, or pan\n"                                                   \
    "  Page Down, Page Up    the next and the previous picture\n"                                                      \
    "  drag, Shift+arrows    pan\n"                                                                                    \
    "  wheel, + and -        zoom about the pointer\n"                                                                 \
    "  1                     true pixels\n"                                                                            \
    "  Home                  the whole wall\n"                                                                         \
    "  Space, right click    mark; marked paths are printed on exit\n"                                                 \
    "  Shift+click, Ctrl+A   mark up to here; all that are shown\n"                                                    \
    "  Ctrl+C, Ctrl+O        copy the path; open the file\n"                                                           \
    "  F2, F3, F4            the next layout; the next sort; reverse\n"                                                \
    "  F5                    pick up new and changed files\n"                                                          \
    "  Tab, F11, F12         caption; full screen; statistics\n"                                                       \
    "  ?, Ctrl+Q             help; quit\n"

// Keys that type nothing. With PRESS_CONTROL, a capital letter is a key too.
typedef enum viewer_key {
    PRESS_LEFT, // These four are in the order of layout_way.
    PRESS_RIGHT,
    PRESS_UP,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_BACKSPACE,
    PRESS_TAB,
    PRESS_HELP,
    PRESS_LAYOUT,
    PRESS_SORT,
    PRESS_REVERSE,
    PRESS_RELOAD,
    PRESS_FULL_SCREEN,
    PRESS_STATISTICS,
    PRESS_KEYS,
} viewer_key;

enum { PRESS_SHIFT = 1, PRESS_CONTROL = 2, PRESS_REPEAT = 4 };

typedef enum viewer_button { BUTTON_LEFT, BUTTON_MIDDLE, BUTTON_RIGHT } viewer_button;

typedef struct viewer_desktop {
    void (*copy)(void *user, const char *text);
    const char *(*paste)(void *user); // May give NULL.
    void (*toggle_full_screen)(void *user);
    void *user;
} viewer_desktop;

typedef struct viewer {
    wall *scene; // Its `pointer` is ours. A failure sets its `broken`.
    viewer_desktop desktop;
    double scale; // Pixels for one of an ordinary screen.
    double time;  // Of the last viewer_advance.
    bool quit, helping, measuring, captionless;
    char notice[256];
    double notice_until;

    motion moving;
    gaze looking;
    double pushed_at[PRESS_DOWN + 1]; // When each arrow that pans went down, or infinity.
    bool pressed, dragging;
    point pressed_at;
    double clicked_at;

    bool typing; // Every character goes into the filter.
    char filter[FILTER_BYTES];
    double one_at; // When a 1 was typed that may yet prove to start a filter.

    marks marked;
    uint32_t last_marked; // As wall_index_at.
    reload next;
} viewer;

// The wall need not have started. Set `desktop` before the first key.
void viewer_open(viewer *self, wall *scene);

void viewer_press(viewer *self, unsigned key, unsigned modifiers, double now);
void viewer_release(viewer *self, unsigned key);
// One character, in UTF-8.
void viewer_type(viewer *self, const char *text, double now);

// (-1, -1) when it leaves the window.
void viewer_point(viewer *self, point at, double now);
void viewer_click(viewer *self, viewer_button button, bool down, unsigned modifiers, double now);
// In steps of a wheel, which may be fractions. Up and to the left are positive.
void viewer_scroll(viewer *self, point steps, unsigned modifiers, double now);
// Looks for the pictures again, under these paths too.
void viewer_reload(viewer *self, const char *const *paths, size_t count, double now);

// Call it before each frame, and whenever the window wakes.
void viewer_advance(viewer *self, double now);
// Seconds until viewer_advance has more to do, or infinity.
double viewer_wait(const viewer *self, double now);

// The place of the picture that commands act on: the held one, or else that under the pointer. May be TXF_NONE.
uint32_t viewer_subject(const viewer *self);

// Prints the report and the marked paths, closes the wall, and returns the exit status. `drew` is false if the window
// has failed.
int viewer_close(viewer *self, bool drew);

// The rest is shared by keys.c, pointer.c and viewer.c.
// The pointer, or the middle of the frame when that is elsewhere.
point viewer_attention(const viewer *self);
__attribute__((format(printf, 3, 4))) void viewer_notify(viewer *self, double now, const char *format, ...);
// Brings the wall up to date with what has been typed.
void viewer_apply_filter(viewer *self);
// Before a pan or zoom: stops a glide, and starts the clock.
void viewer_take_over(viewer *self, double now);
// Before a glide: stops a pan or zoom, and starts the clock.
void viewer_hand_over(viewer *self, double now);
void viewer_toggle_mark(viewer *self, uint32_t place);
// Between two ranks, in either order.
void viewer_mark_ranks(viewer *self, uint32_t first, uint32_t last, bool marked);
// One step of a key or of a wheel, in pixels.
double viewer_pan_step(const viewer *self);

#endif
