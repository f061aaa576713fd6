#include "layout/camera.h"

#include <math.h>

point camera_to_wall(const camera *view, point pixel)
{
    return (point){view->centre.x + (pixel.x - view->width / 2.0) / view->scale,
                   view->centre.y + (pixel.y - view->height / 2.0) / view->scale};
}

point camera_to_frame(const camera *view, point place)
{
    return (point){(place.x - view->centre.x) * view->scale + view->width / 2.0,
                   (place.y - view->centre.y) * view->scale + view->height / 2.0};
}

void camera_fit(camera *view, rectangle shown)
{
    view->centre = (point){shown.x + shown.width / 2, shown.y + shown.height / 2};
    view->scale = fmin(view->width / shown.width, view->height / shown.height);
}

void camera_pan(camera *view, point pixels)
{
    view->centre.x -= pixels.x / view->scale;
    view->centre.y -= pixels.y / view->scale;
}

void camera_zoom(camera *view, point pixel, double scale)
{
    point place = camera_to_wall(view, pixel);
    view->scale = scale;
    point moved = camera_to_frame(view, place);
    camera_pan(view, (point){pixel.x - moved.x, pixel.y - moved.y});
}

static double confine(double centre, double start, double length, double visible)
{
    double slack = fmax(visible / 2 - length, 0);
    return fmin(fmax(centre, start - slack), start + length + slack);
}

void camera_confine(camera *view, rectangle bounds)
{
    view->centre.x = confine(view->centre.x, bounds.x, bounds.width, view->width / view->scale);
    view->centre.y = confine(view->centre.y, bounds.y, bounds.height, view->height / view->scale);
}

rectangle camera_area(const camera *view)
{
    point corner = camera_to_wall(view, (point){0, 0});
    return (rectangle){corner.x, corner.y, view->width / view->scale, view->height / view->scale};
}

rectangle camera_project(const camera *view, rectangle area)
{
    point corner = camera_to_frame(view, (point){area.x, area.y});
    return (rectangle){corner.x, corner.y, area.width * view->scale, area.height * view->scale};
}
