#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

bool scratch_make(const char *parent, char folder[SCRATCH_PATH_SIZE])
{
    const char *chosen = getenv("TMPDIR");
    (void)snprintf(folder, SCRATCH_PATH_SIZE, "%s/texflow-bench-XXXXXX", chosen ? chosen : parent);
    if (mkdtemp(folder))
        return true;
    perror(folder);
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_remove(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
