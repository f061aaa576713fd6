// What the files of one txf_images share.
#ifndef TXFI_IMAGES_H
#define TXFI_IMAGES_H

#include "images/jobs.h"
#include "images/store.h"

#include <stdatomic.h>

// All that is kept for each file; a texture's key is its address. It belongs to the texture's one load.
typedef struct txfi_image {
    txfi_link link;
    uint64_t version; // Of the file whose size the streamer has, or 0.
    bool decoded, damage_reported;
    char path[];
} txfi_image;

struct txf_images {
    txf_images_desc desc;
    txf_source source;
    txfi_colours colours;
    txfi_jobs jobs;
    txfi_store *store;
    pthread_mutex_t lock; // For `files`.
    txfi_link files;
    atomic_uint_least64_t decoded, passes;
};

static inline txfi_image *txfi_image_of(uint64_t key)
{
    return (txfi_image *)(uintptr_t)key; // NOLINT(performance-no-int-to-ptr): a key is how a source gets its pointer.
}

// The source's `step`.
txf_step txfi_images_step(void *user, txf_load *load);

#endif
