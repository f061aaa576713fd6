#include "base/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <texflow/stats.h>

typedef struct writer {
    char *text;
    size_t capacity, length;
} writer;

__attribute__((format(printf, 2, 3))) static void put(writer *out, const char *format, ...)
{
    bool has_room = out->length < out->capacity;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(has_room ? out->text + out->length : NULL, has_room ? out->capacity - out->length : 0,
                           format, arguments);
    va_end(arguments);
    out->length += length > 0 ? (size_t)length : 0;
}

typedef struct field {
    const char *name;
    uint64_t value;
} field;

#define FIELD(owner, member)                                                                                           \
    {                                                                                                                  \
#member, (owner)->member                                                                                       \
    }

enum { TIER_FIELDS = 6 };

typedef struct tier_row {
    field fields[TIER_FIELDS];
} tier_row;

static tier_row row_of(const txf_tier_stats *tier)
{
    return (tier_row){{FIELD(tier, size), FIELD(tier, resident), FIELD(tier, wanted), FIELD(tier, denied),
                       FIELD(tier, showing), FIELD(tier, resident_bytes)}};
}

static void put_members(writer *out, const field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(out, "%s\"%s\":%" PRIu64, i > 0 ? "," : "", fields[i].name, fields[i].value);
}

static void put_json(writer *out, const txf_stats *stats, const field *totals, size_t count)
{
    put(out, "{");
    put_members(out, totals, count);
    put(out, ",\"tiers\":[");
    for (uint32_t tier = 0; tier < stats->tier_count; tier++) {
        tier_row row = row_of(&stats->tiers[tier]);
        put(out, "%s{", tier > 0 ? "," : "");
        put_members(out, row.fields, TIER_FIELDS);
        put(out, "}");
    }
    put(out, "]}");
}

static void put_text(writer *out, const txf_stats *stats, const field *totals, size_t count)
{
    enum { PER_LINE = 5 };
    for (size_t i = 0; i < count; i++)
        put(out, "%s %" PRIu64 "%s", totals[i].name, totals[i].value,
            i % PER_LINE == PER_LINE - 1 || i == count - 1 ? "\n" : ", ");
    tier_row row = row_of(&stats->tiers[0]);
    for (size_t i = 0; i < TIER_FIELDS; i++)
        put(out, "%*s", i == TIER_FIELDS - 1 ? 16 : 10, row.fields[i].name);
    put(out, "\n");
    for (uint32_t tier = 0; tier < stats->tier_count; tier++) {
        row = row_of(&stats->tiers[tier]);
        for (size_t i = 0; i < TIER_FIELDS; i++)
            put(out, "%*" PRIu64, i == TIER_FIELDS - 1 ? 16 : 10, row.fields[i].value);
        put(out, "\n");
    }
}

static void put_html(writer *out, const txf_stats *stats, const field *totals, size_t count)
{
    put(out, "<table>\n<caption>");
    for (size_t i = 0; i < count; i++)
        put(out, "%s%s %" PRIu64, i > 0 ? ", " : "", totals[i].name, totals[i].value);
    put(out, "</caption>\n<tr>");
    tier_row row = row_of(&stats->tiers[0]);
    for (size_t i = 0; i < TIER_FIELDS; i++)
        put(out, "<th>%s</th>", row.fields[i].name);
    put(out, "</tr>\n");
    for (uint32_t tier = 0; tier < stats->tier_count; tier++) {
        row = row_of(&stats->tiers[tier]);
        put(out, "<tr>");
        for (size_t i = 0; i < TIER_FIELDS; i++)
            put(out, "<td>%" PRIu64 "</td>", row.fields[i].value);
        put(out, "</tr>\n");
    }
    put(out, "</table>\n");
}

size_t txf_stats_format(const txf_stats *stats, txf_stats_style style, char *text, size_t capacity)
{
    const field totals[] = {
        FIELD(stats, frame),
        FIELD(stats, textures),
        FIELD(stats, blank),
        FIELD(stats, failed),
        FIELD(stats, warm_up_remaining),
        FIELD(stats, wanted),
        FIELD(stats, limited),
        FIELD(stats, queued),
        FIELD(stats, loading),
        FIELD(stats, fading),
        FIELD(stats, feedback_phases),
        FIELD(stats, budget_bytes),
        FIELD(stats, gpu_bytes),
        FIELD(stats, pool_bytes),
        FIELD(stats, resident_bytes),
        FIELD(stats, image_bytes),
        FIELD(stats, frame_uploads),
        FIELD(stats, frame_upload_bytes),
        FIELD(stats, uploads),
        FIELD(stats, upload_bytes),
        FIELD(stats, shared),
        FIELD(stats, loads),
        FIELD(stats, cancelled),
        FIELD(stats, failures),
        FIELD(stats, evictions),
        FIELD(stats, moves),
        FIELD(stats, swaps),
    };
    writer out = {.capacity = capacity};
    out.text = text;
    switch (style) {
    case TXF_STATS_JSON: put_json(&out, stats, totals, TXFI_COUNT(totals)); break;
    case TXF_STATS_HTML: put_html(&out, stats, totals, TXFI_COUNT(totals)); break;
    default: put_text(&out, stats, totals, TXFI_COUNT(totals)); break;
    }
    return out.length;
}
