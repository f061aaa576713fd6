#include "io/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

int txfi_system_open(const char *name)
{
    // Without O_NONBLOCK, a pipe would wait for a writer.
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int64_t txfi_system_read(int descriptor, const struct iovec *parts, int count, uint64_t offset)
{
    return preadv(descriptor, parts, count, (off_t)offset);
}

int txfi_system_identify(int descriptor, txfi_file_identity *out)
{
    struct stat seen;
    if (fstat(descriptor, &seen) != 0)
        return -1;
    *out = (txfi_file_identity){seen.st_dev, seen.st_ino, (uint64_t)seen.st_size,
                                (uint64_t)seen.st_mtim.tv_sec * 1000000000 + (uint64_t)seen.st_mtim.tv_nsec};
    return 0;
}

const char *txfi_system_cause(int error, char *text, size_t size)
{
    return strerror_r(error, text, size);
}
