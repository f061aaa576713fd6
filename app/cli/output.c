#include "cli/output.h"

#include "cli/interrupt.h"
#include "cli/message.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct destination {
    char path[PATH_MAX];      // With links followed, so that a link stays one.
    char temporary[PATH_MAX]; // Beside it. Empty for a pipe or a device, which is written in place.
    mode_t mode;
} destination;

static bool cannot_write(const char *path)
{
    return complain("cannot write %s: %s", path, strerror(errno));
}

// Sets errno on failure.
static bool locate(const char *path, destination *to)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return false;
    if (exists && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return false;
    }
    bool in_place = exists && !S_ISREG(old.st_mode);
    if (in_place || !realpath(path, to->path))
        (void)snprintf(to->path, sizeof to->path, "%s", path); // stat has refused any that is too long.
    to->temporary[0] = '\0';
    if (exists && access(path, W_OK) != 0)
        return false;
    if (in_place)
        return true;

    mode_t mask = umask(0);
    umask(mask);
    to->mode = exists ? old.st_mode & 0777 : 0666 & ~mask;
    char copy[PATH_MAX];
    const char *folder = dirname(memcpy(copy, to->path, sizeof copy));
    errno = ENAMETOOLONG;
    return snprintf(to->temporary, sizeof to->temporary, "%s/.texflow-XXXXXX", folder) < PATH_MAX &&
           access(folder, W_OK | X_OK) == 0;
}

bool output_check(const char *path)
{
    destination to = {0};
    return locate(path, &to) || cannot_write(path);
}

static void leave_png(png_structp png, png_const_charp text)
{
    (void)text; // errno says more.
    png_longjmp(png, 1);
}

static void write_rows(png_structp png, png_infop info, const uint8_t *rgba, uint32_t width, uint32_t height)
{
    // On photographs the default settings take several times as long, for a file that is little smaller.
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
    png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (uint32_t y = 0; y < height; y++)
        png_write_row(png, rgba + (size_t)y * width * 4);
    png_write_end(png, info);
}

static bool encode(FILE *file, const uint8_t *rgba, uint32_t width, uint32_t height)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);
    volatile bool written = false;
    if (info) {
        if (setjmp(png_jmpbuf(png)) == 0) {
            png_init_io(png, file);
            write_rows(png, info, rgba, width, height);
            written = fflush(file) == 0;
        }
    }
    png_destroy_write_struct(&png, &info);
    return written;
}

static bool write_png(const char *path, const uint8_t *rgba, uint32_t width, uint32_t height)
{
    destination to = {0};
    if (!locate(path, &to))
        return cannot_write(path);
    bool in_place = !to.temporary[0];
    int descriptor = in_place ? -1 : mkstemp(to.temporary);
    if (!in_place && descriptor < 0)
        return cannot_write(path);

    FILE *file = in_place ? fopen(path, "wb") : fdopen(descriptor, "wb");
    bool written = file && encode(file, rgba, width, height);
    if (written && !in_place) {
        (void)fchmod(descriptor, to.mode); // Some file systems have no modes.
        written = fsync(descriptor) == 0 && rename(to.temporary, to.path) == 0;
    }
    if (!written) {
        cannot_write(path);
        if (!in_place)
            unlink(to.temporary);
    }
    if (file)
        (void)fclose(file);
    else if (!in_place)
        close(descriptor);
    return written;
}

bool output_png(const char *path, const uint8_t *rgba, uint32_t width, uint32_t height)
{
    interrupt_hold();
    bool written = write_png(path, rgba, width, height);
    interrupt_release();
    return written;
}
