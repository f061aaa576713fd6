// Mixed loads under a budget of 2 ms a frame, and seeks in a gzipped archive. The budget's clock is the thread's CPU
// time, so that a busy machine does not count against it.
#include "../tests/jpeg/files.h"
#include "../tests/pack/archive_files.h"
#include "base/numbers.h"
#include "bench.h"
#include "schedule/scheduler.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <texflow/images.h>
#include <texflow/texflow.h>
#include <unistd.h>

enum { BUDGET_NS = 2000000, MAX_FRAMES = 1 << 16, MAX_LOADS = 256, LOAD_PAGES = 16, PAGE_BYTES = 136 * 136 };
// The archive is one stretch of members, compressed once and repeated.
enum { STRETCH_BYTES = 32000000, STRETCHES = 8, MAX_MEMBERS = 512, LARGEST_MEMBER = 500000 };
enum { SIDE = 2048 };
enum { BASELINE_JPEG, PROGRESSIVE_JPEG, LARGE_PNG, PICTURES };

// A file in memory.
typedef struct picture_file {
    int descriptor;
    uint32_t width, height;
    char path[32];
} picture_file;

typedef struct inputs {
    listed *archive;
    uint64_t offsets[MAX_MEMBERS], stretch_bytes;
    uint32_t member_count;
    uint8_t *pixels, *blocks;
    picture_file pictures[PICTURES];
} inputs;

typedef struct load {
    txfi_load run;
    txfi_visit visit;
    size_t done;
    txf_page pages[LOAD_PAGES];
    uint8_t staging[LOAD_PAGES * PAGE_BYTES];
} load;

// One run through all of the work.
typedef struct mix {
    const inputs *in;
    txfi_scheduler *scheduler;
    txfi_archives *readers;
    txf_images *images;
    txf_source seeks, compression;
    txf_texture_desc textures[16];
    uint32_t texture_count, load_count;
    load *loads; // MAX_LOADS.
} mix;

static uint64_t thread_ns(void *user)
{
    (void)user;
    return (uint64_t)(bench_thread_ms() * 1e6);
}

// The members of the whole archive, spread evenly from the last to the first.
static uint64_t member_from_end(const inputs *in, uint32_t index, uint32_t count)
{
    uint32_t member = (uint32_t)((2 * (uint64_t)(count - index) - 1) * in->member_count * STRETCHES / (2 * count));
    return member / in->member_count * in->stretch_bytes + in->offsets[member % in->member_count];
}

static bool make_picture(picture_file *out, int kind)
{
    *out = (picture_file){memfd_create("picture", MFD_CLOEXEC), kind == LARGE_PNG ? 7680 : 4000,
                          kind == LARGE_PNG ? 4320 : 3000, ""};
    (void)snprintf(out->path, sizeof out->path, "/proc/self/fd/%d", out->descriptor);
    jpeg_picture painted = jpeg_picture_paint(out->width, out->height, kind == LARGE_PNG ? 1 : 4, (uint64_t)kind + 1);
    bool written = false;
    if (kind == LARGE_PNG) {
        png_image image = {.version = PNG_IMAGE_VERSION,
                           .width = out->width,
                           .height = out->height,
                           .format = PNG_FORMAT_RGBA,
                           .flags = PNG_IMAGE_FLAG_FAST};
        written = png_image_write_to_file(&image, out->path, 0, painted.pixels, 0, NULL);
    } else {
        jpeg_file file =
            jpeg_file_write(&painted, (jpeg_coding){.across = 2, .down = 2, .progressive = kind == PROGRESSIVE_JPEG});
        written = write(out->descriptor, file.bytes, file.size) == (ssize_t)file.size;
        free(file.bytes);
    }
    free(painted.pixels);
    return written;
}

