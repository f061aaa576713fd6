// A picture that lies in an archive is read whole into memory, so that its decoder never holds up the archive's reader.
#ifndef TXFI_EXTRACT_H
#define TXFI_EXTRACT_H

#include "images/input.h"
#include "pack/archives.h"
#include "pack/tar.h"

#include <stdatomic.h>
#include <texflow/source.h>

// What all extractions share.
typedef struct txfi_extractor {
    const txf_allocator *allocator;
    txfi_archives *readers;
    atomic_uint queued;         // Ever.
    atomic_uint_least64_t held; // Bytes that have been read, and not yet let go.
} txfi_extractor;

typedef struct txfi_archived {
    txfi_extractor *extractor;
    const txfi_archive *archive;
    const txfi_tar_entry *entry; // NULL for a file that is in no archive.
    uint64_t version;            // As in txfi_file.
    uint64_t archive_version;
    bool fresh; // See txfi_file_is_fresh.
} txfi_archived;

// Start it zeroed but for the first two. It then stays in its place.
typedef struct txfi_extraction {
    txfi_archived file;
    bool in_turn;     // Its caller goes through archives in order, so there is no point in waiting for others to queue.
    txfi_bytes bytes; // Empty until all are there.
    txfi_visit visit;
    uint32_t pauses_left, queued_seen;
    uint8_t *buffer;
    size_t got;
} txfi_extraction;

// As a source's `step`. After TXF_STEP_DONE, either `bytes` or `fault` is set.
txf_step txfi_extract_step(txfi_extraction *self, txf_load *load, txfi_fault *fault);
// The same at one go, waiting for a reader if need be.
txf_result txfi_extract(txfi_extraction *self, txfi_fault *fault);
// At any stage.
void txfi_extract_end(txfi_extraction *self);

txf_result txfi_fault_of_archive(txfi_fault *fault, txfi_pack_fault from);

#endif
