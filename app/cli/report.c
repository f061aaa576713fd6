#include "cli/report.h"

#include "cli/message.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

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

static char *format_json(const view_report *view, const char *stats, txf_stats_style style)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"images", view->images},
        {"failed", view->failed},
        {"skipped", view->skipped},
        {"decoded", (double)view->decoded},
        {"limited", view->stats->limited},
        {"frames", (double)view->frames},
        {"uploads", (double)view->stats->uploads},
        {"uploads_while_held", (double)view->uploads_while_held},
        {"gpu_bytes", (double)(view->stats->gpu_bytes + view->table_bytes)},
        {"resident_bytes", (double)view->stats->resident_bytes},
        {"peak_host_bytes", (double)usage.ru_maxrss * 1024},
        {"device_ms", moment(view->device_ms)},
        {"first_frame_ms", moment(view->first_frame_ms)},
        {"complete_ms", moment(view->complete_ms)},
        {"ready_ms", moment(view->ready_ms)},
    };
    cJSON *report = cJSON_CreateObject();
    bool whole =
        cJSON_AddBoolToObject(report, "ready", view->ready) && cJSON_AddStringToObject(report, "device", view->device);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        whole = whole && cJSON_AddNumberToObject(report, numbers[i].key, numbers[i].value);
    cJSON *marked = whole && view->marked ? cJSON_AddArrayToObject(report, "marked") : NULL;
    for (size_t i = 0; whole && view->marked && i < view->marked->count; i++) {
        char safe[TEXT_BYTES];
        whole = marked && cJSON_AddItemToArray(marked, cJSON_CreateString(text_as_utf8(view->marked->words[i], safe)));
    }
    if (whole && stats)
        whole = (style == TXF_STATS_JSON ? cJSON_AddRawToObject : cJSON_AddStringToObject)(report, "stats", stats);
    char *text = whole ? cJSON_Print(report) : NULL;
    cJSON_Delete(report);
    return text;
}

bool report_print(const settings *given, const view_report *view)
{
    if (!given->json && !given->stats)
        return true;
    txf_stats_style style = given->stats ? (txf_stats_style)(given->stats - 1) : TXF_STATS_TEXT;
    char *text = given->stats ? format_stats(view->stats, style) : NULL;
    if (given->json && (text || !given->stats)) {
        char *stats = text;
        text = format_json(view, stats, style);
        free(stats);
    }
    if (!text)
        return complain("out of memory");
    puts(text);
    free(text);
    return true;
}
