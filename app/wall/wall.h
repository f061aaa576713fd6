// A collection on a streamer, with a layout and a camera: what `view` and `render` share.
// Functions that return false have said why.
#ifndef WALL_H
#define WALL_H

#include "wall/collection.h"
#include "wall/renderer.h"

#include <texflow/images.h>

// What the camera keeps in the frame as sizes arrive or the frame changes.
typedef enum wall_aim {
    AIM_WHOLE,
    AIM_PICTURE,
    AIM_FREE, // The user has moved it.
} wall_aim;

typedef struct wall {
    const settings *given;
    collection found;
    renderer *output;
    txf_images *images;
    txf_streamer *streamer;
    txf_texture *textures; // Of each picture. Their ids count up from 0, as the shader expects.

    wall_layout grid;
    camera eye;
    wall_aim aim;
    uint32_t focus;  // For AIM_PICTURE.
    txf_rect region; // Of that picture. Empty for all of it.

    wall_view drawn; // The last frame's view,
    uint64_t still;  // and the first frame that had it.
    uint64_t frames;
    bool again;      // The last frame did not reach the window.
    txf_stats stats; // As of the last frame.

    uint64_t start_ns;
    double device_ms, first_frame_ms, ready_ms; // Since the start. `ready_ms` is 0 until the view is first ready.
    uint64_t uploads_while_held;
} wall;

uint64_t wall_clock_ns(void);

// The checks on a command line that `view` and `render` share, and the options.
const char *wall_check_settings(const settings *given);
extern const command_option *const wall_options[];

const renderer_api *wall_renderer_api(const settings *given);

// Finds the pictures, and checks --focus and --output against them. Close the wall whether or not this succeeds.
bool wall_open(wall *scene, const settings *given);

// Opens the device and the streamer. `desc` may set `threads`, `fade_ms` and `notify`; the rest is filled in.
// `largest` is the largest frame to budget for. `window` may be NULL.
bool wall_start(wall *scene, struct GLFWwindow *window, frame_size size, frame_size largest, txf_streamer_desc desc);

// False if validation found a fault.
bool wall_close(wall *scene);

// Runs one frame, without waiting for the GPU.
bool wall_frame(wall *scene, frame_kind kind, uint64_t time_ns);

// True if the last frame did not show the present view.
bool wall_moved(wall *scene);

// True if the last frame showed the present view as sharp as it will get.
bool wall_ready(wall *scene);

// Runs loads on this thread for about this long. False if it ran out of work first.
bool wall_work(wall *scene, uint64_t budget_ns);

// Zero until it is known.
frame_size wall_picture_size(const wall *scene, uint32_t index);

// Ends the job: saves the frame if asked to, prints the report, and returns the exit status.
int wall_conclude(wall *scene, uint64_t time_ns);

#endif
