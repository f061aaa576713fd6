/// A time budget for one thread's frames. It says how much of a kind of work fits before the deadline, and learns
/// what each kind costs as it runs. It governs a host's own work as well as loads: see txf_streamer_work_for.
///
///     txf_permit permit = txf_budget_ask(budget, &path_finding);
///     txf_budget_report(&permit, expand_nodes(permit.units));
///
/// Use a budget from one thread at a time.
#ifndef TEXFLOW_BUDGET_H
#define TEXFLOW_BUDGET_H

#include <texflow/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Zeroed selects the system's monotonic clock.
typedef struct txf_clock {
    uint64_t (*now_ns)(void *user); ///< Never goes back. Read about a hundred times in a busy frame.
    void *user;
} txf_clock;

typedef struct txf_budget txf_budget;

typedef struct txf_budget_desc {
    uint32_t struct_size; ///< sizeof this struct.
    txf_clock clock;
    txf_allocator allocator;
} txf_budget_desc;

/// A kind of work, counted in any unit whose cost stays within a factor of ten. It is known by its address, so make
/// it a static constant. A budget remembers the 64 kinds that it saw last.
typedef struct txf_work_kind {
    uint32_t least; ///< The smallest chunk that is worth starting. At least 1.
    uint32_t most;  ///< The largest chunk, and the one that is granted with no budget: about half a millisecond.
} txf_work_kind;

/// Leave to do one chunk.
typedef struct txf_permit {
    uint32_t units; ///< 0 if there is no time for it: keep your place, and ask again in the next frame.
    txf_budget *budget;
    const txf_work_kind *kind;
    uint64_t start_ns;
} txf_permit;

/// `desc` may be NULL, for the defaults. Nothing is allocated after this. On failure `*out` is NULL.
TXF_API txf_result txf_budget_create(const txf_budget_desc *desc, txf_budget **out);

/// NULL is allowed.
TXF_API void txf_budget_destroy(txf_budget *budget);

/// Starts a frame, whose deadline is `time_left_ns` from now. If that is 0 or less, the frame is late.
TXF_API void txf_budget_begin(txf_budget *budget, int64_t time_left_ns);

/// The time until the deadline, or 0 once it has passed.
TXF_API uint64_t txf_budget_left_ns(const txf_budget *budget);

/// Grants a chunk that will end before the deadline, or none. The first request of a frame gets at least
/// `kind->least`, so even late frames make progress. A NULL `budget` always grants `kind->most`.
TXF_API txf_permit txf_budget_ask(txf_budget *budget, const txf_work_kind *kind);

/// The same for a chunk that cannot be divided: grants exactly `units`, which is above 0, or none.
TXF_API txf_permit txf_budget_ask_whole(txf_budget *budget, const txf_work_kind *kind, uint32_t units);

/// Says that the chunk has just ended, after `done` units, which may be more or fewer than were granted. A chunk of
/// less than half its grant does not change a known cost. Does nothing if there was no budget or no grant.
TXF_API void txf_budget_report(const txf_permit *permit, uint64_t done);

/// The same, for a chunk that you timed yourself.
TXF_API void txf_budget_report_duration(const txf_permit *permit, uint64_t done, uint64_t duration_ns);

#ifdef __cplusplus
}
#endif
#endif
