// texflow thumbs: a small copy of each picture, as a file.
#include "cli/message.h"
#include "commands.h"
#include "thumbs/folder.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct batch {
    const settings *given;
    txf_scan *scan;
    txf_scan_stats found;
    txf_thumbnailer *thumbnailer;
    thumb_folder *folder;
    uint32_t workers;
    atomic_uint next, decoded, damaged, failed, passed_over;
} batch;

static void make_one(batch *work, txf_image_file file)
{
    const settings *given = work->given;
    txf_thumbnail_desc desc = {
        .size = given->thumb_size,
        .flatten = given->thumb_format != THUMB_PNG,
        .background = given->background,
    };
    txf_thumbnail thumbnail;
    bool made = txf_thumbnail_make(work->thumbnailer, file.path, &desc, &thumbnail) == TXF_OK;
    if (thumbnail.file.cause[0])
        complain("%s: %s", file.path, thumbnail.file.cause);
    work->decoded += made;
    if (!made || !thumb_folder_save(work->folder, file.name, &thumbnail))
        work->failed++;
    else if (thumbnail.file.damage != TXF_OK)
        work->damaged++;
    txf_thumbnail_release(work->thumbnailer, &thumbnail);
}

// Turns go round one stretch of the list for each worker. Neighbours in the list share a folder, and the system lets
// only one file at a time be made in a folder.
static void make_many(batch *work, bool show_progress)
{
    uint32_t stretch = (work->found.images + work->workers - 1) / work->workers;
    for (uint32_t turn = 0; (turn = work->next++) < stretch * work->workers;) {
        txf_image_file file = txf_scan_file(work->scan, turn % work->workers * stretch + turn / work->workers);
        if (!file.path)
            continue;
        if (show_progress)
            message_progress(turn, work->found.images);
        if (thumb_folder_owns(work->folder, file))
            work->passed_over++;
        else
            make_one(work, file);
    }
}

static void *run_worker(void *work)
{
    make_many(work, false);
    return NULL;
}

// This thread is one of the workers, so one that cannot be started only makes the work slower.
static void make_all(batch *work)
{
    uint32_t threads = work->given->threads;
    threads = threads == TXF_NONE ? 1 : threads == 0 ? txf_cpu_count() : threads;
    work->workers = threads;
    pthread_t *workers = calloc(threads, sizeof *workers);
    uint32_t started = 0;
    while (workers && started + 1 < threads && started + 1 < work->found.images &&
           pthread_create(&workers[started], NULL, run_worker, work) == 0)
        started++;
    make_many(work, true);
    while (started > 0)
        pthread_join(workers[--started], NULL);
    free(workers);
    message_progress(1, 1);
}

static bool find_images(batch *work)
{
    const settings *given = work->given;
    txf_scan_desc desc = {
        .struct_size = sizeof desc,
        .paths = {given->paths.words, given->paths.count},
        .include = {given->include.words, given->include.count},
        .exclude = {given->exclude.words, given->exclude.count},
        .log = message_log(),
    };
    txf_result result = txf_scan_create(&desc, &work->scan);
    if (result == TXF_OK) {
        while (txf_scan_step(work->scan) != TXF_STEP_DONE)
            continue;
        txf_scan_get_stats(work->scan, &work->found);
        result = work->found.result;
    }
    if (result == TXF_OK)
        result = txf_thumbnailer_create(&(txf_thumbnailer_desc){.struct_size = sizeof(txf_thumbnailer_desc)},
                                        &work->thumbnailer);
    return result == TXF_OK || complain("cannot list the images: %s", txf_result_text(result));
}

static int run_thumbs(const settings *given)
{
    // Memory that goes back to the system after each file stalls every thread, and has to be cleared again.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    batch work = {.given = given};
    if (find_images(&work))
        work.folder = thumb_folder_open(given, work.scan);
    if (work.folder)
        make_all(&work);
    else
        work.failed = work.found.images;
    uint32_t images = work.found.images - work.passed_over, skipped = work.found.skipped + work.passed_over;
    if (given->json)
        printf("{\"images\": %" PRIu32 ", \"failed\": %u, \"skipped\": %" PRIu32
               ", \"decoded\": %u, \"damaged\": %u}\n",
               images, work.failed, skipped, work.decoded, work.damaged);
    else if (work.folder)
        printf("%" PRIu32 " of %" PRIu32 " thumbnails written\n", images - work.failed, images);
    bool whole = work.folder && work.failed == 0 && work.found.missing == 0 && work.found.unreadable == 0;
    thumb_folder_close(work.folder);
    txf_thumbnailer_destroy(work.thumbnailer);
    txf_scan_destroy(work.scan);
    return whole ? STATUS_DONE : STATUS_FAILED;
}

static const char *check_thumbs(const settings *given)
{
    if (given->paths.count == 0)
        return "thumbs needs a PATH";
    return given->output ? NULL : "thumbs needs -o DIR";
}

const command command_thumbs = {
    .name = "thumbs",
    .arguments = "PATH... -o DIR",
    .summary = "Write a thumbnail of each picture",
    .details = "Each is upright, in sRGB and never enlarged. The picture a/b.jpg becomes DIR/a/b.jpg.jpg, or\n"
               "DIR/a/b.jpg.png with --format png, which keeps transparency. No cache or GPU is used.\n",
    .example = "~/Pictures -o thumbnails --size 512",
    .options = (const command_option *const[]){&option_thumb_folder, &option_thumb_size, &option_thumb_format,
                                               &option_thumb_background, &option_include, &option_exclude, NULL},
    .check = check_thumbs,
    .run = run_thumbs,
};
