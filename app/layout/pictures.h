// The pictures that are to be laid out. Each is known by its place: its rank by name.
#ifndef PICTURES_H
#define PICTURES_H

#include "cli/options.h"

#include <texflow/catalog.h>

enum { PICTURES_BATCH = 256 };

typedef struct pictures {
    uint32_t count;
    // Gives at most PICTURES_BATCH of them, on any thread. Their strings last, but may be NULL.
    void (*read)(void *user, uint32_t first, uint32_t count, txf_catalog_image *out);
    void *user;
    const settings *given; // For --threads.
} pictures;

// Goes through some places in order. Start it with the first three members.
typedef struct pictures_cursor {
    const pictures *all;
    uint32_t next, end;
    uint32_t first, held;
    txf_catalog_image batch[PICTURES_BATCH];
} pictures_cursor;

// NULL at the end. The picture is that at place `next - 1`, and its path and name are not NULL.
static inline const txf_catalog_image *pictures_next(pictures_cursor *cursor)
{
    if (cursor->next >= cursor->end)
        return NULL;
    if (cursor->next - cursor->first >= cursor->held) {
        cursor->first = cursor->next;
        cursor->held = cursor->end - cursor->next < PICTURES_BATCH ? cursor->end - cursor->next : PICTURES_BATCH;
        cursor->all->read(cursor->all->user, cursor->first, cursor->held, cursor->batch);
    }
    txf_catalog_image *picture = &cursor->batch[cursor->next++ - cursor->first];
    picture->file.name = picture->file.name ? picture->file.name : "";
    picture->file.path = picture->file.path ? picture->file.path : picture->file.name;
    return picture;
}

#endif
