#include "schedule/scheduler.h"

#include "base/memory.h"

#include <pthread.h>

// A long load goes to the back of its lane this often, so that a giant cannot hold up small pictures.
enum { STEPS_PER_TURN = 64 };

typedef struct load_list {
    txfi_load *first, *last;
} load_list;

struct txfi_scheduler {
    txfi_scheduler_desc desc;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    load_list lanes[TXFI_LANE_COUNT];
    load_list finished;
    uint32_t unfinished;
    bool stopping;
    uint32_t thread_count;
    pthread_t threads[];
};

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
    if (load->steps % STEPS_PER_TURN != 0)
        list_insert(lane, load, NULL, lane->first);
    else
        list_insert(lane, load, lane->last, NULL);
}

static txfi_load *dequeue(txfi_scheduler *scheduler)
{
    for (int lane = 0; lane < TXFI_LANE_COUNT; lane++) {
        txfi_load *load = scheduler->lanes[lane].first;
        if (load) {
            list_remove(&scheduler->lanes[lane], load);
            return load;
        }
    }
    return NULL;
}

// Returns whether the host is to be told.
static bool finish(txfi_scheduler *scheduler, txfi_load *load)
{
    bool first = !scheduler->finished.first;
    load->state = TXFI_RUN_IDLE;
    list_insert(&scheduler->finished, load, scheduler->finished.last, NULL);
    if (--scheduler->unfinished == 0 && scheduler->stopping)
        pthread_cond_broadcast(&scheduler->changed);
    return first && scheduler->desc.notify && !scheduler->stopping;
}

// Called with the lock held, which it gives up while the source runs.
static void run_step(txfi_scheduler *scheduler, txfi_load *load)
{
    load->state = TXFI_RUN_STEPPING;
    load->woken = false;
    load->steps++;
    pthread_mutex_unlock(&scheduler->lock);
    txf_step step = load->source->step(load->source->user, &load->load);
    if (step == TXF_STEP_DONE && load->seal && load->load.result == TXF_OK && !txf_load_cancelled(&load->load))
        load->seal(load);
    pthread_mutex_lock(&scheduler->lock);

    if (step == TXF_STEP_WAIT && !load->woken) {
        load->state = TXFI_RUN_WAITING;
    } else if (step != TXF_STEP_DONE) {
        enqueue(scheduler, load);
    } else if (finish(scheduler, load)) {
        pthread_mutex_unlock(&scheduler->lock);
        scheduler->desc.notify(scheduler->desc.notify_user);
        pthread_mutex_lock(&scheduler->lock);
    }
}

static void *work_until_stopped(void *argument)
{
    txfi_scheduler *scheduler = argument;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping || scheduler->unfinished > 0) {
        txfi_load *load = dequeue(scheduler);
        if (load)
            run_step(scheduler, load);
        else
            pthread_cond_wait(&scheduler->changed, &scheduler->lock);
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
    pthread_cond_init(&scheduler->changed, NULL);
    for (; scheduler->thread_count < desc->threads; scheduler->thread_count++) {
        if (pthread_create(&scheduler->threads[scheduler->thread_count], NULL, work_until_stopped, scheduler) != 0) {
            txfi_scheduler_destroy(scheduler);
            return TXF_ERROR_MEMORY;
        }
    }
    *out = scheduler;
    return TXF_OK;
}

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
    pthread_cond_destroy(&scheduler->changed);
    pthread_mutex_destroy(&scheduler->lock);
    txf_allocator allocator = scheduler->desc.allocator;
    txfi_release(&allocator, scheduler);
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
        scheduler->unfinished++;
        enqueue(scheduler, loads);
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (several)
        pthread_cond_broadcast(&scheduler->changed);
    else
        pthread_cond_signal(&scheduler->changed);
}

static void wake_locked(txfi_scheduler *scheduler, txfi_load *load)
{
    load->woken = true;
    if (load->state == TXFI_RUN_WAITING) {
        enqueue(scheduler, load);
        pthread_cond_signal(&scheduler->changed);
    }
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
            list_remove(&scheduler->lanes[load->lane], load);
        load->lane = lane;
        if (queued && cancel && load->steps == 0)
            finish(scheduler, load);
        else if (queued)
            enqueue(scheduler, load);
        else if (cancel)
            wake_locked(scheduler, load);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void txf_load_wake(txf_load *load)
{
    txfi_scheduler *scheduler = ((txfi_load *)load)->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    wake_locked(scheduler, (txfi_load *)load);
    pthread_mutex_unlock(&scheduler->lock);
}

bool txfi_scheduler_work(txfi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    txfi_load *load = dequeue(scheduler);
    if (load) {
        run_step(scheduler, load);
        // This caller may not come back for a load that it has just queued again.
        if (scheduler->thread_count > 0)
            pthread_cond_signal(&scheduler->changed);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return load != NULL;
}

txfi_load *txfi_scheduler_collect(txfi_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    txfi_load *loads = scheduler->finished.first;
    scheduler->finished = (load_list){0};
    pthread_mutex_unlock(&scheduler->lock);
    return loads;
}
