#include "schedule/scheduler.h"

#include "base/clock.h"
#include "base/memory.h"
#include "schedule/budget.h"

#include <pthread.h>
#include <time.h>

enum {
    // A long load goes to the back of its lane this often, so that a giant cannot hold up small pictures.
    STEPS_PER_TURN = 64,
    POLL_NS = 1000000,
    // When the most urgent step does not fit in what is left of a slice, this many loads are considered.
    CANDIDATES = 8,
};

typedef struct load_list {
    txfi_load *first, *last;
} load_list;

// All jobs are alike, so they share one handle.
struct txf_job {
    txfi_scheduler *scheduler;
};

struct txfi_scheduler {
    txfi_scheduler_desc desc;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    load_list lanes[TXFI_LANE_COUNT];
    load_list polling, finished;
    uint64_t poll_at_ns;
    uint64_t slice; // Counts calls of txfi_scheduler_work_for.
    uint32_t queued, unfinished;
    uint32_t calls_out; // Threads that are in one of the host's hooks.
    bool notice_due, stopping;
    bool abandoned; // Destroyed, and left for the last job to free.

    txf_job_system host;
    txf_job job;
    uint32_t jobs, stepping_jobs;

    uint32_t thread_count;
    pthread_t threads[];
};

// In pages.
static const txf_work_kind sealing = {1, 128};

static void list_insert(load_list *list, txfi_load *load, txfi_load *previous, txfi_load *next)
{
    load->previous = previous;
    load->next = next;
    *(previous ? &previous->next : &list->first) = load;
    *(next ? &next->previous : &list->last) = load;
}

static void list_remove(load_list *list, txfi_load *load)
{
    *(load->previous ? &load->previous->next : &list->first) = load->next;
    *(load->next ? &load->next->previous : &list->last) = load->previous;
}

// A load that has begun goes first: finishing it frees its decoder's memory.
static void enqueue(txfi_scheduler *scheduler, txfi_load *load)
{
    load_list *lane = &scheduler->lanes[load->lane];
    load->state = TXFI_RUN_QUEUED;
    scheduler->queued++;
    if (load->steps % STEPS_PER_TURN != 0)
        list_insert(lane, load, NULL, lane->first);
    else
        list_insert(lane, load, lane->last, NULL);
}

static txfi_load *unqueue(txfi_scheduler *scheduler, txfi_load *load)
{
    list_remove(&scheduler->lanes[load->lane], load);
    scheduler->queued--;
    return load;
}

static void wake_locked(txfi_scheduler *scheduler, txfi_load *load)
{
    load->woken = true;
    if (load->state == TXFI_RUN_POLLING)
        list_remove(&scheduler->polling, load);
    if (load->state == TXFI_RUN_WAITING || load->state == TXFI_RUN_POLLING) {
        enqueue(scheduler, load);
        pthread_cond_signal(&scheduler->changed);
    }
}

// The last first, so that they keep their order at the front of their lanes.
static void wake_polling(txfi_scheduler *scheduler)
{
    while (scheduler->polling.last)
        wake_locked(scheduler, scheduler->polling.last);
}

static txfi_load *dequeue(txfi_scheduler *scheduler)
{
    if (scheduler->polling.first && txfi_monotonic_ns() >= scheduler->poll_at_ns)
        wake_polling(scheduler);
    for (int lane = 0; lane < TXFI_LANE_COUNT; lane++) {
        if (scheduler->lanes[lane].first)
            return unqueue(scheduler, scheduler->lanes[lane].first);
    }
    return NULL;
}

static void start_polling(txfi_scheduler *scheduler, txfi_load *load)
{
    if (!scheduler->polling.first) {
        scheduler->poll_at_ns = txfi_monotonic_ns() + POLL_NS;
        scheduler->notice_due |= scheduler->desc.threads == 0; // Then the next poll needs a frame.
        pthread_cond_signal(&scheduler->changed);              // A sleeping thread has to set its timer.
    }
    load->state = TXFI_RUN_POLLING;
    list_insert(&scheduler->polling, load, scheduler->polling.last, NULL);
}

static void finish(txfi_scheduler *scheduler, txfi_load *load)
{
    load->state = TXFI_RUN_IDLE;
    list_insert(&scheduler->finished, load, scheduler->finished.last, NULL);
    if (--scheduler->unfinished == 0 && scheduler->stopping)
        pthread_cond_broadcast(&scheduler->changed);
}

// Calls the hooks that are due. Called with the lock held, which it gives up meanwhile.
static void tell_host(txfi_scheduler *scheduler)
{
    if (scheduler->stopping)
        return;
    bool notify = scheduler->notice_due && scheduler->desc.notify;
    scheduler->notice_due = false;
    uint32_t spawns = 0;
    for (; scheduler->jobs < scheduler->host.max_jobs && scheduler->jobs - scheduler->stepping_jobs < scheduler->queued;
         spawns++)
        scheduler->jobs++;
    if (!notify && spawns == 0)
        return;

    scheduler->calls_out++;
    pthread_mutex_unlock(&scheduler->lock);
    while (spawns-- > 0)
        scheduler->host.spawn(scheduler->host.user, &scheduler->job);
    if (notify)
        scheduler->desc.notify(scheduler->desc.notify_user);
    pthread_mutex_lock(&scheduler->lock);
    if (--scheduler->calls_out == 0 && scheduler->stopping)
        pthread_cond_broadcast(&scheduler->changed);
}

