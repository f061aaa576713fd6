// Drives loads step by step: on its own threads, in the host's jobs, or on a thread that calls it, within a budget.
#ifndef TXFI_SCHEDULER_H
#define TXFI_SCHEDULER_H

#include "schedule/load.h"

#include <texflow/streamer.h>

typedef struct txfi_scheduler txfi_scheduler;

typedef struct txfi_scheduler_desc {
    uint32_t threads;
    void (*notify)(void *user); // May be NULL. As in txf_streamer_desc.
    void *notify_user;
    txf_allocator allocator;
} txfi_scheduler_desc;

txf_result txfi_scheduler_create(const txfi_scheduler_desc *desc, txfi_scheduler **out);
// Call before the first load is submitted. A zeroed `jobs` changes nothing.
void txfi_scheduler_use_jobs(txfi_scheduler *scheduler, txf_job_system jobs);
// Returns when every load has finished, so cancel them first. NULL is allowed.
void txfi_scheduler_destroy(txfi_scheduler *scheduler);

// Starts a chain of loads, linked by `next`. Each has its `scheduler`, `source` and `lane` set.
void txfi_scheduler_submit(txfi_scheduler *scheduler, txfi_load *loads);
// Moves a load to a more urgent lane. TXFI_LANE_CANCELLED cancels it: it still comes back, as finished.
void txfi_scheduler_hurry(txfi_load *load, txfi_lane lane);
bool txfi_scheduler_work(txfi_scheduler *scheduler);
txf_backlog txfi_scheduler_work_for(txfi_scheduler *scheduler, txf_budget *budget);
// Call once a frame: the host's jobs have no timer, so this is when they poll.
void txfi_scheduler_poll(txfi_scheduler *scheduler);
// The finished loads, in the order in which they finished, linked by `next`.
txfi_load *txfi_scheduler_collect(txfi_scheduler *scheduler);

#endif
