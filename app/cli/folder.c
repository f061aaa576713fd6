#include "cli/folder.h"

#include "cli/interrupt.h"
#include "cli/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int folder_make_way(int from, const char **path, int flags)
{
    flags |= O_PATH | O_DIRECTORY | O_CLOEXEC;
    int folder = from;
    for (const char *slash = NULL; folder != -1 && (slash = strchr(*path + 1, '/'));) {
        char part[PATH_MAX];
        (void)snprintf(part, sizeof part, "%.*s", (int)(slash - *path), *path);
        int next = openat(folder, part, flags);
        if (next < 0 && errno == ENOENT && (mkdirat(folder, part, 0777) == 0 || errno == EEXIST))
            next = openat(folder, part, flags);
        if (folder != from)
            close(folder);
        folder = next;
        *path = slash + strspn(slash, "/");
        if (!**path)
            break;
    }
    return folder;
}

static const char *write_and_rename(int folder, const char *name, bool sync, bool (*fill)(FILE *file, void *user),
                                    void *user)
{
    static atomic_uint temporaries;
    char temporary[48];
    int descriptor = -1;
    do {
        (void)snprintf(temporary, sizeof temporary, ".texflow-%ld-%u", (long)getpid(), temporaries++);
        descriptor = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        return strerror(errno);

    char buffer[1 << 16]; // Most small files then take one write.
    FILE *file = fdopen(descriptor, "wb");
    bool written = file && setvbuf(file, buffer, _IOFBF, sizeof buffer) == 0 && fill(file, user) &&
                   (!sync || (fflush(file) == 0 && fsync(descriptor) == 0));
    const char *cause = written ? NULL : strerror(errno);
    if ((file ? fclose(file) : close(descriptor)) != 0 && !cause)
        cause = strerror(errno);
    if (!cause && renameat(folder, temporary, folder, name) != 0)
        cause = strerror(errno);
    if (cause)
        unlinkat(folder, temporary, 0);
    return cause;
}

const char *folder_write(int folder, const char *name, bool sync, bool (*fill)(FILE *file, void *user), void *user)
{
    interrupt_hold();
    const char *cause = write_and_rename(folder, name, sync, fill, user);
    interrupt_release();
    return cause;
}

int folder_open(const char *path)
{
    char whole[PATH_MAX];
    const char *rest = whole;
    errno = ENAMETOOLONG;
    int folder = snprintf(whole, sizeof whole, "%s/", path) < PATH_MAX ? folder_make_way(AT_FDCWD, &rest, 0) : -1;
    if (folder < 0)
        complain("cannot make the folder %s: %s", path, strerror(errno));
    return folder;
}

const char *folder_write_below(int folder, const char *path, const struct stat *source,
                               bool (*fill)(FILE *file, void *user), void *user)
{
    int parent = folder_make_way(folder, &path, O_NOFOLLOW); // A link in the folder could lead out of it.
    if (parent < 0)
        return strerror(errno);
    struct stat there;
    bool same =
        fstatat(parent, path, &there, 0) == 0 && there.st_dev == source->st_dev && there.st_ino == source->st_ino;
    const char *cause = same ? "it is the file being unpacked" : folder_write(parent, path, true, fill, user);
    if (parent != folder)
        close(parent);
    return cause;
}
