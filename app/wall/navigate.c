#include "wall/navigate.h"

#include "wall/browse.h"

#include <math.h>

static const double largest_texel = 64; // Pixels.

// Where the picture at `pixel` is, and the scale at which its texels are pixels. False if that is not known.
static bool measure(const wall *scene, point pixel, rectangle *place, double *true_scale)
{
    uint32_t index = browse_pick(scene, pixel);
    frame_size size = index == TXF_NONE ? (frame_size){0} : wall_picture_size(scene, index);
    if (size.width == 0 || !browse_rectangle(scene, index, place))
        return false;
    *true_scale = size.width / place->width;
    return true;
}

void navigate_pan(wall *scene, point pixels)
{
    scene->aim = AIM_FREE;
    camera_pan(&scene->eye, pixels);
    camera_confine(&scene->eye, scene->arranged.now.bounds);
}

void navigate_zoom(wall *scene, point pixel, double factor)
{
    camera *eye = &scene->eye;
    camera whole = *eye;
    camera_fit(&whole, scene->arranged.now.bounds);
    double most = 4 * fmax(eye->width, eye->height);
    rectangle place;
    double true_scale = 0;
    if (measure(scene, pixel, &place, &true_scale))
        most = fmax(most, largest_texel * true_scale);
    // A limit stops the zoom. It never turns it back, as it might where pictures of two sizes meet.
    double scale = fmin(fmax(eye->scale * factor, fmin(whole.scale / 2, eye->scale)), fmax(most, eye->scale));
    camera_zoom(eye, pixel, scale);
    navigate_pan(scene, (point){0, 0});
}
