// A source whose tiles are made on the host's own threads. Its `step` never works or waits: it hands each load
// over, and takes it back when it is finished or no longer wanted.
#ifndef TILES_H
#define TILES_H

#include <pthread.h>
#include <texflow/source.h>

enum { TILES_MAX_THREADS = 64, TILES_MAX_LOADS = 64 };

typedef struct tile_maker {
    txf_source source; // For txf_texture_desc. The streamer's `max_loads` is at most TILES_MAX_LOADS.
    pthread_t threads[TILES_MAX_THREADS];
    uint32_t thread_count;
    pthread_mutex_t lock; // Guards the rest, and each load's `state`.
    pthread_cond_t changed;
    txf_load *queue[TILES_MAX_LOADS]; // Oldest first.
    uint32_t queued;
    bool stopping;
    uint64_t made, abandoned; // Loads.
} tile_maker;

// False if no thread could be started.
bool tile_maker_start(tile_maker *maker);

// Destroy the streamer first.
void tile_maker_stop(tile_maker *maker);

#endif
