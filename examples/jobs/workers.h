// A small job system, standing in for an engine's own. It knows nothing of texflow.
#ifndef WORKERS_H
#define WORKERS_H

#include <pthread.h>
#include <stdbool.h>

enum { WORKER_COUNT = 3, WORKERS_CAPACITY = 64 };

// A task that returns true goes to the back of the queue, so that a long one shares the workers.
typedef struct task {
    bool (*run)(void *argument);
    void *argument;
} task;

typedef struct workers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    task queue[WORKERS_CAPACITY];
    unsigned first, count, started;
    bool stopping;
    pthread_t threads[WORKER_COUNT];
} workers;

// Call workers_stop even if it fails.
bool workers_start(workers *pool);
// Any thread. At most WORKERS_CAPACITY tasks may be unfinished.
void workers_add(workers *pool, task next);
// Finishes every task first.
void workers_stop(workers *pool);

#endif
