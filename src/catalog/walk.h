// Goes through the paths of a spec and their folders, depth first and in natural order, and yields each image.
// Links to folders come last, so that a picture has its real name if it can. Each folder is read once.
// So is each archive, whose members come in the order that they have in it.
#ifndef TXFI_WALK_H
#define TXFI_WALK_H

#include "catalog/spec.h"
#include "catalog/tars.h"

typedef struct txfi_found {
    const char *path; // Valid until the next call.
    uint32_t name_start;
    uint32_t root; // Which of the spec's paths it starts with.
} txfi_found;

typedef struct txfi_walk txfi_walk;

// `spec`, `tars` and `stats` outlive it. It counts all but `images` there. NULL if memory runs out.
txfi_walk *txfi_walk_create(const txfi_spec *spec, txfi_tars *tars, txf_scan_stats *stats);
// NULL is allowed.
void txfi_walk_destroy(txfi_walk *walk);

// Does one small thing, and adds its cost to `*work`, in about microseconds. `found->path` is NULL unless that gave an
// image. False at the end, or once `stats` has a failure.
bool txfi_walk_next(txfi_walk *walk, txfi_found *found, uint32_t *work);

// While it is listing an archive, call txfi_walk_list in place of txfi_walk_next. `budget` may be NULL.
bool txfi_walk_is_listing(const txfi_walk *walk);
void txfi_walk_list(txfi_walk *walk, txf_budget *budget);

#endif
