// What the names of one folder's files say, taken together.
#ifndef TXFI_MAP_NAMES_H
#define TXFI_MAP_NAMES_H

#include "material/maps/roles.h"

#define TXFI_ASSET_NAME_SIZE 256U

typedef enum txfi_name_kind {
    TXFI_NAME_UNKNOWN,
    TXFI_NAME_PREVIEW,
    TXFI_NAME_BARE,      // The asset's name alone: a preview, or its colour.
    TXFI_NAME_AMBIGUOUS, // A map, but `roles` says at most what it holds, and not where.
    TXFI_NAME_BUMP,
    TXFI_NAME_MAP,
} txfi_name_kind;

typedef struct txfi_file_name {
    const char *path;
    txfi_name_kind kind;
    txf_map_role roles[4];
    uint64_t asset;                 // A hash of the name, less the words for the map and what qualifies them.
    uint64_t spelling;              // A hash of those words.
    uint32_t variant;               // The 2 of "col_2".
    uint32_t size;                  // In texels, or 0 if the name does not say.
    bool convincing;                // No photograph would have such a name, among such neighbours.
    uint8_t first_piece, end_piece; // Where the words are.
} txfi_file_name;

// Fills in all but each `path`. False if memory runs out.
bool txfi_names_read(txfi_file_name *names, uint32_t count, const txf_allocator *allocator);
// The asset's name as it is spelt there. It may be empty.
void txfi_name_asset(const txfi_file_name *name, char asset[TXFI_ASSET_NAME_SIZE]);

#endif
