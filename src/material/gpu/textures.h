// A material's images as textures of a streamer.
#ifndef TXFI_MATERIAL_TEXTURES_H
#define TXFI_MATERIAL_TEXTURES_H

#include <texflow/material.h>

// Adds one for each image, in order, and counts them in `*added` whether or not it fails. Sets a bit in `*formats` for
// each format. Images that lie in memory are copied, since a load may outlast the removal of its texture.
txf_result txfi_material_add_textures(txf_streamer *streamer, const txf_material *material,
                                      const txf_allocator *allocator, txf_texture *textures, uint32_t *added,
                                      uint32_t *formats);

#endif
