#include "catalog/listing.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/rows.h"
#include "catalog/tasks.h"

enum {
    READ_AHEAD = 64, // Chunks whose base pages wait for the streamer: more than a frame takes.
    SAVE_EVERY_MS = 3000,
};

typedef struct chore {
    txf_result (*run)(txf_catalog *catalog, uint32_t number); // NULL if there is none.
    uint32_t number;
} chore;

static txf_result read_ahead(txf_catalog *catalog, uint32_t number)
{
    txf_result result = txfi_rows_read_bases(catalog, number);
    txf_load_wake(&catalog->surveyor.run.load);
    txfi_catalog_notify(catalog);
    return result;
}

// A chunk that no streamer waits for is still read, for its stamps.
static txf_result recall(txf_catalog *catalog, uint32_t number)
{
    txf_result result = txfi_rows_read_bases(catalog, number);
    pthread_mutex_lock(&catalog->lock);
    txfi_chunk_drop_bases(catalog, catalog->chunks[number]);
    pthread_mutex_unlock(&catalog->lock);
    txf_load_wake(&catalog->surveyor.run.load);
    return result;
}

// Under the lock, as is the next.
static chore next_read(const txf_catalog *catalog)
{
    chore later = {0};
    for (uint32_t number = 0, ahead = 0; number < txfi_chunk_count(catalog); number++) {
        const txfi_chunk *chunk = catalog->chunks[number];
        if (catalog->watched && chunk->to_show && ahead++ < READ_AHEAD && !chunk->merged)
            return (chore){read_ahead, number};
        if (!chunk->recalled && !later.run && catalog->stats.scanned)
            later = (chore){recall, number};
    }
    return later;
}

static txf_result write_counts(txf_catalog *catalog, uint32_t number)
{
    (void)number;
    return txfi_rows_write_counts(catalog);
}

// A save visits each chunk once, so it ends however fast they change.
static chore next_write(txf_catalog *catalog)
{
    for (; catalog->next_to_save < 2 * txfi_chunk_count(catalog); catalog->next_to_save++) {
        uint32_t number = catalog->next_to_save / 2;
        const txfi_chunk *chunk = catalog->chunks[number];
        if (catalog->next_to_save % 2 == 0 && chunk->names_changed && catalog->keep_names) {
            catalog->counts_changed = true; // Keeps it as young as the rest.
            return (chore){txfi_rows_write_names, number};
        }
        if (catalog->next_to_save % 2 == 1 && chunk->bases_changed && catalog->keep_bases)
            return (chore){chunk->merged ? txfi_rows_write_bases : txfi_rows_read_bases, number};
    }
    return (chore){catalog->counts_changed && catalog->keep_names ? write_counts : NULL, 0};
}

// Under the lock. After the cache was emptied, all that is still in memory goes back in.
static void notice_loss(txf_catalog *catalog)
{
    uint32_t losses = txfi_blocks_losses(catalog->blocks);
    if (losses == catalog->losses_seen)
        return;
    catalog->losses_seen = losses;
    catalog->next_to_save = 0;
    for (uint32_t number = 0; number < txfi_chunk_count(catalog); number++)
        catalog->chunks[number]->names_changed = catalog->chunks[number]->bases_changed = true;
}

// Records go first, since base pages point at them.
static void begin_save(txf_catalog *catalog)
{
    txfi_records_seal(catalog->records);
    catalog->save_at_ms = txfi_clock_ms() + SAVE_EVERY_MS;
    catalog->saving = true;
    catalog->next_to_save = 0;
}

// With `keeping` held. False if there was nothing to do.
static bool keep(txf_catalog *catalog, bool reading, txf_result *outcome)
{
    uint32_t backlog = txfi_records_backlog(catalog->records);
    pthread_mutex_lock(&catalog->lock);
    notice_loss(catalog);
    chore next = reading ? next_read(catalog) : (chore){0};
    if (!next.run && catalog->saving && (backlog == 0 || catalog->next_to_save > 0)) {
        next = txfi_blocks_writable(catalog->blocks) ? next_write(catalog) : next;
        catalog->saving = next.run != NULL;
    }
    pthread_mutex_unlock(&catalog->lock);

    if (!next.run && backlog > 0)
        txfi_records_write(catalog->records);
    txf_result result = next.run ? next.run(catalog, next.number) : TXF_ERROR_AGAIN;
    catalog->next_to_save += result == TXF_OK && next.run == txfi_rows_write_bases;
    catalog->saving &= result == TXF_OK || result == TXF_ERROR_AGAIN;
    *outcome = result;
    return next.run || backlog > 0;
}

txf_step txfi_keeper_step(void *user, txf_load *load)
{
    txf_catalog *catalog = user;
    if (txf_load_cancelled(load))
        return TXF_STEP_DONE;
    pthread_mutex_lock(&catalog->keeping);
    if (!catalog->saving && txfi_clock_ms() >= catalog->save_at_ms)
        begin_save(catalog);
    bool more = keep(catalog, true, &(txf_result){TXF_OK});
    pthread_mutex_unlock(&catalog->keeping);
    return more ? TXF_STEP_MORE : TXF_STEP_WAIT;
}

void txfi_keeper_remind(txf_catalog *catalog)
{
    if (txfi_records_backlog(catalog->records) > 0 || txfi_clock_ms() >= catalog->save_at_ms)
        txf_load_wake(&catalog->keeper.run.load);
}

txf_result txf_catalog_save(txf_catalog *catalog)
{
    pthread_mutex_lock(&catalog->keeping);
    begin_save(catalog);
    txf_result last = TXF_OK;
    while (catalog->saving)
        keep(catalog, false, &last);
    pthread_mutex_unlock(&catalog->keeping);
    if (!txfi_blocks_writable(catalog->blocks))
        return TXF_ERROR_IO;
    if (last != TXF_ERROR_MEMORY && !txfi_records_dropped_any(catalog->records))
        return TXF_OK;
    txfi_log(&catalog->log, TXF_MESSAGE_STORAGE, "the cache lacks some of this run's work: out of memory");
    return TXF_ERROR_MEMORY;
}
