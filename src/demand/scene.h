// Checks the host's description of a scene, and fills in its defaults.
#ifndef TXFI_SCENE_H
#define TXFI_SCENE_H

#include <texflow/survey.h>

bool txfi_scene_is_sound(const txf_scene *scene);
void txfi_fill_strides(const txf_drawables *batch, txf_drawables *out);

static inline txf_array txfi_with_stride(txf_array array, size_t item_bytes)
{
    return (txf_array){array.data, array.stride ? array.stride : item_bytes};
}

#endif
