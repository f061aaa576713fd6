#include "fuzz/fuzz.h"

#include <limits.h>
#include <stdio.h>

void fuzz_try(const void *bytes, size_t size)
{
    static unsigned count;
    const char *folder = getenv("TEXFLOW_CORPUS");
    if (folder) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/%s/test-%u", folder, FUZZ_NAME, count++);
        FILE *file = fopen(path, "wb");
        fuzz_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    }
    LLVMFuzzerTestOneInput(bytes, size);
}
