// The end of a `view` or a `render`: the saved frame, the report and the exit status.
#include "cli/message.h"
#include "cli/output.h"
#include "cli/report.h"
#include "wall/record.h"

#include <inttypes.h>

// A picture's size is known only once it has been read.
static bool drew_any(const wall *scene)
{
    for (uint32_t i = 0; i < scene->found.stats.scan.images; i++) {
        txf_texture_status status;
        if (txf_texture_query(scene->streamer, wall_texture_at(scene, i), &status) == TXF_OK && status.width > 0 &&
            (status.error == TXF_OK || status.resident_level != TXF_NONE))
            return true;
    }
    // The user may close a window before anything has been read.
    return (scene->stats.failed + scene->packs->failed == 0 && (scene->watched || scene->ready_ms > 0)) ||
           complain("none of the images in view could be read");
}

static bool region_exists(const wall *scene)
{
    if (scene->aim != AIM_PICTURE)
        return true;
    uint32_t place = wall_place_of(scene, scene->focus);
    frame_size size = wall_picture_size(scene, place);
    return size.width == 0 || ((uint32_t)scene->region.x < size.width && (uint32_t)scene->region.y < size.height) ||
           complain("--region lies outside %s, which is %" PRIu32 "x%" PRIu32, wall_picture_at(scene, place).file.name,
                    size.width, size.height);
}

static bool save(wall *scene, uint64_t time_ns)
{
    if (!wall_may_write(scene, scene->given->output) || !wall_frame(scene, FRAME_SAVED, time_ns) ||
        !scene->output->api->finish(scene->output))
        return false;
    return output_png(scene->given->output, scene->output->pixels, scene->eye.width, scene->eye.height);
}

bool wall_report(wall *scene, bool ready)
{
    scene->reported = true;
    txf_images_stats decoders;
    txf_images_get_stats(scene->found.images, &decoders);
    const view_report report = {
        .ready = ready,
        .device = scene->output ? scene->output->device : "",
        .stats = &scene->stats,
        .images = scene->found.stats.scan.images + scene->packs->unopened,
        .failed = scene->stats.failed + scene->packs->failed + scene->packs->unopened,
        .skipped = scene->found.stats.scan.skipped,
        .decoded = decoders.decoded,
        .frames = scene->frames,
        .uploads_while_held = scene->uploads_while_held,
        .table_bytes = wall_table_bytes(scene),
        .device_ms = scene->device_ms,
        .first_frame_ms = scene->first_frame_ms,
        .complete_ms = scene->complete_ms,
        .ready_ms = scene->ready_ms,
        .marked = scene->marked,
    };
    return report_print(scene->given, &report);
}

int wall_conclude(wall *scene, uint64_t time_ns)
{
    bool ready = wall_ready(scene);
    uint64_t uploads = scene->stats.uploads;
    bool done = drew_any(scene) && region_exists(scene) && (!scene->given->output || save(scene, time_ns)) &&
                record_save(scene);
    if (ready)
        scene->uploads_while_held += scene->stats.uploads - uploads;
    return wall_report(scene, ready) && done ? STATUS_DONE : STATUS_FAILED;
}
