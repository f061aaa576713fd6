// Visits are admitted as a lift serves floors: by rising archive and offset, round and round. One that lies a little
// ahead of a busy reader waits for that reader, which will get there for less than a seek would cost.
#include "pack/archives.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <zstd.h>

enum {
    NEAR_BYTES = TXFI_CHECKPOINT_SPACING / 2, // From a checkpoint, the mean seek is this long.
    // A dense queue is shared among readers in runs of this length, so that seeks add a sixteenth to the work.
    RUN_BYTES = 16 * NEAR_BYTES,
};

static const txf_work_kind opening = {1, 1};
static const txf_work_kind jumping = {1, 1};

typedef struct decoder {
    txfi_gzstream stream;
    ZSTD_DCtx *zstd;
    uint8_t record[TXFI_CHECKPOINT_MAX_BYTES];
} decoder;

typedef struct txfi_archive_reader {
    // Under the lock.
    const txfi_archive *archive;
    bool busy;
    uint64_t position; // Where it stands, or where its visit began.
    uint64_t last_used;

    // The visit's, while it is busy.
    decoder *decoder;
    bool open;                       // On `archive`.
    bool checked;                    // This visit has seen that the file is unchanged.
    uint64_t target;                 // It has taken the best checkpoint on the way here.
    uint64_t retry_for, retry_below; // On the way to the first, the checkpoint at the second was damaged.
    txfi_archives_stats stats;
} reader;

typedef struct rank {
    uintptr_t archive;
    uint64_t offset;
} rank;

struct txfi_archives {
    txf_allocator allocator;
    pthread_mutex_t lock;
    txfi_visit *waiting; // By rank.
    rank last_admitted;
    bool settled; // Nobody more can be admitted as things stand.
    uint64_t visits;
    txfi_archives_stats stats;
    uint32_t count, busy_count;
    reader readers[];
};

txfi_archives *txfi_archives_create(uint32_t readers, const txf_allocator *allocator)
{
    readers = readers > 0 ? readers : txfi_clamp(2 * (uint64_t)txf_cpu_count(), 8, 64);
    txfi_archives *archives = txfi_allocate_zeroed(allocator, 1, sizeof *archives + readers * sizeof(reader));
    if (!archives)
        return NULL;
    archives->allocator = *allocator;
    archives->count = readers;
    pthread_mutex_init(&archives->lock, NULL);
    return archives;
}

static void destroy_decoder(const txf_allocator *allocator, decoder *unused)
{
    if (!unused)
        return;
    txfi_gzstream_finish(&unused->stream);
    ZSTD_freeDCtx(unused->zstd);
    txfi_release(allocator, unused);
}

static decoder *create_decoder(const txf_allocator *allocator)
{
    decoder *fresh = txfi_allocate(allocator, 1, sizeof *fresh);
    if (!fresh)
        return NULL;
    txfi_gzstream_init(&fresh->stream, allocator);
    fresh->zstd = ZSTD_createDCtx();
    if (fresh->zstd)
        return fresh;
    destroy_decoder(allocator, fresh);
    return NULL;
}

void txfi_archives_destroy(txfi_archives *archives)
{
    if (!archives)
        return;
    txf_allocator allocator = archives->allocator;
    for (uint32_t i = 0; i < archives->count; i++)
        destroy_decoder(&allocator, archives->readers[i].decoder);
    pthread_mutex_destroy(&archives->lock);
    txfi_release(&allocator, archives);
}

txfi_archives_stats txfi_archives_get_stats(txfi_archives *archives)
{
    pthread_mutex_lock(&archives->lock);
    txfi_archives_stats stats = archives->stats;
    pthread_mutex_unlock(&archives->lock);
    return stats;
}

static rank rank_of(const txfi_visit *visit)
{
    return (rank){(uintptr_t)visit->archive, visit->offset};
}

static bool precedes(rank a, rank b)
{
    return a.archive != b.archive ? a.archive < b.archive : a.offset < b.offset;
}

static bool is_near(const reader *from, const txfi_visit *visit)
{
    const txfi_archive *archive = visit->archive;
    return from->archive && from->archive == archive && archive->gzip && from->position <= visit->offset &&
           (visit->offset - from->position <= NEAR_BYTES || !archive->checkpoints.find);
}

static bool is_on_a_busy_readers_way(const txfi_archives *archives, const txfi_visit *visit)
{
    for (uint32_t i = 0; i < archives->count; i++) {
        if (archives->readers[i].busy && is_near(&archives->readers[i], visit))
            return true;
    }
    return false;
}

