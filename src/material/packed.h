// How a material lies in a pack, for the reader and the writer. docs/packs.md has the layout.
#ifndef TXFI_MATERIAL_PACKED_H
#define TXFI_MATERIAL_PACKED_H

#include <texflow/material_file.h>

// Of the texture that holds an image. `name` is shorter than TXF_MATERIAL_NAME_SIZE.
void txfi_image_name(const char *name, uint32_t image, char out[TXF_PACK_NAME_SIZE]);

// A plane's stored levels below the base page, which a texture lacks. They follow the material in its attachment.
typedef struct txfi_tail {
    size_t offset, size; // In the plane's stored data.
} txfi_tail;

txfi_tail txfi_plane_tail(const txf_latent *image, uint32_t plane);

#endif
