// `texflow index`: fills the cache, so that the wall opens complete.
#include "cli/collection.h"
#include "cli/message.h"
#include "commands.h"
#include "containers/packed.h"

#include <inttypes.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

enum { POLL_US = 250, PROGRESS_NS = 100000000, NS_PER_SECOND = 1000000000 };

static void wake(void *user)
{
    sem_post(user);
}

static void pass_time(const settings *given, collection *found, sem_t *changed)
{
    uint64_t until_ns = clock_ns() + PROGRESS_NS;
    if (given->threads != TXF_NONE) {
        const struct timespec until = {(time_t)(until_ns / NS_PER_SECOND), (long)(until_ns % NS_PER_SECOND)};
        (void)sem_clockwait(changed, CLOCK_MONOTONIC, &until);
    }
    while (given->threads == TXF_NONE && txf_catalog_work(found->catalog) && clock_ns() < until_ns)
        continue;
    if (given->threads == TXF_NONE && clock_ns() < until_ns) // It may be polling the helper program.
        usleep(POLL_US);
    collection_refresh(found);
    message_progress(found->stats.filled, found->stats.scan.images);
}

static void report(const settings *given, const collection *found, uint64_t start_ns)
{
    const txf_catalog_stats *stats = &found->stats;
    txf_images_stats decoders;
    txf_images_get_stats(found->images, &decoders);
    double ms = (double)(clock_ns() - start_ns) * 1e-6;
    if (given->json)
        printf("{\"images\": %" PRIu32 ", \"failed\": %" PRIu32 ", \"skipped\": %" PRIu32 ", \"decoded\": %" PRIu64
               ", \"ms\": %.1f}\n",
               stats->scan.images, stats->failed, stats->scan.skipped, decoders.decoded, ms);
    else
        printf("%" PRIu32 " images in %.1f s: %" PRIu64 " decoded, %" PRIu32 " failed. %" PRIu32
               " other files skipped.\n",
               stats->scan.images, ms * 1e-3, decoders.decoded, stats->failed, stats->scan.skipped);
}

static int run_with(const settings *given, packed *packs)
{
    collection_keep_memory();
    uint64_t start_ns = clock_ns();
    sem_t changed;
    sem_init(&changed, 0, 0);
    collection found;
    const txf_catalog_desc desc = {
        .cached_size = given->index_size, .fill = true, .notify = wake, .notify_user = &changed};
    bool sound = collection_open(&found, given, desc);
    if (sound) {
        while (!found.stats.finished && !collection_hangs(&found))
            pass_time(given, &found, &changed);
        message_progress(0, 0);
        const txf_scan_stats *scan = &found.stats.scan;
        sound = txf_catalog_save(found.catalog) == TXF_OK && found.stats.finished && scan->result == TXF_OK &&
                found.stats.failed + scan->missing + scan->unreadable == 0;
        sound &= packed_visit(packs, NULL, false, NULL, NULL); // They need no cache, and are only counted.
        found.stats.scan.images += packs->textures;
        found.stats.failed += packs->failed;
        report(given, &found, start_ns);
    }
    int status = sound ? STATUS_DONE : STATUS_FAILED;
    collection_leave(&found, status);
    collection_close(&found);
    sem_destroy(&changed);
    return status;
}

static int run(const settings *given)
{
    return packed_run(given, run_with);
}

static const command_option *const options[] = {&option_index_size, &option_include, &option_exclude,
                                                &option_cache_limit, NULL};

const command command_index = {
    .name = "index",
    .arguments = "PATH...",
    .summary = "Fill the cache, so that the wall opens complete",
    .details = "A PATH is an image, or a folder or tar archive, searched at any depth. Only new and edited files are\n"
               "decoded. Viewing fills the cache too, so this is never required.\n",
    .example = "~/Pictures --size 128",
    .options = options,
    .check = settings_need_paths,
    .run = run,
};
