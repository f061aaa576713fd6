// Ordinary files, as each operating system reads them. Failures give -1 and set errno.
#ifndef TXFI_IO_SYSTEM_H
#define TXFI_IO_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
struct iovec {
    void *iov_base;
    size_t iov_len;
};
#else
#include <sys/uio.h>
#endif

// Differs once the file is written to or replaced.
typedef struct txfi_file_identity {
    uint64_t device, number, size, written;
} txfi_file_identity;

// Returns a descriptor, for `close`. On Windows the name is UTF-8.
int txfi_system_open(const char *name);
// Fills the parts in order, perhaps not all of them. Returns the bytes read. Any thread.
int64_t txfi_system_read(int descriptor, const struct iovec *parts, int count, uint64_t offset);
int txfi_system_identify(int descriptor, txfi_file_identity *out);
// Words for an errno value, in `text` or in static memory.
const char *txfi_system_cause(int error, char *text, size_t size);

#endif
