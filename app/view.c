// `texflow view`: the wall in a window, which draws only when something has changed.
#include "cli/message.h"
#include "commands.h"
#include "controls.h"

#include <math.h>
#include <stdatomic.h>

enum {
    // After this many frames of one view, its feedback has come back and its loads have begun.
    FEEDBACK_FRAMES = 2 * RENDERER_FRAMES_IN_FLIGHT + 2,
};

// The longest wait for a load, in case the frame that it needs first has yet to run.
static const double longest_wait = 0.25;
static const double shortest_slice = 0.004;

typedef struct viewer {
    wall scene;
    GLFWwindow *window;
    controls input;
    atomic_bool load_finished;
    double frame_seconds, frame_end; // Of the last frame.
    uint32_t held;                   // Frames drawn since the view became ready.
} viewer;

static void wake(void *user)
{
    viewer *app = user;
    if (!atomic_exchange(&app->load_finished, true))
        glfwPostEmptyEvent();
}

static bool window_failed(const char *what)
{
    const char *cause = NULL;
    glfwGetError(&cause);
    return complain("%s (%s). `texflow render` saves the wall as a PNG, and needs no display", what,
                    cause ? cause : "no reason was given");
}

static bool open_window(viewer *app)
{
    const settings *given = app->scene.given;
    if (!glfwInit())
        return window_failed("there is no display");
    if (!wall_renderer_api(given)->prepare_window())
        return false;
    int width = (int)given->size.width;
    int height = (int)given->size.height;
    GLFWmonitor *monitor = glfwGetPrimaryMonitor();
    if (width == 0 && monitor) {
        glfwGetMonitorWorkarea(monitor, NULL, NULL, &width, &height);
        width = width * 4 / 5;
        height = height * 4 / 5;
    }
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "texflow");
    glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "texflow");
    app->window = glfwCreateWindow(width > 0 ? width : 1280, height > 0 ? height : 720, "texflow", NULL, NULL);
    return app->window || window_failed("cannot open a window");
}

// Zero while there is nothing to draw on.
static frame_size window_pixels(GLFWwindow *window)
{
    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    bool visible = width > 0 && height > 0 && !glfwGetWindowAttrib(window, GLFW_ICONIFIED);
    return visible ? (frame_size){(uint32_t)width, (uint32_t)height} : (frame_size){0};
}

// Seconds until the next frame is due, or infinity if only an event can call for one.
static double time_to_frame(viewer *app, bool ready)
{
    wall *scene = &app->scene;
    const txf_stats *stats = &scene->stats;
    if (app->input.exposed || wall_moved(scene) || (ready && app->held < scene->given->hold))
        return 0;
    if (ready && stats->warm_up_remaining == 0)
        return stats->loading > 0 && app->load_finished ? 0 : HUGE_VAL;

    // Frames that nobody sees, or that the CPU draws, must leave the decoders most of the time.
    double rest = ready ? fmax(8 * app->frame_seconds, 0.02) : 0;
    if (!ready && scene->output->software && stats->loading > 0)
        rest = app->frame_seconds;
    bool only_loading = stats->loading > 0 && (ready || stats->fading == 0) && stats->frame_uploads == 0 &&
                        stats->frame - scene->still >= FEEDBACK_FRAMES;
    if (only_loading && !app->load_finished)
        rest = fmax(rest, longest_wait);
    return app->frame_end + rest - glfwGetTime();
}

static bool run_frame(viewer *app, bool ready)
{
    wall *scene = &app->scene;
    bool held = ready && app->held < scene->given->hold;
    frame_kind kind = !ready || held || app->input.exposed ? FRAME_SHOWN : FRAME_UNSEEN;
    app->input.exposed = false;
    app->load_finished = false;
    double start = glfwGetTime();
    if (!wall_frame(scene, kind, clock_ns()) || (scene->output->software && !scene->output->api->finish(scene->output)))
        return false;
    app->frame_end = glfwGetTime();
    app->frame_seconds = fmin(app->frame_end - start, longest_wait);
    app->held = ready ? app->held + held : 0;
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
        // With no worker threads, loads get as long as a frame takes.
        uint64_t slice_ns = (uint64_t)(fmax(app->frame_seconds, shortest_slice) * 1e9);
        if ((scene->given->threads == TXF_NONE && wall_work(scene, slice_ns)) || wait <= 0)
            glfwPollEvents();
        else if (wait < HUGE_VAL)
            glfwWaitEventsTimeout(wait);
        else
            glfwWaitEvents();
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

static int run(const settings *given)
{
    viewer app = {0};
    int status = STATUS_FAILED;
    if (wall_open(&app.scene, given, true) && open_window(&app) && start(&app) && run_window(&app))
        status = wall_conclude(&app.scene, clock_ns());
    // The workers wake the window until they have stopped.
    status = wall_close(&app.scene, status);
    glfwTerminate();
    return status;
}

const command command_view = {
    .name = "view",
    .arguments = "PATH...",
    .summary = "Look through images in a window, from the whole wall down to single pixels",
    .details = "A PATH is an image, or a folder or tar archive, which is searched at any depth.\n\n" CONTROLS_HELP,
    .example = "~/Pictures --exclude '*_thumb.jpg'",
    .options = wall_options,
    .check = wall_check_settings,
    .run = run,
};
