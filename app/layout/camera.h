// Which part of the wall a frame shows. Doubles keep a texel of the millionth picture still.
#ifndef CAMERA_H
#define CAMERA_H

#include <stdbool.h>
#include <stdint.h>

// On the wall or in the frame. Y grows downwards in both.
typedef struct point {
    double x, y;
} point;

typedef struct rectangle {
    double x, y, width, height;
} rectangle;

static inline bool rectangles_touch(rectangle a, rectangle b)
{
    return a.x <= b.x + b.width && b.x < a.x + a.width && a.y <= b.y + b.height && b.y < a.y + a.height;
}

typedef struct camera {
    uint32_t width, height; // Of the frame.
    point centre;           // The place on the wall that is in the middle of the frame.
    double scale;           // Pixels for a unit of the wall.
} camera;

point camera_to_wall(const camera *view, point pixel);
point camera_to_frame(const camera *view, point place);
// The part of the wall that is in the frame.
rectangle camera_area(const camera *view);
// Where a part of the wall is in the frame.
rectangle camera_project(const camera *view, rectangle area);

// Centres `shown`, as large as fits.
void camera_fit(camera *view, rectangle shown);

// Moves the wall by this many pixels.
void camera_pan(camera *view, point pixels);

// Changes the scale, and keeps what is at `pixel` there.
void camera_zoom(camera *view, point pixel, double scale);

// Keeps the wall from being lost: the middle of the frame stays within `bounds`, unless all of them are in view.
void camera_confine(camera *view, rectangle bounds);

#endif
