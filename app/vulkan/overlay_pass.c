#include "vulkan/overlay_pass.h"

#include "vulkan/wall_pass.h"

static const uint32_t overlay_code[] =
#include "overlay.comp.spv.h"
    ;

static bool prepare(overlay_pass *pass, const wall_words *const arrays[OVERLAY_BUFFERS], const host_image *target)
{
    if (pass->bound.image && arrays[0]->room == pass->words[0] && arrays[1]->room == pass->words[1])
        return true;
    const host_pipeline_desc desc = {
        .compute = HOST_SHADER(overlay_code),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                     VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 1 + OVERLAY_BUFFERS,
        .push_bytes = sizeof(uint32_t),
    };
    if (pass->pipeline.pipeline)
        vkDeviceWaitIdle(pass->gpu->device);
    else if (!host_pipeline_create(pass->gpu, &desc, &pass->pipeline))
        return false;
    for (uint32_t i = 0; i < OVERLAY_BUFFERS; i++) {
        if (!wall_pass_fit_buffer(pass->gpu, &pass->buffers[i], &pass->words[i], arrays[i]->room))
            return false;
        host_pipeline_set_buffer(pass->gpu, &pass->pipeline, 1 + i, &pass->buffers[i]);
    }
    host_pipeline_set_image(pass->gpu, &pass->pipeline, 0, target, VK_NULL_HANDLE);
    pass->bound = *target;
    return true;
}

bool overlay_pass_record(overlay_pass *pass, VkCommandBuffer commands, const wall_drawing *drawing,
                         const host_image *target)
{
    // A frame of another size is another image, though it may have the old one's handle.
    if (target->width != pass->bound.width || target->height != pass->bound.height)
        pass->bound = (host_image){0};
    if (drawing->overlay.tiles == 0)
        return true;
    const wall_words *const arrays[OVERLAY_BUFFERS] = {&drawing->overlay.table, &drawing->overlay.labels};
    if (!prepare(pass, arrays, target))
        return false;
    host_barrier(commands);
    for (int i = 0; i < OVERLAY_BUFFERS; i++)
        wall_pass_record_changes(commands, &pass->buffers[i], arrays[i]);
    host_barrier(commands);
    host_pipeline_bind(commands, &pass->pipeline, VK_NULL_HANDLE, &drawing->view.swap_red);
    vkCmdDispatch(commands, drawing->overlay.tiles, 1, 1);
    return true;
}

void overlay_pass_destroy(overlay_pass *pass)
{
    host_pipeline_destroy(pass->gpu, &pass->pipeline);
    for (int i = 0; i < OVERLAY_BUFFERS; i++)
        host_buffer_destroy(pass->gpu, &pass->buffers[i]);
}
