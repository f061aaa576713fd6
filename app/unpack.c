// `texflow unpack`: each texture of a container as a PNG, a band of rows at a time.
#include "cli/collection.h"
#include "cli/folder.h"
#include "cli/message.h"
#include "commands.h"
#include "containers/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <png.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct batch {
    const settings *given;
    container *file;
    struct stat source;
    int folder;
    atomic_uint failed;
} batch;

typedef struct picture {
    container *file;
    container_band band;
    uint32_t width, height;
    bool srgb;
    bool unreadable; // The container has said why.
} picture;

static void leave_png(png_structp png, png_const_charp text)
{
    (void)text; // errno says more.
    png_longjmp(png, 1);
}

static bool write_rows(png_structp png, png_infop info, FILE *stream, picture *job)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, stream);
    png_set_user_limits(png, TXF_MAX_SIZE, TXF_MAX_SIZE);
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(png, info, job->width, job->height, 8, PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (job->srgb)
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
    container_band *band = &job->band;
    for (; band->top < job->height; band->top += TXF_TILE_SIZE) {
        band->rows = job->height - band->top < TXF_TILE_SIZE ? job->height - band->top : TXF_TILE_SIZE;
        job->unreadable = !job->file->kind->read_band(job->file, band);
        if (job->unreadable)
            return false;
        for (size_t y = 0; y < band->rows; y++)
            png_write_row(png, band->rgba + y * job->width * 4);
    }
    png_write_end(png, info);
    return true;
}

static bool encode(FILE *stream, void *user)
{
    picture *job = user;
    job->band.rgba = malloc((size_t)job->width * 4 * (job->height < TXF_TILE_SIZE ? job->height : TXF_TILE_SIZE));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);
    bool written = job->band.rgba && info && write_rows(png, info, stream, job);
    png_destroy_write_struct(&png, &info);
    free(job->band.rgba);
    return written;
}

static bool is_source(const batch *work, int folder, const char *name)
{
    struct stat there;
    return fstatat(folder, name, &there, 0) == 0 && there.st_dev == work->source.st_dev &&
           there.st_ino == work->source.st_ino;
}

static bool save(const batch *work, const char *path, picture *job)
{
    if (!container_may_write(work->file, path))
        return false;
    const char *last = path;
    int parent = folder_make_way(work->folder, &last, O_NOFOLLOW); // A link in the folder could lead out of it.
    const char *cause = parent < 0                      ? strerror(errno)
                        : is_source(work, parent, last) ? "it is the file being unpacked"
                                                        : folder_write(parent, last, true, encode, job);
    if (parent >= 0 && parent != work->folder)
        close(parent);
    if (cause && !job->unreadable)
        complain("cannot write %s/%s: %s", work->given->output, path, cause);
    return !cause;
}

static void unpack_one(void *user, uint32_t index, bool show_progress)
{
    batch *work = user;
    container *file = work->file;
    if (show_progress)
        message_progress(index, file->textures);
    char name[TXF_PACK_NAME_SIZE];
    txf_texture_desc texture = {0};
    bool whole = file->kind->name(file, index, name) && file->kind->describe(file, index, &texture);
    for (uint32_t plane = 0; whole && (plane == 0 || plane < texture.plane_count); plane++) {
        uint32_t base = txf_level_fitting(texture.width, texture.height, TXF_BASE_SIZE);
        uint32_t finest = texture.planes[plane].scale < base ? texture.planes[plane].scale : base;
        uint32_t level = work->given->level > finest ? work->given->level : finest;
        picture job = {
            .file = file,
            .band = {.index = index, .plane = plane, .level = level},
            .width = txf_level_size(texture.width, level),
            .height = txf_level_size(texture.height, level),
            .srgb = txf_format_is_srgb(texture.planes[plane].format),
        };
        char path[TXF_PACK_NAME_SIZE + 32];
        (void)snprintf(path, sizeof path, plane == 0 ? "%s.png" : "%s.plane%" PRIu32 ".png", name, plane);
        whole = save(work, path, &job);
    }
    work->failed += !whole;
}

static bool open_folder(batch *work)
{
    char path[PATH_MAX];
    const char *rest = path;
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/", work->given->output) < PATH_MAX)
        work->folder = folder_make_way(AT_FDCWD, &rest, 0);
    return work->folder >= 0 || complain("cannot make the folder %s: %s", work->given->output, strerror(errno));
}

static int run(const settings *given)
{
    container_io io;
    batch work = {.given = given, .folder = -1};
    (void)stat(given->paths.words[0], &work.source); // An address has none.
    work.file = container_io_open(&io, given) ? container_open(&io, given->paths.words[0]) : NULL;
    bool begun = work.file && open_folder(&work);
    if (begun) {
        uint32_t count = work.file->textures;
        collection_for_each(given, count, unpack_one, &work);
        message_progress(0, 0);
        close(work.folder);
        if (given->json)
            printf("{\"textures\": %" PRIu32 ", \"failed\": %u}\n", count, work.failed);
        else
            printf("%" PRIu32 " of %" PRIu32 " textures written\n", count - work.failed, count);
    }
    container_close(work.file);
    container_io_close(&io);
    return begun && work.failed == 0 ? STATUS_DONE : STATUS_FAILED;
}

static const char *check(const settings *given)
{
    return given->output ? container_need_one(given) : "say where the pictures go, with -o DIR";
}

const command command_unpack = {
    .name = "unpack",
    .arguments = "FILE -o DIR",
    .summary = "Write each texture of a pack, KTX2 or DDS file as a PNG",
    .details = "The texture a/b.jpg becomes DIR/a/b.jpg.png. FILE may be an http(s) address.\n",
    .example = "level1.txf -o pictures --level 2",
    .options = (const command_option *const[]){&option_unpack_folder, &option_level, NULL},
    .check = check,
    .run = run,
};
