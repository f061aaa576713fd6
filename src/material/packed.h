// How a material lies in a pack, for the reader and the writer. docs/pack-format.md has the layout.
#ifndef TXFI_MATERIAL_PACKED_H
#define TXFI_MATERIAL_PACKED_H

#include <texflow/material_writer.h>

// Of the texture that holds an image. `name` is shorter than TXF_MATERIAL_NAME_SIZE.
void txfi_image_name(const char *name, uint32_t image, char out[TXF_PACK_NAME_SIZE]);

// A plane's stored levels below the base page, which a texture lacks. They follow the material in its attachment.
typedef struct txfi_tail {
    size_t offset, size; // In the plane's stored data.
} txfi_tail;

txfi_tail txfi_plane_tail(const txf_latent *image, uint32_t plane);

// The material that a texture is an image of, or TXF_NONE. In texflow-bake, as is the next.
txf_result txfi_pack_material_of(txf_pack *pack, uint32_t index, uint32_t *material);

// Adds a material of another pack with all its images, leaving out their levels with a side over `max_size`.
txf_result txfi_writer_copy_material(txf_pack_writer *writer, txf_pack *pack, uint32_t index, const char *name,
                                     uint32_t max_size);

#endif
