// A catalog's work, each part of it as bounded steps. `user` is the catalog.
#ifndef TXFI_TASKS_H
#define TXFI_TASKS_H

#include "catalog/state.h"

// The survey reads the last listing, scans, and looks for edited files. NULL if memory runs out.
txfi_survey *txfi_survey_create(txf_catalog *catalog);
// NULL is allowed.
void txfi_survey_destroy(txfi_survey *survey);
txf_step txfi_survey_step(void *user, txf_load *load);

// The keeper reads base pages ahead of the streamer, and writes what is new.
txf_step txfi_keeper_step(void *user, txf_load *load);
// Wakes it if a pack is full or a save is due.
void txfi_keeper_remind(txf_catalog *catalog);

// The source's step. It serves pages from the cache, or else from the file, and caches those.
txf_step txfi_fetch_step(void *user, txf_load *load);
// The same for filling the cache, which trusts no stamp that it has not checked.
txf_step txfi_fetch_step_checked(txf_catalog *catalog, txf_load *load);

// Fillers take the images one after another, once the survey has woken them.
struct txfi_filler {
    txfi_task task;
    txf_page page;
    bool busy;
    _Alignas(16) uint8_t texels[TXF_PAGE_SIZE * TXF_PAGE_SIZE]; // BC7.
};

txf_step txfi_filler_step(void *user, txf_load *load);

#endif
