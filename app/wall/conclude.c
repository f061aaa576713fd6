// The end of a `view` or a `render`: the saved frame, the report and the exit status.
#include "cli/message.h"
#include "cli/output.h"
#include "wall/record.h"

#include <cJSON.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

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

// NULL if memory has run out.
static char *format_stats(const txf_stats *stats, txf_stats_style style)
{
    size_t size = txf_stats_format(stats, style, NULL, 0) + 1;
    char *text = malloc(size);
    if (text)
        txf_stats_format(stats, style, text, size);
    return text;
}

// One that has not come is NaN, which prints as null.
static double moment(double ms)
{
    return ms > 0 ? round(ms * 10) / 10 : (double)NAN;
}

static char *format_json(const wall *scene, bool ready, const char *stats, txf_stats_style style)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    txf_images_stats decoders;
    txf_images_get_stats(scene->found.images, &decoders);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"images", scene->found.stats.scan.images + scene->packs->unopened},
        {"failed", scene->stats.failed + scene->packs->failed + scene->packs->unopened},
        {"skipped", scene->found.stats.scan.skipped},
        {"decoded", (double)decoders.decoded},
        {"limited", scene->stats.limited},
        {"frames", (double)scene->frames},
        {"uploads", (double)scene->stats.uploads},
        {"uploads_while_held", (double)scene->uploads_while_held},
        {"gpu_bytes", (double)(scene->stats.gpu_bytes + wall_table_bytes(scene))},
        {"resident_bytes", (double)scene->stats.resident_bytes},
        {"peak_host_bytes", (double)usage.ru_maxrss * 1024},
        {"device_ms", moment(scene->device_ms)},
        {"first_frame_ms", moment(scene->first_frame_ms)},
        {"complete_ms", moment(scene->complete_ms)},
        {"ready_ms", moment(scene->ready_ms)},
    };
    cJSON *report = cJSON_CreateObject();
    bool whole = cJSON_AddBoolToObject(report, "ready", ready) &&
                 cJSON_AddStringToObject(report, "device", scene->output ? scene->output->device : "");
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        whole = whole && cJSON_AddNumberToObject(report, numbers[i].key, numbers[i].value);
    if (whole && stats)
        whole = (style == TXF_STATS_JSON ? cJSON_AddRawToObject : cJSON_AddStringToObject)(report, "stats", stats);
    char *text = whole ? cJSON_Print(report) : NULL;
    cJSON_Delete(report);
    return text;
}

bool wall_report(wall *scene, bool ready)
{
    scene->reported = true;
    const settings *given = scene->given;
    if (!given->json && !given->stats)
        return true;
    txf_stats_style style = given->stats ? (txf_stats_style)(given->stats - 1) : TXF_STATS_TEXT;
    char *text = given->stats ? format_stats(&scene->stats, style) : NULL;
    if (given->json && (text || !given->stats)) {
        char *stats = text;
        text = format_json(scene, ready, stats, style);
        free(stats);
    }
    if (!text)
        return complain("out of memory");
    puts(text);
    free(text);
    return true;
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
