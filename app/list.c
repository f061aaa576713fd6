// `texflow list`: the facts of each image, a line each.
#include "cli/collection.h"
#include "cli/message.h"
#include "commands.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/thumbnails.h>
#include <xxhash.h>

enum { BATCH = 512 };

typedef struct facts {
    txf_file_info info;
    bool failed;
    char hash[33]; // Empty if it has failed.
} facts;

typedef struct listing {
    const settings *given;
    txf_scan *scan;
    txf_thumbnailer *thumbnailer;
    uint32_t first; // The place of the batch in hand.
    facts batch[BATCH];
} listing;

// The hash by which the cache knows the file. Sets errno on failure.
static bool hash_file(const char *path, facts *out)
{
    FILE *file = fopen(path, "rbe");
    XXH3_state_t *state = file ? XXH3_createState() : NULL;
    bool whole = state && XXH3_128bits_reset(state) == XXH_OK;
    uint8_t bytes[1 << 16];
    for (size_t got = 0; whole && (got = fread(bytes, 1, sizeof bytes, file)) > 0;)
        XXH3_128bits_update(state, bytes, got);
    whole = whole && !ferror(file);
    int error = errno;
    if (whole) {
        XXH128_hash_t hash = XXH3_128bits_digest(state);
        (void)snprintf(out->hash, sizeof out->hash, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    }
    XXH3_freeState(state);
    if (file)
        (void)fclose(file);
    errno = error;
    return whole;
}

static void examine(void *user, uint32_t number, bool caller)
{
    (void)caller;
    listing *work = user;
    facts *out = &work->batch[number];
    const char *path = txf_scan_file(work->scan, work->first + number).path;
    *out = (facts){0};
    out->failed = (work->given->check ? txf_thumbnailer_check : txf_thumbnailer_probe)(work->thumbnailer, path,
                                                                                       &out->info) != TXF_OK;
    if (!out->failed && !hash_file(path, out)) {
        out->failed = true;
        (void)snprintf(out->info.cause, sizeof out->info.cause, "%s", strerror(errno));
    }
}

static void print_facts(const listing *work, uint32_t place, const facts *of)
{
    txf_image_file file = txf_scan_file(work->scan, place);
    const txf_file_info *info = &of->info;
    if (info->cause[0])
        complain("%s: %s", file.path, info->cause);
    if (work->given->json) {
        printf("%s\n{\"width\": %" PRIu32 ", \"height\": %" PRIu32, place > 0 ? "," : "", info->width, info->height);
        print_json_text("name", file.name);
        print_json_text("format", info->format);
        print_json_text("hash", of->hash);
        print_json_text("error", info->cause);
        putchar('}');
        return;
    }
    char name[4 * PATH_MAX], cause[4 * sizeof info->cause];
    text_escape(file.name, name, sizeof name);
    text_escape(info->cause, cause, sizeof cause);
    printf("%s\t%" PRIu32 "x%" PRIu32 "\t%s\t%s\t%s\n", name, info->width, info->height, info->format, of->hash, cause);
}

static int list_all(listing *work, const txf_scan_stats *found)
{
    uint32_t failed = 0, decoded = 0;
    if (work->given->json)
        (void)fputs("{\"files\": [", stdout);
    for (; work->first < found->images && !ferror(stdout); work->first += BATCH) {
        uint32_t count = found->images - work->first < BATCH ? found->images - work->first : BATCH;
        collection_for_each(work->given, count, examine, work);
        for (uint32_t i = 0; i < count; i++) {
            const facts *of = &work->batch[i];
            print_facts(work, work->first + i, of);
            failed += of->failed || of->info.damage != TXF_OK;
            decoded += work->given->check && !of->failed;
        }
    }
    if (work->given->json)
        printf("],\n\"images\": %" PRIu32 ", \"failed\": %" PRIu32 ", \"skipped\": %" PRIu32 ", \"decoded\": %" PRIu32
               "}\n",
               found->images, failed, found->skipped, decoded);
    return failed + found->missing + found->unreadable == 0 ? STATUS_DONE : STATUS_FAILED;
}

static int run(const settings *given)
{
    listing work = {.given = given};
    txf_scan_stats found;
    work.scan = collection_scan(given, &found);
    if (!work.scan)
        return STATUS_FAILED;
    int status = STATUS_FAILED;
    txf_result result =
        txf_thumbnailer_create(&(txf_thumbnailer_desc){.struct_size = sizeof(txf_thumbnailer_desc)}, &work.thumbnailer);
    if (result == TXF_OK)
        status = list_all(&work, &found);
    else
        complain("cannot start the decoders: %s", txf_result_text(result));
    txf_thumbnailer_destroy(work.thumbnailer);
    txf_scan_destroy(work.scan);
    return status;
}

static const command_option *const options[] = {&option_check, &option_include, &option_exclude, NULL};

const command command_list = {
    .name = "list",
    .arguments = "PATH...",
    .summary = "List each image's name, size in pixels, format, hash and error",
    .details = "The fields are separated by tabs. The size is upright, and the hash is XXH3-128 of the whole file, so\n"
               "copies have the same. With --check, a damaged picture counts as failed.\n",
    .example = "~/Pictures --check",
    .options = options,
    .check = settings_need_paths,
    .run = run,
};
