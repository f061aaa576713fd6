#include "images/extract.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <semaphore.h>
#include <texflow/images.h>

// Past this, loads stop reading ahead of their decoders. One member may always be held.
#define READ_AHEAD_BYTES (64 * TXFI_MIB)

enum { MOST_PAUSES = 32 }; // Of a millisecond, while other loads keep joining the queue.

txf_result txfi_fault_of_archive(txfi_fault *fault, txfi_pack_fault from)
{
    if (from.system_error != 0)
        return txfi_fault_system(fault, from.system_error);
    // Its listing is of the old file, so starting afresh would only fail again.
    return txfi_fault_set(fault, from.result == TXF_ERROR_CHANGED ? TXF_ERROR_IO : from.result, "%s", from.cause);
}

static txf_result queue(txfi_extraction *self, void (*wake)(void *), void *user, txfi_fault *fault)
{
    const txfi_tar_entry *entry = self->file.entry;
    if (entry->result != TXF_OK)
        return txfi_fault_set(fault, entry->result, "%s", entry->cause);
    if (entry->size > TXF_IMAGES_MAX_ARCHIVED_BYTES)
        return txfi_fault_set(fault, TXF_ERROR_LIMIT,
                              "it is past the limit of %" PRIu64 " MiB for a file in an archive",
                              TXF_IMAGES_MAX_ARCHIVED_BYTES / TXFI_MIB);
    self->visit = (txfi_visit){.archive = self->file.archive, .offset = entry->offset, .wake = wake, .user = user};
    txfi_visit_queue(self->file.extractor->readers, &self->visit);
    return TXF_OK;
}

// False once there is no more to read.
static bool read_on(txfi_extraction *self, txf_budget *budget, txfi_fault *fault)
{
    const txfi_tar_entry *entry = self->file.entry;
    size_t size = (size_t)entry->size, got = 0;
    if (!self->buffer) {
        self->buffer = txfi_allocate(self->file.extractor->allocator, 1, size);
        self->file.extractor->held += self->buffer ? size : 0;
    }
    if (!self->buffer)
        txfi_fault_plain(fault, TXF_ERROR_MEMORY);
    else if (txfi_visit_read(&self->visit, entry->offset + self->got, self->buffer + self->got, size - self->got,
                             budget, &got) != TXF_OK)
        txfi_fault_of_archive(fault, self->visit.fault);
    self->got += got;
    if (fault->result == TXF_OK && self->got < size)
        return true;
    txfi_visit_leave(&self->visit);
    if (fault->result == TXF_OK)
        self->bytes = (txfi_bytes){self->buffer, size};
    return false;
}

static void wake_load(void *load)
{
    txf_load_wake(load);
}

txf_step txfi_extract_step(txfi_extraction *self, txf_load *load, txfi_fault *fault)
{
    if (!self->visit.archive) {
        if (queue(self, wake_load, load, fault) != TXF_OK)
            return TXF_STEP_DONE;
        self->queued_seen = self->file.extractor->queued++;
        self->pauses_left = self->in_turn ? 0 : load->budget ? 1 : MOST_PAUSES;
    }
    // Serving the first few at once would keep the rest from queueing, and each would then cost a seek.
    uint32_t queued = self->file.extractor->queued;
    if (self->pauses_left > 0 && queued != self->queued_seen) {
        self->pauses_left--;
        self->queued_seen = queued;
        return TXF_STEP_POLL;
    }
    self->pauses_left = 0;
    if (!txfi_visit_admitted(&self->visit))
        return TXF_STEP_WAIT;
    // Those that hold bytes need no reader to finish, so waiting for them with one is safe.
    if (!self->buffer && self->file.extractor->held > READ_AHEAD_BYTES)
        return TXF_STEP_POLL;
    return read_on(self, load->budget, fault) ? TXF_STEP_MORE : TXF_STEP_DONE;
}

static void wake_thread(void *admitted)
{
    sem_post(admitted);
}

txf_result txfi_extract(txfi_extraction *self, txfi_fault *fault)
{
    sem_t admitted;
    sem_init(&admitted, 0, 0);
    if (queue(self, wake_thread, &admitted, fault) == TXF_OK) {
        while (!txfi_visit_admitted(&self->visit))
            sem_wait(&admitted);
        while (read_on(self, NULL, fault))
            continue;
    }
    self->visit.user = NULL;
    sem_destroy(&admitted);
    return fault->result;
}

void txfi_extract_end(txfi_extraction *self)
{
    txfi_visit_leave(&self->visit);
    if (self->buffer) {
        self->file.extractor->held -= self->file.entry->size;
        txfi_release(self->file.extractor->allocator, self->buffer);
    }
    *self = (txfi_extraction){.file = self->file};
}