// The idle reader that is closest behind, or else the one that has been idle longest.
static reader *choose_reader(txfi_archives *archives, const txfi_visit *visit)
{
    reader *behind = NULL, *oldest = NULL;
    for (reader *each = archives->readers; each < archives->readers + archives->count; each++) {
        if (each->busy)
            continue;
        if (each->archive == visit->archive && (each->position <= visit->offset || !visit->archive->gzip) &&
            (!behind || each->position > behind->position))
            behind = each;
        if (!oldest || each->last_used < oldest->last_used)
            oldest = each;
    }
    return behind ? behind : oldest;
}

static void unlink_visit(txfi_archives *archives, const txfi_visit *visit)
{
    *(visit->previous ? &visit->previous->next : &archives->waiting) = visit->next;
    if (visit->next)
        visit->next->previous = visit->previous;
}

static void admit(txfi_archives *archives, txfi_visit *visit, reader *to, const txfi_visit *asking)
{
    unlink_visit(archives, visit);
    to->open = to->open && to->archive == visit->archive;
    to->archive = visit->archive;
    to->position = visit->offset;
    to->busy = true;
    to->checked = false;
    archives->busy_count++;
    visit->reader = to;
    if (visit != asking && visit->wake)
        visit->wake(visit->user);
}

// The queue is kept in order, so the first that lies near is the nearest.
static void admit_follower(txfi_archives *archives, reader *freed)
{
    for (txfi_visit *visit = archives->waiting; visit; visit = visit->next) {
        if (is_near(freed, visit)) {
            admit(archives, visit, freed, NULL);
            return;
        }
    }
}

// Admits what it can of the visits that rank after `from`. One that is left waiting shields those just ahead of it,
// since its reader will come by them too.
static void admit_after(txfi_archives *archives, rank from, const txfi_visit *asking)
{
    reader shield = {0};
    for (txfi_visit *visit = archives->waiting, *next = NULL; visit && archives->busy_count < archives->count;
         visit = next) {
        next = visit->next;
        if (!precedes(from, rank_of(visit)))
            continue;
        bool shielded = is_near(&shield, visit) && visit->offset / RUN_BYTES == shield.position / RUN_BYTES;
        if (!shielded && !is_on_a_busy_readers_way(archives, visit)) {
            archives->last_admitted = rank_of(visit);
            admit(archives, visit, choose_reader(archives, visit), asking);
        }
        shield = (reader){.archive = visit->archive, .position = visit->offset};
    }
}

static void admit_waiting(txfi_archives *archives, const txfi_visit *asking)
{
    admit_after(archives, archives->last_admitted, asking);
    admit_after(archives, (rank){0}, asking);
    archives->settled = true;
}

void txfi_visit_queue(txfi_archives *archives, txfi_visit *visit)
{
    pthread_mutex_lock(&archives->lock);
    visit->archives = archives;
    visit->previous = NULL;
    visit->next = archives->waiting;
    while (visit->next && !precedes(rank_of(visit), rank_of(visit->next))) {
        visit->previous = visit->next;
        visit->next = visit->next->next;
    }
    *(visit->previous ? &visit->previous->next : &archives->waiting) = visit;
    if (visit->next)
        visit->next->previous = visit;
    archives->settled = false;
    pthread_mutex_unlock(&archives->lock);
}

bool txfi_visit_admitted(txfi_visit *visit)
{
    txfi_archives *archives = visit->archives;
    pthread_mutex_lock(&archives->lock);
    if (!visit->reader && !archives->settled)
        admit_waiting(archives, visit);
    bool admitted = visit->reader != NULL;
    pthread_mutex_unlock(&archives->lock);
    return admitted;
}

void txfi_visit_leave(txfi_visit *visit)
{
    txfi_archives *archives = visit->archives;
    if (!archives)
        return;
    pthread_mutex_lock(&archives->lock);
    reader *freed = visit->reader;
    if (freed) {
        archives->stats.opens += freed->stats.opens;
        archives->stats.jumps += freed->stats.jumps;
        archives->stats.skipped_bytes += freed->stats.skipped_bytes;
        freed->stats = (txfi_archives_stats){0};
        freed->position = freed->open ? freed->decoder->stream.position : 0;
        freed->last_used = ++archives->visits;
        freed->busy = false;
        archives->busy_count--;
        admit_follower(archives, freed);
    } else {
        unlink_visit(archives, visit);
    }
    visit->archives = NULL;
    visit->reader = NULL;
    admit_waiting(archives, NULL);
    pthread_mutex_unlock(&archives->lock);
}

