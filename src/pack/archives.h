// Reading from any number of listed archives, on any number of threads, through a few shared readers.
//
// A load visits an archive: it queues, is admitted to a reader, reads, and leaves.
//
//     first step:   txfi_visit_queue(archives, &visit); return TXF_STEP_POLL;
//     later steps:  if (!txfi_visit_admitted(&visit)) return TXF_STEP_WAIT;
//                   result = txfi_visit_read(&visit, offset + have, bytes + have, size - have, load->budget, &got);
//     at the end:   txfi_visit_leave(&visit);
//
// The pause after the first step lets the loads that started together queue too, so that all go in archive order.
// Other visits wait for the reader, so leave before waiting for anything else.
#ifndef TXFI_ARCHIVES_H
#define TXFI_ARCHIVES_H

#include "pack/gzstream.h"

typedef struct txfi_archives txfi_archives;

// The caller's. It is known by its address, and must stay as it is until txfi_archives_destroy.
typedef struct txfi_archive {
    const char *path;
    txfi_archive_stamp stamp; // These two are from its listing.
    bool gzip;
    txfi_checkpoint_source checkpoints;
} txfi_archive;

typedef struct txfi_visit {
    const txfi_archive *archive;
    uint64_t offset; // Where it will start to read.
    // It has been admitted. Any thread, under the readers' lock: txf_load_wake is safe here. May be NULL.
    void (*wake)(void *user);
    void *user;

    txfi_pack_fault fault; // Why the last read failed.

    // The rest starts zeroed.
    txfi_archives *archives;
    struct txfi_archive_reader *reader;
    struct txfi_visit *previous, *next;
} txfi_visit;

typedef struct txfi_archives_stats {
    uint64_t opens;         // Of files.
    uint64_t jumps;         // To a checkpoint, or to byte zero.
    uint64_t skipped_bytes; // Inflated only to get somewhere.
} txfi_archives_stats;

// Each reader holds one open file and, once used, about 300 KiB. 0 selects two for each CPU, from 8 to 64.
// NULL if memory runs out.
txfi_archives *txfi_archives_create(uint32_t readers, const txf_allocator *allocator);
// Every visit has left. NULL is allowed.
void txfi_archives_destroy(txfi_archives *archives);
// Counts the visits that have left.
txfi_archives_stats txfi_archives_get_stats(txfi_archives *archives);

void txfi_visit_queue(txfi_archives *archives, txfi_visit *visit);
// If false, ask again after `wake`.
bool txfi_visit_admitted(txfi_visit *visit);
// Does one chunk, as `budget` allows, towards filling `bytes` from any `offset` of the inflated archive. `*got` is 0
// while it is still seeking: call it again with the same offset. `budget` may be NULL.
txf_result txfi_visit_read(txfi_visit *visit, uint64_t offset, void *bytes, size_t size, txf_budget *budget,
                           size_t *got);
// Gives up its reader, or its place in the queue. Does nothing if it has neither. It may then queue again.
void txfi_visit_leave(txfi_visit *visit);

#endif
