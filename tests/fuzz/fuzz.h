// Fuzz targets. Each is one file in this folder, run by a test on its own inputs and by libFuzzer through tools/fuzz.
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Takes any bytes, and aborts if the parser breaks a promise. libFuzzer gives the name.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

// For tests. Runs the target, and saves the input for libFuzzer to start from if $TEXFLOW_CORPUS names a folder.
void fuzz_try(const void *bytes, size_t size);

static inline void fuzz_require(bool holds)
{
    if (!holds)
        abort();
}

// For a parser that takes a path. Close the descriptor that it returns.
static inline int fuzz_file(const uint8_t *bytes, size_t size, char path[32])
{
    int file = memfd_create("fuzz", MFD_CLOEXEC);
    fuzz_require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    (void)snprintf(path, 32, "/proc/self/fd/%d", file);
    return file;
}

#endif