static bool make_inputs(inputs *in)
{
    bool painted = true;
    for (int kind = 0; kind < PICTURES; kind++)
        painted &= make_picture(&in->pictures[kind], kind);
    blob tar = {0}, stretch = {0}, file = {0};
    for (; tar.size < STRETCH_BYTES && in->member_count < MAX_MEMBERS; in->member_count++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%u", in->member_count);
        size_t size = 30000 + in->member_count * 104729 % (LARGEST_MEMBER - 30000);
        in->offsets[in->member_count] = tar.size + TXFI_TAR_BLOCK;
        fill_member(tar_add(&tar, name, '0', NULL, size), size, in->member_count, in->member_count % 3 == 0);
    }
    in->stretch_bytes = tar.size;
    blob_add_gzip(&stretch, tar.bytes, tar.size, 6, 0);
    for (int i = 0; i < STRETCHES; i++)
        blob_add(&file, stretch.bytes, stretch.size);
    in->archive = list_bytes(file.bytes, file.size, 0);
    free(tar.bytes);
    free(stretch.bytes);
    free(file.bytes);

    in->pixels = malloc((size_t)4 * SIDE * SIDE);
    in->blocks = malloc((size_t)SIDE * SIDE);
    if (in->pixels)
        fill_member(in->pixels, (size_t)4 * SIDE * SIDE, 1, true);
    return painted && in->pixels && in->blocks && in->archive->listing.fault.result == TXF_OK;
}

// The median time to the first byte of a member that lies behind the reader. Negative on failure.
static double time_seeks(const inputs *in, const txfi_archive *archive, uint32_t count)
{
    double times[256];
    uint8_t byte = 0;
    txfi_archives *readers = txfi_archives_create(1, &in->archive->allocator);
    bool read = readers && read_archive(readers, archive, STRETCHES * in->stretch_bytes - 1, &byte, 1) == TXF_OK;
    for (uint32_t i = 0; read && i < count; i++) {
        double start = bench_thread_ms();
        read = read_archive(readers, archive, member_from_end(in, i, count), &byte, 1) == TXF_OK;
        times[i] = bench_thread_ms() - start;
    }
    txfi_archives_destroy(readers);
    return read ? bench_quantile(times, count, 0.5) : -1;
}

static void wake_load(void *waiting)
{
    txf_load_wake(waiting);
}

static txf_step read_member(void *user, txf_load *run)
{
    const mix *work = user;
    load *self = (load *)run;
    if (!run->state) {
        run->state = self;
        self->visit = (txfi_visit){&work->in->archive->archive, run->key, wake_load, .user = run};
        txfi_visit_queue(work->readers, &self->visit);
        return TXF_STEP_POLL;
    }
    if (!txfi_visit_admitted(&self->visit))
        return TXF_STEP_WAIT;
    size_t got = 0;
    run->result = txfi_visit_read(&self->visit, run->key + self->done, self->staging + self->done,
                                  sizeof self->staging - self->done, run->budget, &got);
    self->done += got;
    if (run->result == TXF_OK && self->done < sizeof self->staging)
        return TXF_STEP_MORE;
    txfi_visit_leave(&self->visit);
    return TXF_STEP_DONE;
}

static txf_step compress_picture(void *user, txf_load *run)
{
    static const txf_work_kind block_rows = {1, 32};
    const inputs *in = ((const mix *)user)->in;
    load *self = (load *)run;
    txf_permit permit = txf_budget_ask(run->budget, &block_rows);
    uint32_t rows = TXFI_MIN(permit.units * TXF_BLOCK_SIZE, SIDE - (uint32_t)self->done);
    if (rows > 0)
        txf_encode(TXF_FORMAT_BC7_SRGB, in->pixels + self->done * 4 * SIDE, (size_t)4 * SIDE, SIDE, rows,
                   in->blocks + self->done * SIDE);
    txf_budget_report(&permit, rows / TXF_BLOCK_SIZE);
    self->done += rows;
    return self->done < SIDE ? TXF_STEP_MORE : TXF_STEP_DONE;
}

