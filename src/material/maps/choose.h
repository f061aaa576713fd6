// Choosing one material's maps among some files.
#ifndef TXFI_MAP_CHOOSE_H
#define TXFI_MAP_CHOOSE_H

#include "material/maps/names.h"

typedef struct txfi_choice {
    // Set by the caller.
    const txf_log *log;
    txf_map_skipped *skipped; // With room for every file and override.

    txf_map maps[TXF_MAPS_MAX];
    const txfi_file_name *names[TXF_MAPS_MAX]; // NULL for an override.
    uint32_t map_count, skipped_count;
    txf_result result;
} txfi_choice;

// These come first. A map with no role is skipped.
void txfi_choice_settle(txfi_choice *choice, const txf_map *override);
void txfi_choice_make(txfi_choice *choice, const txfi_file_name *names, uint32_t count);

#endif
