// What `view` and `render` need for anything in three dimensions: a device, a streamer, a fly camera, and the frames.
// Functions that return false have said why.
//
//     stage_open, stage_stream, add textures and make pipelines, stage_run, stage_stop, free those, stage_close
#ifndef STAGE_H
#define STAGE_H

#include "cli/report.h"
#include "stage/fly.h"
#include "vulkan/canvas.h"

#include <semaphore.h>
#include <texflow/material.h>

// Blending is in linear light. The greater depth is nearer.
#define STAGE_COLOUR_FORMAT VK_FORMAT_R8G8B8A8_SRGB
#define STAGE_DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

// In the order of --show's choices. stage.glsl has them too.
typedef enum stage_show { SHOW_LIT, SHOW_ALBEDO, SHOW_NORMALS, SHOW_LEVEL, SHOW_RESIDENCY, SHOW_COUNT } stage_show;

// For push constants: see stage.glsl.
typedef struct stage_view {
    float right[3], scale_x, up[3], scale_y, forward[3], near;
    uint32_t show, swap_red;
    float seconds;  // By the streamer's clock, since the first frame.
    uint32_t spare; // The drawer's own.
} stage_view;

typedef struct stage stage;

// What is on the stage. Only `draw` is required.
typedef struct stage_act {
    fly_subject subject;
    const char *title;
    bool animated; // A window then never rests.
    // Before the streamer's update.
    bool (*demand)(void *user, stage *on);
    // After the uploads, outside any render pass.
    void (*upload)(void *user, stage *on, VkCommandBuffer commands);
    // Inside a pass with cleared colour and depth. A FRAME_UNSEEN need only request pages.
    bool (*draw)(void *user, stage *on, VkCommandBuffer commands, frame_kind kind);
    // For --threads 0, as container_io_poll.
    bool (*poll)(void *user, uint32_t timeout_ms);
    void *user;
} stage_act;

// It must not move.
struct stage {
    const settings *given;
    struct GLFWwindow *window; // NULL for `render`.
    canvas target;
    txf_streamer *streamer;
    txf_stats stats;    // As of the last frame.
    view_report report; // The caller sets `images`, `failed`, `decoded` and `table_bytes`.

    frame_size size;
    uint32_t samples; // Of a pixel, for the pipelines.
    fly_camera camera;
    fly_motion motion; // Zero while the camera is still.
    stage_show show;
    stage_view view; // Of the frame that is being drawn.

    const stage_act *act;
    host_image colour, depth;
    host_image multisampled; // It is drawn to in place of `colour`, if there are several samples.
    txf_budget *budget;
    sem_t news;
    atomic_bool load_finished;
    uint64_t start_ns, first_time_ns;
    stage_view drawn; // The last frame's view, with no time in it,
    vec3s drawn_eye;
    uint64_t still; // and the first frame that had it.
    bool again;     // The last frame did not reach the window.
};

// What the textures on a stage would take with every level resident.
typedef struct stage_needs {
    double bytes[TXF_POOL_COUNT];
    uint32_t planes;
    uint32_t formats; // A bit for each that is used.
} stage_needs;

void stage_need_plane(stage_needs *needs, frame_size size, txf_format format, uint32_t scale);
void stage_need_material(stage_needs *needs, const txf_material *material);
// Pools, ids and a budget to suit them. The budget has room for every level if that is not much, or with `whole`.
txf_streamer_desc stage_plan(const stage_needs *needs, bool whole);

// Opens the window, if it is `watched`, and the device. `start_ns` is the clock_ns that the report's times count from.
// Close the stage whether or not this succeeds.
bool stage_open(stage *on, const settings *given, bool watched, uint64_t start_ns);
// Makes the streamer. `desc` has the pools and the limits, and the budget for when --budget is not given.
bool stage_stream(stage *on, txf_streamer_desc desc);
// Until the window is closed, or without one until the view is ready and held. Saves the last frame if asked to.
bool stage_run(stage *on, const stage_act *act);
// Waits for the GPU, and destroys the streamer.
void stage_stop(stage *on);
// Prints the report, and returns the exit status.
int stage_close(stage *on, bool done);

// The rest is for the two loops.

bool stage_run_window(stage *on);
bool stage_run_headless(stage *on);
void stage_go_home(stage *on);
// Does not wait for the GPU.
bool stage_frame(stage *on, frame_kind kind, uint64_t time_ns);
// True if the last frame did not show the present view.
bool stage_moved(const stage *on);
bool stage_ready(stage *on);
// For --threads 0: runs loads for at most this long. False if it ran out of work first.
bool stage_work(stage *on, uint64_t budget_ns);
bool stage_save(stage *on, uint64_t time_ns);

#endif