static load *add_load(mix *work, const txf_source *source, txf_load request)
{
    load *self = &work->loads[work->load_count++];
    self->run = (txfi_load){.load = request,
                            .source = source,
                            .base_size = TXF_BASE_SIZE,
                            .scheduler = work->scheduler,
                            .lane = TXFI_LANE_DETAIL};
    self->done = 0;
    return self;
}

// Adds `count` loads of a level's last pages, and takes over the texture, which has its size. Any source will do.
static void add_texture(mix *work, txf_texture_desc texture, uint32_t level, uint32_t count)
{
    work->textures[work->texture_count++] = texture;
    uint32_t across = txf_level_tiles(texture.width, level);
    uint32_t end = across * txf_level_tiles(texture.height, level);
    for (uint32_t tile = end - count * LOAD_PAGES; tile < end;) {
        txf_load request = {
            .key = texture.key, .width = texture.width, .height = texture.height, .flags = texture.flags};
        load *self = add_load(work, texture.source, request);
        txf_page **link = &self->run.load.pages;
        for (txf_page *page = self->pages; page < self->pages + LOAD_PAGES; link = &page->next, page++, tile++) {
            *page = (txf_page){.level = level, .tile_x = tile % across, .tile_y = tile / across};
            page->format = TXF_FORMAT_BC7_SRGB;
            page->rect = txf_page_rect(texture.width, texture.height, level, page->tile_x, page->tile_y);
            page->data = self->staging + tile % LOAD_PAGES * PAGE_BYTES;
            *link = page;
        }
    }
}

static bool add_seeks(mix *work)
{
    enum { COUNT = 60 };
    work->readers = txfi_archives_create(0, &work->in->archive->allocator);
    work->seeks = (txf_source){.step = read_member, .user = work};
    for (uint32_t i = 0; work->readers && i < COUNT; i++)
        add_load(work, &work->seeks, (txf_load){.key = member_from_end(work->in, i, COUNT)});
    return work->readers;
}

static bool add_memory_sources(mix *work)
{
    txf_memory_source_desc desc = {
        .struct_size = sizeof desc, .width = SIDE, .height = SIDE, .pixels = work->in->pixels};
    desc.format = TXF_FORMAT_BC7_SRGB;
    for (uint32_t i = 0; i < 6; i++) {
        txf_memory_source *source = NULL;
        txf_texture_desc texture = {0};
        if (txf_memory_source_create(&desc, &source) != TXF_OK)
            return false;
        txf_memory_source_describe(source, &texture);
        txf_memory_source_release(source);
        add_texture(work, texture, i % 3, 16U >> 2 * (i % 3));
    }
    return true;
}

// Each file is decoded to its end: for pages that fill a screen, and for those of a JPEG file's full size.
static bool add_pictures(mix *work)
{
    static const uint32_t wants[][2] = {
        {BASELINE_JPEG, 0}, {BASELINE_JPEG, 2}, {PROGRESSIVE_JPEG, 0}, {PROGRESSIVE_JPEG, 2}, {LARGE_PNG, 2}};
    bool sound = txf_images_create(&(txf_images_desc){.struct_size = sizeof(txf_images_desc)}, &work->images) == TXF_OK;
    for (size_t i = 0; sound && i < TXFI_COUNT(wants); i++) {
        const picture_file *file = &work->in->pictures[wants[i][0]];
        txf_texture_desc texture = {.width = file->width, .height = file->height};
        texture.flags = wants[i][0] == LARGE_PNG ? TXF_TEXTURE_PREMULTIPLIED : 0;
        sound = txf_images_describe(work->images, file->path, &texture) == TXF_OK;
        if (sound)
            add_texture(work, texture, wants[i][1], 1);
    }
    return sound;
}

static bool add_compression(mix *work)
{
    work->compression = (txf_source){.step = compress_picture, .user = work};
    for (uint32_t i = 0; i < 6; i++)
        add_load(work, &work->compression, (txf_load){0});
    return true;
}