// A source's first steps open files and the like, so their cost is learnt apart from that of its later ones.
static const void *cost_key(const txfi_load *load)
{
    if (load->unsealed)
        return &sealing.most;
    return load->steps == 0 ? (const void *)&load->source->user : load->source;
}

static txf_step seal(txfi_load *load, txf_budget *budget)
{
    txf_page *page = load->unsealed ? load->unsealed : load->load.pages;
    txf_permit permit = txf_budget_ask(budget, &sealing);
    uint32_t done = 0;
    for (; page && (done < permit.units || !budget); page = page->next, done++)
        load->seal(load, page);
    txf_budget_report(&permit, done);
    load->unsealed = page;
    return page ? TXF_STEP_MORE : TXF_STEP_DONE;
}

// Called with the lock held, which it gives up while the source runs. Returns whether the load got anywhere.
static bool run_step(txfi_scheduler *scheduler, txfi_load *load, txf_budget *budget, bool forced)
{
    const void *key = cost_key(load);
    load->state = TXFI_RUN_STEPPING;
    load->woken = false;
    load->steps++;
    pthread_mutex_unlock(&scheduler->lock);
    load->load.budget = budget;
    if (budget)
        txfi_budget_step_begin(budget, forced);
    bool only_seal = load->unsealed != NULL;
    txf_step step = only_seal ? TXF_STEP_DONE : load->source->step(load->source->user, &load->load);
    if (step == TXF_STEP_DONE && load->seal && load->load.result == TXF_OK && !txf_load_cancelled(&load->load))
        step = seal(load, budget);
    bool had_time = !budget || txfi_budget_step_end(budget, key) || (load->unsealed && !only_seal);
    pthread_mutex_lock(&scheduler->lock);

    bool polled_in_vain = load->polled && step == TXF_STEP_POLL && !load->woken;
    load->polled = step == TXF_STEP_POLL;
    if (!had_time)
        load->refused_in = scheduler->slice;
    if (step == TXF_STEP_DONE) {
        scheduler->notice_due |= !scheduler->finished.first;
        finish(scheduler, load);
    } else if (step == TXF_STEP_MORE || load->woken) {
        enqueue(scheduler, load);
    } else if (step == TXF_STEP_POLL) {
        start_polling(scheduler, load);
    } else {
        load->state = TXFI_RUN_WAITING;
    }
    return had_time && !polled_in_vain;
}

static void sleep_until_changed(txfi_scheduler *scheduler)
{
    struct timespec until = txfi_clock_deadline(scheduler->poll_at_ns);
    if (scheduler->polling.first)
        pthread_cond_timedwait(&scheduler->changed, &scheduler->lock, &until);
    else
        pthread_cond_wait(&scheduler->changed, &scheduler->lock);
}

