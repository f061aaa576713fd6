#include "cli/output.h"

#include "cli/interrupt.h"
#include "cli/message.h"
#include "cli/png_writer.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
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

static bool write_file(const char *path, bool (*fill)(FILE *file, void *user), void *user)
{
    destination to = {0};
    if (!locate(path, &to))
        return cannot_write(path);
    bool in_place = !to.temporary[0];
    int descriptor = in_place ? -1 : mkstemp(to.temporary);
    if (!in_place && descriptor < 0)
        return cannot_write(path);

    FILE *file = in_place ? fopen(path, "wb") : fdopen(descriptor, "wb");
    bool written = file && fill(file, user) && fflush(file) == 0;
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

bool output_file(const char *path, bool (*fill)(FILE *file, void *user), void *user)
{
    interrupt_hold();
    bool written = write_file(path, fill, user);
    interrupt_release();
    return written;
}

bool output_png(const char *path, const uint8_t *rgba, uint32_t width, uint32_t height)
{
    png_picture picture = {width, height, .components = 3, .padded = true, .srgb = true, .pixels = rgba};
    return output_file(path, png_picture_write, &picture);
}

bool output_spares(const char *output, const char *input)
{
    struct stat to, from;
    bool same = output && input && stat(output, &to) == 0 && stat(input, &from) == 0 && to.st_dev == from.st_dev &&
                to.st_ino == from.st_ino;
    return !same || complain("%s: it is one of the inputs, and is not written over", output);
}
