#include "pack/txf/output.h"

#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool txfi_output_open(txfi_output *output, const char *path)
{
    output->stream = NULL;
    if (!realpath(path, output->path) && snprintf(output->path, sizeof output->path, "%s", path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    // Renaming would replace a device or a pipe.
    struct stat status;
    if (stat(output->path, &status) == 0 && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return false;
    }
    const char *slash = strrchr(output->path, '/');
    int folder = slash ? (int)(slash + 1 - output->path) : 0;
    // Not mkstemp, whose files only their owner can read.
    errno = EEXIST;
    for (unsigned attempt = 0; !output->stream && errno == EEXIST; attempt++) {
        (void)snprintf(output->temporary, sizeof output->temporary, "%.*s.texflow-%d-%u", folder, output->path,
                       (int)getpid(), attempt);
        output->stream = fopen(output->temporary, "w+xe");
    }
    return output->stream != NULL;
}

bool txfi_output_close(txfi_output *output, bool keep)
{
    bool done = keep && fflush(output->stream) == 0 && !ferror(output->stream) && fsync(fileno(output->stream)) == 0 &&
                rename(output->temporary, output->path) == 0;
    int error = errno;
    (void)fclose(output->stream);
    if (!done)
        unlink(output->temporary);
    errno = error;
    return done;
}

txf_result txfi_output_complain(const txf_log *log, const char *path)
{
    char text[128];
    txfi_log(log, TXF_MESSAGE_STORAGE, "%s: %s", path, strerror_r(errno, text, sizeof text));
    return TXF_ERROR_IO;
}
