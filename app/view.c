// `texflow view`: the wall in a window, which draws only when something has changed.
#include "commands.h"
#include "controls.h"
#include "scene/dispatch.h"
#include "stage/pilot.h"
#include "wall/arrange.h"
#include "window.h"

#include <math.h>
#include <stdatomic.h>

typedef struct viewer {
    wall scene;
    GLFWwindow *window;
    controls input;
    atomic_bool load_finished;
    window_pace pace;
} viewer;

static void wake(void *user)
{
    viewer *app = user;
    if (!atomic_exchange(&app->load_finished, true))
        glfwPostEmptyEvent();
}

// Seconds until the next frame is due, or infinity if only an event can call for one.
static double time_to_frame(viewer *app, bool ready)
{
    wall *scene = &app->scene;
    if (app->input.exposed || wall_moved(scene) || (ready && app->pace.held < scene->given->hold))
        return 0;
    return fmin(arrange_wait(scene), window_pace_wait(&app->pace, &scene->stats, scene->still, ready,
                                                      scene->output->software, app->load_finished));
}

static bool run_frame(viewer *app, bool ready)
{
    wall *scene = &app->scene;
    bool held = ready && app->pace.held < scene->given->hold;
    frame_kind kind = !ready || held || app->input.exposed ? FRAME_SHOWN : FRAME_UNSEEN;
    app->input.exposed = false;
    app->load_finished = false;
    double start = glfwGetTime();
    if (!wall_frame(scene, kind, clock_ns()) || (scene->output->software && !scene->output->api->finish(scene->output)))
        return false;
    window_pace_note(&app->pace, start, ready, held);
    if (held)
        scene->uploads_while_held += scene->stats.frame_uploads;
    return true;
}

static bool run_window(viewer *app)
{
    wall *scene = &app->scene;
    while (!glfwWindowShouldClose(app->window)) {
        frame_size size = window_pixels(app->window);
        double wait = HUGE_VAL;
        if (size.width > 0) {
            scene->eye.width = size.width;
            scene->eye.height = size.height;
            bool ready = wall_ready(scene) || wall_settled(scene); // A scan wakes the window if it finds something.
            wait = time_to_frame(app, ready);
            if (wait <= 0 && !run_frame(app, ready))
                return false;
            controls_update_title(&app->input);
        }
        bool busy = scene->given->threads == TXF_NONE && wall_work(scene, window_pace_slice_ns(&app->pace));
        window_wait(busy ? 0 : wait);
    }
    return true;
}

static bool start(viewer *app)
{
    frame_size size = window_pixels(app->window);
    const frame_size maximised = {3840, 2160};
    const txf_streamer_desc desc = {.threads = app->scene.given->threads, .notify = wake, .notify_user = app};
    if (!wall_start(&app->scene, app->window, size.width > 0 ? size : maximised, maximised, desc))
        return false;
    controls_attach(&app->input, app->window, &app->scene);
    return true;
}

static int run_wall(const settings *given)
{
    viewer app = {0};
    int status = STATUS_FAILED;
    if (wall_open(&app.scene, given, true) &&
        (app.window = window_open(given, wall_renderer_api(given)->prepare_window)) && start(&app) && run_window(&app))
        status = wall_conclude(&app.scene, clock_ns());
    // The workers wake the window until they have stopped.
    status = wall_close(&app.scene, status);
    glfwTerminate();
    return status;
}

static int run(const settings *given)
{
    return scene_dispatch(given, true, run_wall);
}

const command command_view = {
    .name = "view",
    .arguments = "PATH... | SCENE | MATERIAL",
    .summary = "Look through images in a window, from the whole wall down to single pixels",
    .details = "A PATH is an image, or a folder or tar archive, which is searched at any depth.\n\n" CONTROLS_HELP
               "\nA SCENE is a .gltf, .glb or .obj file, or a pack made from one.\n"
               "A MATERIAL is a .drft file, or a pack of materials.\n\n" PILOT_HELP,
    .example = "~/Pictures --exclude '*_thumb.jpg'",
    .options = wall_options,
    .check = wall_check_settings,
    .run = run,
};
