// A pass over a million pictures waits mostly for memory, so several threads take a share each.
#ifndef SHARES_H
#define SHARES_H

#include "cli/options.h"

enum { SHARES = 8 };

// Where a share of `count` items starts. That of SHARES is their end.
static inline uint32_t share_start(uint32_t count, uint32_t share)
{
    return (uint32_t)((uint64_t)count * share / SHARES);
}

typedef void share_work(void *user, uint32_t share, uint32_t first, uint32_t end);

// Calls `work` for each share, some of which may be empty. `given` is for --threads; with NULL, none is started.
void shares_run(const settings *given, uint32_t count, share_work *work, void *user);

#endif