static bool (*const ingredients[])(mix *) = {add_seeks, add_memory_sources, add_pictures, add_compression};
static const char ingredient_names[] = "a baseline and a progressive 12 MP JPEG, an 8K PNG, gzip seeks and reads, "
                                       "levels of pixels in memory, BC7 compression";

typedef enum driver { UNSLICED, BUDGETED, DOUBLE_AND_HALVE, DRIVERS } driver;

typedef struct record {
    double cpu_ms[MAX_FRAMES], wall_ms[MAX_FRAMES];
    size_t frames, waiting_frames; // The latter ended with work left.
    double total_ms, used_ms;      // The latter is of their budgets.
    txf_budget *budget;
    uint32_t quota;
} record;

// The baseline counts the smallest steps. Its quota doubles after a frame that was in time, and halves after a late
// one.
static txf_backlog double_and_halve(txfi_scheduler *scheduler, record *out)
{
    uint64_t start = thread_ns(NULL);
    txf_backlog backlog = TXF_BACKLOG_READY;
    uint32_t steps = 0;
    for (; steps < out->quota && backlog != TXF_BACKLOG_NONE; steps++) {
        txf_budget_begin(out->budget, 0);
        backlog = txfi_scheduler_work_for(scheduler, out->budget);
    }
    if (steps == out->quota)
        out->quota = thread_ns(NULL) - start < BUDGET_NS ? out->quota * 2 : TXFI_MAX(out->quota / 2, 1);
    return backlog;
}

static txf_backlog run_frame(txfi_scheduler *scheduler, driver how, record *out)
{
    if (how == DOUBLE_AND_HALVE)
        return double_and_halve(scheduler, out);
    if (how == BUDGETED) {
        txf_budget_begin(out->budget, BUDGET_NS);
        return txfi_scheduler_work_for(scheduler, out->budget);
    }
    while (txfi_scheduler_work(scheduler))
        continue;
    return TXF_BACKLOG_NONE;
}

static bool succeeded(const txf_load *done)
{
    if (done->result != TXF_OK)
        (void)fprintf(stderr, "texflow-bench: %s\n", done->message[0] ? done->message : txf_result_text(done->result));
    return done->result == TXF_OK;
}

static bool run_mix(mix work, driver how, record *out)
{
    bool sound = txfi_scheduler_create(&(txfi_scheduler_desc){0}, &work.scheduler) == TXF_OK;
    for (size_t i = 0; sound && i < TXFI_COUNT(ingredients); i++)
        sound = ingredients[i](&work);
    // A stride that is prime, and above any count, mixes the kinds.
    for (uint32_t i = 0; sound && i < work.load_count; i++)
        txfi_scheduler_submit(work.scheduler, &work.loads[i * 7919 % work.load_count].run);
    for (uint32_t finished = 0, count = sound ? work.load_count : 0; finished < count;) {
        double wall = bench_seconds(), cpu = bench_thread_ms();
        txf_backlog backlog = run_frame(work.scheduler, how, out);
        cpu = bench_thread_ms() - cpu;
        size_t frame = TXFI_MIN(out->frames, MAX_FRAMES - 1);
        out->wall_ms[frame] = (bench_seconds() - wall) * 1e3;
        out->cpu_ms[frame] = cpu;
        out->frames = frame + 1;
        out->total_ms += cpu;
        out->waiting_frames += backlog == TXF_BACKLOG_READY;
        out->used_ms += backlog == TXF_BACKLOG_READY ? TXFI_MIN(cpu, BUDGET_NS * 1e-6) : 0;
        for (const txfi_load *done = txfi_scheduler_collect(work.scheduler); done; done = done->next, finished++)
            sound &= succeeded(&done->load);
    }
    txfi_scheduler_destroy(work.scheduler);
    txfi_archives_destroy(work.readers);
    for (const txf_texture_desc *texture = work.textures; texture < work.textures + work.texture_count; texture++)
        texture->source->release(texture->source->user, texture->key);
    txf_images_destroy(work.images);
    return sound;
}

