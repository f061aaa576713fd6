// What the files of one txf_images share.
#ifndef TXFI_IMAGES_H
#define TXFI_IMAGES_H

#include "images/jobs.h"
#include "images/store.h"

#include <stdatomic.h>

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

#endif
