// A load as the streamer holds it: the public part, and what drives it.
#ifndef TXFI_LOAD_H
#define TXFI_LOAD_H

#include <stdatomic.h>
#include <texflow/source.h>

// Loads run in this order, and first come first served within a lane.
typedef enum txfi_lane {
    TXFI_LANE_CANCELLED, // They only let go of their memory.
    TXFI_LANE_BLANK,
    TXFI_LANE_DETAIL,
    TXFI_LANE_PREDICTED,
    TXFI_LANE_WARM_UP,
    TXFI_LANE_COUNT,
} txfi_lane;

typedef enum txfi_run_state {
    TXFI_RUN_IDLE,
    TXFI_RUN_QUEUED,
    TXFI_RUN_STEPPING,
    TXFI_RUN_WAITING,
    TXFI_RUN_POLLING,
} txfi_run_state;

typedef struct txfi_load {
    txf_load load; // First, so that a txf_load pointer is one to this too.
    const txf_source *source;
    uint32_t base_size;
    atomic_bool cancelled;
    // Runs on the working thread for each page, after the last step of a load that succeeded. May be NULL.
    void (*seal)(struct txfi_load *load, txf_page *page);

    // The rest belongs to the scheduler, under its lock.
    struct txfi_scheduler *scheduler;
    struct txfi_load *previous, *next;
    txfi_lane lane;
    txfi_run_state state;
    uint32_t steps;
    uint64_t refused_in; // The slice in which the budget had no time for it.
    bool woken;
    bool polled;        // Its last step returned TXF_STEP_POLL.
    txf_page *unsealed; // Set once the source has finished with the load: the next page to seal.
} txfi_load;

#endif
