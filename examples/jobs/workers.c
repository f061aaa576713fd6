#include "workers.h"

static void *work(void *argument)
{
    workers *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->count > 0 || !pool->stopping) {
        if (pool->count == 0) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        task next = pool->queue[pool->first++ % WORKERS_CAPACITY];
        pool->count--;
        pthread_mutex_unlock(&pool->lock);
        if (next.run(next.argument))
            workers_add(pool, next);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

bool workers_start(workers *pool)
{
    *pool = (workers){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    while (pool->started < WORKER_COUNT && pthread_create(&pool->threads[pool->started], NULL, work, pool) == 0)
        pool->started++;
    return pool->started > 0;
}

void workers_add(workers *pool, task next)
{
    pthread_mutex_lock(&pool->lock);
    pool->queue[(pool->first + pool->count++) % WORKERS_CAPACITY] = next;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void workers_stop(workers *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
}
