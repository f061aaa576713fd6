#ifndef TXFI_MAP_BAKE_H
#define TXFI_MAP_BAKE_H

#include <texflow/material_encode.h>

// Adds the first set to a pack that is being written, and tells `finished` what became of it. `earlier` may be NULL.
// `max_size` is as in txf_bake_desc. False if the bake is cancelled.
bool txfi_material_bake_into(const txf_material_bake_desc *desc, txf_pack_writer *writer, txf_pack *earlier,
                             uint32_t max_size);
// Call it once the pack is written. Until then each new material is kept beside it too, in case the bake is stopped.
void txfi_material_parts_remove(const char *output);

#endif