static void report_slices(bench *run, record *records)
{
    static const char *const names[] = {"slice.p99_ms",      "slice.max_ms",      "slice.wall_p99_ms",
                                        "slice.wall_max_ms", "slice.utilisation", "slice.throughput_ratio"};
    double rows[DRIVERS][TXFI_COUNT(names)];
    for (driver how = BUDGETED; how < DRIVERS; how++) {
        record *of = &records[how];
        for (int i = 0; i < 4; i++)
            rows[how][i] = bench_quantile(i < 2 ? of->cpu_ms : of->wall_ms, of->frames, i % 2 ? 1 : 0.99);
        rows[how][4] = of->used_ms / ((double)of->waiting_frames * BUDGET_NS * 1e-6);
        rows[how][5] = records[UNSLICED].total_ms / of->total_ms;
    }
    for (size_t i = 0; i < TXFI_COUNT(names); i++)
        bench_report(run, (bench_row){names[i], rows[BUDGETED][i], i < 4 ? "ms" : "ratio", "double and halve",
                                      rows[DOUBLE_AND_HALVE][i]});
}

static bool measure_slices(bench *run, const inputs *in)
{
    record *records = calloc(DRIVERS, sizeof *records);
    mix work = {.in = in, .loads = calloc(MAX_LOADS, sizeof(load))};
    txf_budget_desc desc = {.struct_size = sizeof desc, .clock = {.now_ns = thread_ns}};
    // The first run only touches the memory. The baseline does not pay for the dearer clock.
    bool sound = records && work.loads && run_mix(work, UNSLICED, &records[UNSLICED]) &&
                 txf_budget_create(&desc, &records[BUDGETED].budget) == TXF_OK &&
                 txf_budget_create(NULL, &records[DOUBLE_AND_HALVE].budget) == TXF_OK;
    if (sound) {
        records[UNSLICED].total_ms = 0;
        records[DOUBLE_AND_HALVE].quota = 1;
    }
    for (uint32_t i = 0; sound && i < DRIVERS * (run->quick ? 3U : 10U); i++)
        sound = run_mix(work, (driver)(i % DRIVERS), &records[i % DRIVERS]);
    if (sound)
        report_slices(run, records);
    for (driver how = UNSLICED; records && how < DRIVERS; how++)
        txf_budget_destroy(records[how].budget);
    free(records);
    free(work.loads);
    return sound;
}

static bool measure_seeks(bench *run, const inputs *in)
{
    txfi_archive bare = in->archive->archive;
    bare.checkpoints = (txfi_checkpoint_source){0};
    double seek_ms = time_seeks(in, &in->archive->archive, 255), rewind_ms = time_seeks(in, &bare, run->quick ? 3 : 9);
    if (seek_ms < 0 || rewind_ms < 0)
        return false;
    bench_report(run, (bench_row){"slice.gzip_seek_ms", seek_ms, "ms", "rewinding to byte zero", rewind_ms});
    double share = (double)in->archive->checkpoints.bytes / (double)in->archive->listing.stamp.size;
    bench_report(run, (bench_row){.name = "slice.gzip_index_share", .value = share, .unit = "ratio"});
    return true;
}

bool bench_slice(bench *run)
{
    bench_note(run, "slice_work", ingredient_names);
    bench_note(run, "slice_archive",
               "generated: 256 MB at gzip level 6, two JPEG-like members to each compressible one");
    inputs in = {0};
    bool measured = make_inputs(&in) && measure_slices(run, &in) && measure_seeks(run, &in);
    if (!measured)
        (void)fputs("texflow-bench: the slice group's work failed\n", stderr);
    listed_free(in.archive);
    for (int kind = 0; kind < PICTURES; kind++)
        close(in.pictures[kind].descriptor);
    free(in.pixels);
    free(in.blocks);
    return measured;
}
