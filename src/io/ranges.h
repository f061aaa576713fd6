// Reads and writes of a whole range of a descriptor. The system may do part of one, or be interrupted.
#ifndef TXFI_RANGES_H
#define TXFI_RANGES_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

// Falls short only where the file ends. -1, with errno set, on failure.
static inline ssize_t txfi_read_up_to(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t count = -1; done < size && count != 0; done += count < 0 ? 0 : (size_t)count) {
        count = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

// Sets errno on failure, as does the next.
static inline bool txfi_read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    errno = EIO; // If the file ends first.
    return txfi_read_up_to(descriptor, bytes, size, offset) == (ssize_t)size;
}

static inline bool txfi_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

#endif
