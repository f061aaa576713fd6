// The stage with no window: frames until the view is ready.
#include "cli/collection.h"
#include "cli/message.h"
#include "stage/stage.h"

#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND UINT64_C(1000000000)

enum {
    FRAME_NS = 16666667,
    // While loads run, they get this many times the time that frames take.
    LOAD_SHARE = 2,
    // A view will not become ready if nothing loads for this many frames, or no load ends for this long.
    PATIENCE_FRAMES = 2000,
    PATIENCE_SECONDS = 300,
};

// The streamer's clock runs by frames, so that slow ones make no want stale.
static uint64_t next_time_ns(const stage *on)
{
    return (on->report.frames + 1) * FRAME_NS;
}

static void wait_for_loads(stage *on, uint64_t share_ns)
{
    uint64_t until_ns = clock_ns() + share_ns + FRAME_NS; // Bounded, as a load may be waiting for frames.
    const struct timespec until = {(time_t)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};
    if (on->given->threads == TXF_NONE) {
        stage_work(on, share_ns + FRAME_NS);
    } else if (on->stats.loading > 0) {
        usleep((useconds_t)(share_ns / 1000));
        (void)sem_clockwait(&on->news, CLOCK_MONOTONIC, &until);
    }
}

static bool run_frame(stage *on, frame_kind kind)
{
    // The frame collects whatever has finished by now.
    while (sem_trywait(&on->news) == 0)
        continue;
    uint64_t start = clock_ns();
    if (!stage_frame(on, kind, next_time_ns(on)) || !host_frames_finish(&on->target.frames))
        return false;
    wait_for_loads(on, LOAD_SHARE * (clock_ns() - start));
    return true;
}

bool stage_run_headless(stage *on)
{
    uint64_t last_busy = 0;
    silence quiet = {0};
    while (!stage_ready(on) && on->report.frames - last_busy < PATIENCE_FRAMES &&
           silence_note(&quiet, clock_ns()) < PATIENCE_SECONDS * NS_PER_SECOND) {
        // A GPU draws the first frame in full, to be timed. On a CPU that would cost as much as all the others.
        if (!run_frame(on, on->report.frames == 0 && !on->target.software ? FRAME_SHOWN : FRAME_UNSEEN))
            return false;
        if (on->stats.loading > 0 || on->stats.frame_uploads > 0)
            last_busy = on->report.frames;
        if (on->stats.frame_uploads > 0)
            quiet.length_ns = 0;
    }
    if (!on->report.ready)
        complain("the view did not become ready, and is saved as it is");
    // The last held frame is the one that is saved.
    uint64_t uploads = on->stats.uploads;
    for (uint32_t frame = 1; frame < on->given->hold; frame++) {
        if (!run_frame(on, FRAME_UNSEEN))
            return false;
    }
    on->report.uploads_while_held = on->stats.uploads - uploads;
    return stage_save(on, next_time_ns(on));
}
