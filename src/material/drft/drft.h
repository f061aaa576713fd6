// An open .drft. reader.c checks its tables, and texels.c reads its latents.
#ifndef TXFI_DRFT_H
#define TXFI_DRFT_H

#include "material/drft/format.h"

#include <pthread.h>

typedef struct txfi_dtex {
    txf_material *material; // With no texels.
    txfi_dtex_grid grid;
    uint64_t payload_offset, payload_size; // In the file.
    uint32_t *tile_table;                  // Offsets, lengths and hashes, as in the file. NULL if it is not tiled.

    // While it streams, under the file's lock.
    uint8_t *levels; // Those that are kept in memory.
    uint32_t loads;
} txfi_dtex;

typedef struct txfi_drft {
    txf_file *file;
    txf_allocator allocator;
    txfi_dtex *textures;
    uint32_t count;
    txf_source source; // A key is a number in `textures`.
    pthread_mutex_t lock;
} txfi_drft;

enum { TXFI_DRFT_CAUSE_SIZE = TXF_PROBLEM_SIZE + 32 };

// Set `file` and `allocator`, and zero the rest. Close it whatever the result. A failure fills `cause`, or leaves it
// for the result to tell.
txf_result txfi_drft_open(txfi_drft *drft, uint64_t file_size, char cause[TXFI_DRFT_CAUSE_SIZE]);
void txfi_drft_close(txfi_drft *drft);

txf_source txfi_drft_source(txfi_drft *drft);
// Reads and checks a latent, into a copy of it that has room for every level.
txf_result txfi_drft_read_latent(txfi_drft *drft, uint32_t number, const txf_latent *into,
                                 char cause[TXFI_DRFT_CAUSE_SIZE]);

#endif