static void *work_until_stopped(void *argument)
{
    txfi_scheduler *scheduler = argument;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping || scheduler->unfinished > 0 || scheduler->calls_out > 0) {
        txfi_load *load = dequeue(scheduler);
        if (load) {
            run_step(scheduler, load, NULL, false);
            tell_host(scheduler);
        } else {
            sleep_until_changed(scheduler);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

txf_result txfi_scheduler_create(const txfi_scheduler_desc *desc, txfi_scheduler **out)
{
    *out = NULL;
    txfi_scheduler *scheduler =
        txfi_allocate_zeroed(&desc->allocator, 1, sizeof *scheduler + desc->threads * sizeof(pthread_t));
    if (!scheduler)
        return TXF_ERROR_MEMORY;
    scheduler->desc = *desc;
    pthread_mutex_init(&scheduler->lock, NULL);
    txfi_clock_init_condition(&scheduler->changed);
    for (; scheduler->thread_count < desc->threads; scheduler->thread_count++) {
        if (pthread_create(&scheduler->threads[scheduler->thread_count], NULL, work_until_stopped, scheduler) != 0) {
            txfi_scheduler_destroy(scheduler);
            return TXF_ERROR_MEMORY;
        }
    }
    *out = scheduler;
    return TXF_OK;
}

void txfi_scheduler_use_jobs(txfi_scheduler *scheduler, txf_job_system jobs)
{
    if (!jobs.spawn)
        return;
    scheduler->host = jobs;
    scheduler->host.max_jobs = jobs.max_jobs > 0 ? jobs.max_jobs : txf_cpu_count();
    scheduler->job.scheduler = scheduler;
}

static void unlock_and_free_if_last(txfi_scheduler *scheduler)
{
    bool last = scheduler->abandoned && scheduler->jobs == 0;
    pthread_mutex_unlock(&scheduler->lock);
    if (!last)
        return;
    pthread_cond_destroy(&scheduler->changed);
    pthread_mutex_destroy(&scheduler->lock);
    txf_allocator allocator = scheduler->desc.allocator;
    txfi_release(&allocator, scheduler);
}

// It does not wait for jobs that have yet to start: they may be queued behind the caller.
void txfi_scheduler_destroy(txfi_scheduler *scheduler)
{
    if (!scheduler)
        return;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->changed);
    pthread_mutex_unlock(&scheduler->lock);

    work_until_stopped(scheduler);
    for (uint32_t i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->abandoned = true;
    unlock_and_free_if_last(scheduler);
}

void txfi_scheduler_submit(txfi_scheduler *scheduler, txfi_load *loads)
{
    if (!loads)
        return;
    bool several = loads->next != NULL;
    pthread_mutex_lock(&scheduler->lock);
    for (txfi_load *next = NULL; loads; loads = next) {
        next = loads->next;
        loads->steps = 0;
        loads->polled = false;
        loads->unsealed = NULL;
        scheduler->unfinished++;
        enqueue(scheduler, loads);
    }
    tell_host(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    if (several)
        pthread_cond_broadcast(&scheduler->changed);
    else
        pthread_cond_signal(&scheduler->changed);
}

void txfi_scheduler_hurry(txfi_load *load, txfi_lane lane)
{
    txfi_scheduler *scheduler = load->scheduler;
    bool cancel = lane == TXFI_LANE_CANCELLED;
    if (cancel)
        atomic_store_explicit(&load->cancelled, true, memory_order_relaxed);

    pthread_mutex_lock(&scheduler->lock);
    if (lane < load->lane) {
        bool queued = load->state == TXFI_RUN_QUEUED;
        if (queued)
            unqueue(scheduler, load);
        load->lane = lane;
        if (queued && cancel && load->steps == 0)
            finish(scheduler, load);
        else if (queued)
            enqueue(scheduler, load);
        else if (cancel)
            wake_locked(scheduler, load);
    }
    tell_host(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

void txf_load_wake(txf_load *load)
{
    txfi_scheduler *scheduler = ((txfi_load *)load)->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    wake_locked(scheduler, (txfi_load *)load);
    tell_host(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

void txfi_scheduler_poll(txfi_scheduler *scheduler)
{
    if (!scheduler->host.spawn)
        return;
    pthread_mutex_lock(&scheduler->lock);
    wake_polling(scheduler);
    tell_host(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

// The caller may not come back for a load that it has just queued again.
static void hand_over(txfi_scheduler *scheduler)
{
    if (scheduler->queued > 0 && (scheduler->thread_count > 0 || scheduler->stopping))
        pthread_cond_signal(&scheduler->changed);
    tell_host(scheduler);
}

bool txfi_scheduler_work(txfi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    txfi_load *load = dequeue(scheduler);
    if (load) {
        run_step(scheduler, load, NULL, false);
        hand_over(scheduler);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return load != NULL;
}

bool txf_job_step(txf_job *job)
{
    txfi_scheduler *scheduler = job->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    txfi_load *load = scheduler->stopping ? NULL : dequeue(scheduler);
    if (load) {
        scheduler->stepping_jobs++;
        run_step(scheduler, load, NULL, false);
        scheduler->stepping_jobs--;
        hand_over(scheduler);
    } else {
        scheduler->jobs--;
    }
    unlock_and_free_if_last(scheduler);
    return load != NULL;
}

static txfi_load *dequeue_fitting(txfi_scheduler *scheduler, txf_budget *budget, bool forced)
{
    uint64_t left_ns = txf_budget_left_ns(budget);
    uint32_t considered = 0;
    for (int lane = 0; lane < TXFI_LANE_COUNT; lane++) {
        for (txfi_load *load = scheduler->lanes[lane].first; load && considered++ < CANDIDATES; load = load->next) {
            if (load->refused_in != scheduler->slice &&
                (forced || txfi_budget_step_fits(budget, cost_key(load), left_ns)))
                return unqueue(scheduler, load);
        }
    }
    return NULL;
}

txf_backlog txfi_scheduler_work_for(txfi_scheduler *scheduler, txf_budget *budget)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->slice++;
    wake_polling(scheduler);
    bool progressed = false;
    for (txfi_load *load; (load = dequeue_fitting(scheduler, budget, !progressed));)
        progressed |= run_step(scheduler, load, budget, !progressed);
    txf_backlog backlog = scheduler->polling.first ? TXF_BACKLOG_POLLING : TXF_BACKLOG_NONE;
    if (scheduler->queued > 0)
        backlog = TXF_BACKLOG_READY;
    hand_over(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return backlog;
}

txfi_load *txfi_scheduler_collect(txfi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    txfi_load *loads = scheduler->finished.first;
    scheduler->finished = (load_list){0};
    pthread_mutex_unlock(&scheduler->lock);
    return loads;
}
