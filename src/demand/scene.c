#include "demand/scene.h"

#include "base/numbers.h"

bool txfi_scene_is_sound(const txf_scene *scene)
{
    const txf_materials *materials = &scene->materials;
    if ((scene->view_count > 0 && !scene->views) || (scene->batch_count > 0 && !scene->batches) ||
        (materials->count > 1 && materials->slots > 0 && !materials->textures.data))
        return false;
    bool host_culls = false;
    for (uint32_t i = 0; i < scene->view_count; i++)
        host_culls |= scene->views[i].visibility_mask != 0;
    for (uint32_t i = 0; i < scene->batch_count; i++) {
        const txf_drawables *batch = &scene->batches[i];
        bool complete = batch->x.data && batch->y.data && batch->z.data && batch->radius.data && batch->material.data &&
                        (batch->visibility.data || !host_culls);
        if ((batch->count > 0 && !complete) || batch->material_bytes % 2 != 0 || batch->material_bytes > 4)
            return false;
    }
    return true;
}

void txfi_fill_strides(const txf_drawables *batch, txf_drawables *out)
{
    *out = *batch;
    txf_array *floats[] = {&out->x, &out->y, &out->z, &out->radius, &out->uv_density};
    for (size_t i = 0; i < TXFI_COUNT(floats); i++)
        *floats[i] = txfi_with_stride(*floats[i], sizeof(float));
    out->material_bytes = out->material_bytes ? out->material_bytes : sizeof(uint32_t);
    out->material = txfi_with_stride(out->material, out->material_bytes);
    out->visibility = txfi_with_stride(out->visibility, sizeof(uint8_t));
    out->uv_rect = txfi_with_stride(out->uv_rect, sizeof(txf_uv_rect));
}
