#include "layout/shares.h"

#include "cli/collection.h"

enum { WORTH_THREADS = 1 << 15 };

typedef struct pass {
    share_work *work;
    void *user;
    uint32_t count;
} pass;

static void run_share(void *user, uint32_t share, bool caller)
{
    (void)caller;
    const pass *self = user;
    self->work(self->user, share, share_start(self->count, share), share_start(self->count, share + 1));
}

void shares_run(const settings *given, uint32_t count, share_work *work, void *user)
{
    static const settings alone = {.threads = TXF_NONE};
    collection_for_each(given && count >= WORTH_THREADS ? given : &alone, SHARES, run_share,
                        &(pass){work, user, count});
}
