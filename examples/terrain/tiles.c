#include "tiles.h"

#include "land.h"

#include <assert.h>
#include <string.h>
#include <texflow/pixels.h>

// A load's `state` is NULL when it is new, the maker while it is queued or being made, and itself once it is made.

static txf_load *dequeue(tile_maker *maker, uint32_t place)
{
    txf_load *load = maker->queue[place];
    maker->queued--;
    memmove(&maker->queue[place], &maker->queue[place + 1], (maker->queued - place) * sizeof(txf_load *));
    return load;
}

static txf_step step(void *user, txf_load *load)
{
    tile_maker *maker = user;
    pthread_mutex_lock(&maker->lock);
    if (!load->state) {
        assert(maker->queued < TILES_MAX_LOADS);
        load->state = maker;
        maker->queue[maker->queued++] = load;
        pthread_cond_signal(&maker->changed);
    }
    // A cancelled load that no thread has taken can end now. One that is being made must wait for its thread,
    // which is writing to its pages.
    for (uint32_t i = 0; txf_load_cancelled(load) && i < maker->queued; i++) {
        if (maker->queue[i] == load) {
            dequeue(maker, i)->state = load;
            maker->abandoned++;
        }
    }
    bool done = load->state == load;
    pthread_mutex_unlock(&maker->lock);
    return done ? TXF_STEP_DONE : TXF_STEP_WAIT;
}

static bool make_pages(txf_load *load)
{
    uint8_t rgba[TXF_PAGE_SIZE * TXF_PAGE_SIZE * 4];
    for (txf_page *page = load->pages; page; page = page->next) {
        if (!land_paint(load, page, rgba))
            return false;
        txf_page_write(load, page, rgba, TXF_PAGE_SIZE * 4);
    }
    return true;
}

static void *work(void *user)
{
    tile_maker *maker = user;
    pthread_mutex_lock(&maker->lock);
    while (!maker->stopping) {
        if (maker->queued == 0) {
            pthread_cond_wait(&maker->changed, &maker->lock);
            continue;
        }
        txf_load *load = dequeue(maker, 0);
        pthread_mutex_unlock(&maker->lock);
        bool whole = make_pages(load);
        pthread_mutex_lock(&maker->lock);
        maker->made += whole;
        maker->abandoned += !whole;
        load->state = load;
        // Under the lock, so that no step can end the load, and let the streamer be destroyed, before this returns.
        txf_load_wake(load);
    }
    pthread_mutex_unlock(&maker->lock);
    return NULL;
}

bool tile_maker_start(tile_maker *maker)
{
    *maker = (tile_maker){
        .source = {.step = step, .user = maker, .pages_per_load = 2},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    while (maker->thread_count < txf_cpu_count() && maker->thread_count < TILES_MAX_THREADS &&
           pthread_create(&maker->threads[maker->thread_count], NULL, work, maker) == 0)
        maker->thread_count++;
    return maker->thread_count > 0;
}

void tile_maker_stop(tile_maker *maker)
{
    pthread_mutex_lock(&maker->lock);
    maker->stopping = true;
    pthread_cond_broadcast(&maker->changed);
    pthread_mutex_unlock(&maker->lock);
    while (maker->thread_count > 0)
        pthread_join(maker->threads[--maker->thread_count], NULL);
}
