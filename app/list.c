// `texflow list`: the facts of each image, a line each.
#include "cli/collection.h"
#include "cli/message.h"
#include "commands.h"
#include "containers/packed.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <texflow/thumbnails.h>

// Lines are in the order of names, and each batch is one sweep through an archive.
enum { FOLDER_BATCH = 512, ARCHIVE_BATCH = 65536 };

typedef struct facts {
    txf_file_info info;
    bool failed;
    char hash[33]; // Empty if it has failed.
} facts;

typedef struct listing {
    const settings *given;
    txf_scan *scan;
    txf_thumbnailer *thumbnailer;
    packed *packs;
    uint32_t printed;
    uint32_t first; // The place of the batch in hand.
    uint32_t batch_size;
    facts *batch;
    uint32_t *places; // Of the batch, in the order to read them in.
} listing;

static void examine(void *user, uint32_t number, bool caller)
{
    (void)caller;
    listing *work = user;
    uint32_t place = work->places[number];
    facts *out = &work->batch[place - work->first];
    const char *path = txf_scan_file(work->scan, place).path;
    *out = (facts){0};
    out->failed = (work->given->check ? txf_thumbnailer_check : txf_thumbnailer_probe)(work->thumbnailer, path,
                                                                                       &out->info) != TXF_OK;
    if (!out->failed)
        (void)snprintf(out->hash, sizeof out->hash, "%016" PRIx64 "%016" PRIx64, out->info.hash[0], out->info.hash[1]);
}

static void examine_batch(listing *work, const txf_scan_stats *found, uint32_t count)
{
    for (uint32_t turn = found->archives > 0 ? 0 : work->first, taken = 0; taken < count; turn++) {
        uint32_t place = txf_scan_place_to_read(work->scan, turn);
        if (place - work->first < count)
            work->places[taken++] = place;
    }
    collection_for_each(work->given, count, examine, work);
}

static void print_facts(listing *work, txf_image_file file, const facts *of)
{
    const txf_file_info *info = &of->info;
    if (info->cause[0] && file.path)
        complain("%s: %s", file.path, info->cause);
    if (work->given->json) {
        printf("%s\n{\"width\": %" PRIu32 ", \"height\": %" PRIu32, work->printed++ > 0 ? "," : "", info->width,
               info->height);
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

static bool list_packed(void *user, packed_texture texture)
{
    listing *work = user;
    facts of = {0};
    bool sound = packed_examine(texture, work->given->check, &of.info);
    print_facts(work, (txf_image_file){.name = texture.name}, &of);
    return sound;
}

static int list_all(listing *work, const txf_scan_stats *found)
{
    if (work->given->json)
        (void)fputs("{\"files\": [", stdout);
    bool whole = packed_visit(work->packs, work->scan, false, list_packed, work);
    uint32_t failed = work->packs->failed, decoded = work->given->check ? work->packs->textures - failed : 0;
    for (; work->first < found->images && !ferror(stdout); work->first += work->batch_size) {
        uint32_t count =
            found->images - work->first < work->batch_size ? found->images - work->first : work->batch_size;
        examine_batch(work, found, count);
        for (uint32_t i = 0; i < count; i++) {
            const facts *of = &work->batch[i];
            print_facts(work, txf_scan_file(work->scan, work->first + i), of);
            failed += of->failed || of->info.damage != TXF_OK;
            decoded += work->given->check && !of->failed;
        }
    }
    if (work->given->json)
        printf("],\n\"images\": %" PRIu32 ", \"failed\": %" PRIu32 ", \"skipped\": %" PRIu32 ", \"decoded\": %" PRIu32
               "}\n",
               found->images + work->packs->textures, failed, found->skipped, decoded);
    return whole && failed + found->missing + found->unreadable == 0 ? STATUS_DONE : STATUS_FAILED;
}

static int run_with(const settings *given, packed *packs)
{
    listing work = {.given = given, .packs = packs};
    txf_scan_stats found;
    work.scan = collection_scan(given, &found);
    if (!work.scan)
        return STATUS_FAILED;
    int status = STATUS_FAILED;
    work.batch_size = found.archives > 0 ? ARCHIVE_BATCH : FOLDER_BATCH;
    work.batch = calloc(work.batch_size, sizeof *work.batch);
    work.places = calloc(work.batch_size, sizeof *work.places);
    const txf_thumbnailer_desc desc = {.struct_size = sizeof desc, .scan = work.scan, .hash = true};
    txf_result result = work.batch && work.places ? txf_thumbnailer_create(&desc, &work.thumbnailer) : TXF_ERROR_MEMORY;
    if (result == TXF_OK)
        status = list_all(&work, &found);
    else
        complain("cannot start the decoders: %s", txf_result_text(result));
    txf_thumbnailer_destroy(work.thumbnailer);
    txf_scan_destroy(work.scan);
    free(work.batch);
    free(work.places);
    return status;
}

static int run(const settings *given)
{
    return packed_run(given, run_with);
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