static txfi_pack_fault open_archive(txfi_archives *archives, reader *with, const txfi_archive *archive)
{
    if (!with->decoder)
        with->decoder = create_decoder(&archives->allocator);
    if (!with->decoder)
        return (txfi_pack_fault){TXF_ERROR_MEMORY, txf_result_text(TXF_ERROR_MEMORY), 0};
    txfi_gzstream *stream = &with->decoder->stream;
    with->stats.opens += !with->open;
    with->open = (with->open || txfi_gzstream_open(stream, archive->path, false) == TXF_OK) &&
                 txfi_gzstream_check(stream, archive->stamp) == TXF_OK;
    with->checked = with->open;
    with->target = UINT64_MAX;
    with->retry_below = 0;
    return with->open ? (txfi_pack_fault){0} : stream->fault;
}

// Goes to the last sound checkpoint before `offset`, unless the stream already stands nearer. After a damaged record,
// the next call tries the one before.
static void jump(reader *with, const txfi_archive *archive, uint64_t offset)
{
    decoder *state = with->decoder;
    txfi_gzstream *stream = &state->stream;
    bool on_the_way = stream->position <= offset && stream->fault.result == TXF_OK;
    uint64_t after = on_the_way ? stream->position : 0;
    uint64_t ceiling = with->retry_for == offset && with->retry_below > 0 ? with->retry_below - 1 : offset;
    uint64_t position = ceiling;
    with->retry_below = 0;
    const txfi_checkpoint_source *source = &archive->checkpoints;
    size_t size = source->find ? source->find(source->user, after, &position, state->record) : 0;
    txfi_place place;
    if (size > 0 && position > after && position <= ceiling) {
        if (!txfi_checkpoint_unpack(state->zstd, archive->stamp.size, state->record, size, &place, stream->scratch) ||
            place.position != position) {
            with->retry_for = offset;
            with->retry_below = position;
            return;
        }
        txfi_gzstream_set_place(stream, place);
        with->stats.jumps++;
    } else if (!on_the_way) {
        txfi_gzstream_restart(stream, 0);
        with->stats.jumps++;
    }
    with->target = offset;
}

static size_t read_on(reader *with, uint64_t offset, uint8_t *bytes, size_t size, txf_budget *budget)
{
    txfi_gzstream *stream = &with->decoder->stream;
    txf_permit permit = txf_budget_ask(budget, txfi_gzstream_work_kind(stream));
    uint64_t work = 0;
    size_t got = 0;
    while (work < permit.units && got < size && stream->fault.result == TXF_OK) {
        uint32_t limit = (uint32_t)(permit.units - work);
        if (stream->position < offset)
            with->stats.skipped_bytes += txfi_gzstream_take(stream, NULL, offset - stream->position, limit, &work);
        else
            got += (size_t)txfi_gzstream_take(stream, bytes + got, size - got, limit, &work);
    }
    txf_budget_report(&permit, work);
    with->target = offset + got;
    return got;
}

txf_result txfi_visit_read(txfi_visit *visit, uint64_t offset, void *bytes, size_t size, txf_budget *budget,
                           size_t *got)
{
    reader *with = visit->reader;
    *got = 0;
    visit->fault = (txfi_pack_fault){0};
    if (!with->checked) {
        txf_permit permit = txf_budget_ask(budget, &opening);
        if (permit.units > 0)
            visit->fault = open_archive(visit->archives, with, visit->archive);
        txf_budget_report(&permit, permit.units);
        if (!with->checked)
            return visit->fault.result;
    }
    txfi_gzstream *stream = &with->decoder->stream;
    if (!stream->gzip) {
        txfi_gzstream_restart(stream, offset);
    } else if (with->target != offset) {
        txf_permit permit = txf_budget_ask(budget, &jumping);
        if (permit.units > 0)
            jump(with, visit->archive, offset);
        txf_budget_report(&permit, permit.units);
        if (with->target != offset)
            return TXF_OK;
    }
    *got = read_on(with, offset, bytes, size, budget);
    if (*got == 0 && size > 0) // What came before a fault is good.
        visit->fault = stream->fault;
    return visit->fault.result;
}
