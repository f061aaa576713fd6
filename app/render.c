// `texflow render`: frames with no window, until the view is ready.
#include "cli/message.h"
#include "commands.h"
#include "scene/dispatch.h"
#include "wall/arrange.h"

#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND UINT64_C(1000000000)

enum {
    FRAME_NS = 16666667,
    SCAN_WAIT_NS = 250000000,
    POLL_US = 500,
    // While loads run, they get this many times the time that frames take.
    LOAD_SHARE = 8,
    // A view in which nothing has happened for this many frames will not become ready.
    PATIENCE_FRAMES = 2000,
};

typedef struct job {
    wall scene;
    sem_t news;       // A load has finished, or the catalog has changed.
    uint64_t time_ns; // The streamer's clock, which runs by frames, so that slow ones make no want stale.
} job;

static void tell(void *user)
{
    sem_post(user);
}

static bool run_frame(job *work, frame_kind kind)
{
    work->time_ns += FRAME_NS;
    return wall_frame(&work->scene, kind, work->time_ns) && work->scene.output->api->finish(work->scene.output);
}

// The catalog is still finding the pictures, or what the layout needs to know of them.
static bool is_busy(const wall *scene)
{
    return !scene->found.stats.finished || !arrange_is_final(scene);
}

static void wait_for_news(job *work, uint64_t until_ns)
{
    const struct timespec until = {(time_t)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};
    (void)sem_clockwait(&work->news, CLOCK_MONOTONIC, &until);
}

// A frame has nothing to do until a load finishes, and little until many have. So the next one waits until most loads
// have, or they have had their share of time. With threads, this one runs none itself, since a file may hang.
static void run_loads(job *work, uint64_t frame_ns)
{
    wall *scene = &work->scene;
    uint64_t until_ns = clock_ns() + LOAD_SHARE * frame_ns;
    if (scene->given->threads == TXF_NONE && wall_work(scene, LOAD_SHARE * frame_ns))
        return;
    if (scene->stats.loading == 0) {
        if (scene->given->threads != TXF_NONE && wall_settled(scene) && is_busy(scene))
            wait_for_news(work, clock_ns() + SCAN_WAIT_NS);
        return;
    }
    uint64_t enough = scene->found.stats.loads + scene->stats.loading - scene->stats.loading / 8;
    wait_for_news(work, until_ns + FRAME_NS); // Bounded, as a finished load may be waiting for frames.
    // Only the catalog counts its loads. Those of packs are brief.
    if (scene->packs->images.paths.count == 0 && until_ns > clock_ns() + FRAME_NS)
        until_ns = clock_ns() + FRAME_NS;
    while (collection_refresh(&scene->found), scene->found.stats.loads < enough && clock_ns() < until_ns)
        usleep(POLL_US);
}

static bool run_until_ready(job *work)
{
    wall *scene = &work->scene;
    uint64_t last_busy = 0;
    while (!wall_ready(scene) && scene->frames - last_busy < PATIENCE_FRAMES) {
        // The frame collects whatever has finished by now.
        while (sem_trywait(&work->news) == 0)
            continue;
        uint64_t start = clock_ns();
        // A GPU draws the first frame in full, to be timed. On a CPU that would cost as much as all the others.
        if (!run_frame(work, scene->frames == 0 && !scene->output->software ? FRAME_SHOWN : FRAME_UNSEEN))
            return false;
        bool waiting = scene->stats.loading > 0 || is_busy(scene);
        if (waiting || scene->stats.frame_uploads > 0)
            last_busy = scene->frames;
        if (!waiting || scene->stats.frame_uploads > 0)
            scene->found.quiet.length_ns = 0;
        if (collection_hangs(&scene->found))
            break;
        if (choice_needs_facts(&scene->choice) && !scene->found.stats.learnt)
            message_progress(scene->found.stats.filled, scene->found.stats.scan.images);
        else if (scene->aim == AIM_WHOLE)
            message_progress(scene->stats.textures - scene->stats.blank, scene->stats.textures);
        run_loads(work, clock_ns() - start);
    }
    message_progress(0, 0);
    if (!wall_ready(scene))
        complain("the view did not become ready, and is saved as it is");
    return true;
}

// The last held frame is the one that is saved.
static bool hold(job *work)
{
    wall *scene = &work->scene;
    uint64_t uploads = scene->stats.uploads;
    for (uint32_t frame = 1; frame < scene->given->hold; frame++) {
        run_loads(work, FRAME_NS / LOAD_SHARE);
        if (!run_frame(work, FRAME_UNSEEN))
            return false;
    }
    scene->uploads_while_held = scene->stats.uploads - uploads;
    return true;
}

static int run_wall(const settings *given)
{
    job work = {0};
    sem_init(&work.news, 0, 0);
    frame_size size = given->size.width > 0 ? given->size : (frame_size){1920, 1080};
    const txf_streamer_desc desc = {
        .fade_ms = TXF_NONE, // Nobody watches, and a fade ends in the same picture.
        .threads = given->threads,
        .notify = tell,
        .notify_user = &work.news,
    };
    int status = STATUS_FAILED;
    if (wall_open(&work.scene, given, false) && wall_start(&work.scene, NULL, size, size, desc) &&
        run_until_ready(&work) && hold(&work))
        status = wall_conclude(&work.scene, work.time_ns + FRAME_NS);
    status = wall_close(&work.scene, status);
    sem_destroy(&work.news);
    return status;
}

static int run(const settings *given)
{
    return scene_dispatch(given, false, run_wall);
}

static const char *check(const settings *given)
{
    return given->output ? wall_check_settings(given) : "say where the picture goes, with -o OUT.png";
}

const command command_render = {
    .name = "render",
    .arguments = "PATH... | SCENE | MATERIAL -o OUT.png",
    .summary = "Save the wall, one image or a part of one as a PNG, with no display",
    .details = "A PATH is an image, or a folder or tar archive, searched at any depth. An image's NAME is its path\n"
               "there. Frames run until the view is as sharp as it will get, and the last one is saved.\n"
               "A SCENE is a .gltf, .glb or .obj file, or a pack made from one.\n"
               "A MATERIAL is a .drft file, or a pack of materials.\n",
    .example = "~/Pictures -o detail.png --focus 2024/harbour.jpg --region 1200,800,640,480 --size 640x480",
    .options = wall_options,
    .check = check,
    .run = run,
};
