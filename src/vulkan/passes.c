// Records a frame's two passes, and says what they touch.
#include "vulkan/backend.h"

#include "base/numbers.h"

enum { REGIONS_PER_COMMAND = 256, MAX_WORKGROUPS = 65535 };

typedef struct scope {
    VkPipelineStageFlags2 stages;
    VkAccessFlags2 access;
} scope;

// Both of our passes, whichever the method.
static scope own_scope(void)
{
    return (scope){VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                   VK_ACCESS_2_TRANSFER_READ_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_SHADER_READ_BIT |
                       VK_ACCESS_2_SHADER_WRITE_BIT};
}

// Our passes and the host's shaders.
static scope shared_scope(const txf_vulkan *vulkan)
{
    return (scope){own_scope().stages | vulkan->shading_stages, own_scope().access | VK_ACCESS_2_UNIFORM_READ_BIT};
}

static void barrier(const txf_vulkan *vulkan, VkCommandBuffer commands, scope from, scope to)
{
    VkMemoryBarrier2 memory = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, from.stages, from.access, to.stages, to.access};
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
    vulkan->vk.CmdPipelineBarrier2(commands, &info);
}

static void dispatch(const txf_vulkan *vulkan, VkCommandBuffer commands, uint32_t pipeline, VkDescriptorSet set,
                     const uint32_t constants[TXFI_PUSH_WORDS], uint32_t workgroups)
{
    const txfi_vulkan_functions *vk = &vulkan->vk;
    vk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vulkan->pipelines[pipeline]);
    vk->CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vulkan->pipeline_layout, 0, 1, &set, 0, NULL);
    vk->CmdPushConstants(commands, vulkan->pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         TXFI_PUSH_WORDS * sizeof *constants, constants);
    vk->CmdDispatch(commands, TXFI_MIN(workgroups, MAX_WORKGROUPS), 1, 1);
}

static VkImageSubresourceLayers layers_of(uint32_t first, uint32_t count)
{
    return (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, 0, first, count};
}

static VkOffset3D corner_of(txf_gpu_place place)
{
    return (VkOffset3D){place.x * (int32_t)TXF_BLOCK_SIZE, place.y * (int32_t)TXF_BLOCK_SIZE, 0};
}

static VkExtent3D extent_of(uint32_t blocks_across, uint32_t blocks_down)
{
    return (VkExtent3D){blocks_across * TXF_BLOCK_SIZE, blocks_down * TXF_BLOCK_SIZE, 1};
}

static void clear_buffers(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    VkBuffer tables = vulkan->buffers[TXFI_BUFFER_TABLES].handle;
    VkDeviceSize texture_bytes = (VkDeviceSize)vulkan->layout.texture_cells * TXF_CELL_BYTES;
    vulkan->vk.CmdFillBuffer(commands, tables, TXFI_PARAMS_BYTES, texture_bytes, 0);
    vulkan->vk.CmdFillBuffer(commands, tables, TXFI_PARAMS_BYTES + texture_bytes,
                             (VkDeviceSize)vulkan->layout.page_cells * TXF_CELL_BYTES, UINT32_MAX);
    vulkan->vk.CmdFillBuffer(commands, vulkan->buffers[TXFI_BUFFER_FEEDBACK].handle, 0, VK_WHOLE_SIZE, UINT32_MAX);
}

// Puts new images in their layout, with what the old ones held.
static void adopt_images(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    barrier(vulkan, commands, own_scope(), own_scope());
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        const txfi_pool_image *image = &vulkan->images.pools[pool];
        const txfi_pool_image *old = &vulkan->old_images.pools[pool];
        if (!image->handle)
            continue;
        VkImageMemoryBarrier2 transition = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
            .srcStageMask = own_scope().stages,
            .dstStageMask = shared_scope(vulkan).stages,
            .dstAccessMask = shared_scope(vulkan).access,
            .newLayout = VK_IMAGE_LAYOUT_GENERAL,
            .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .image = image->handle,
            .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, image->extent.layers},
        };
        VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                 .imageMemoryBarrierCount = 1,
                                 .pImageMemoryBarriers = &transition};
        vulkan->vk.CmdPipelineBarrier2(commands, &info);
        if (!old->handle)
            continue;
        VkImageSubresourceLayers kept = layers_of(0, TXFI_MIN(old->extent.layers, image->extent.layers));
        VkImageCopy region = {.srcSubresource = kept,
                              .dstSubresource = kept,
                              .extent = {image->extent.width, TXFI_MIN(old->extent.height, image->extent.height), 1}};
        vulkan->vk.CmdCopyImage(commands, old->handle, VK_IMAGE_LAYOUT_GENERAL, image->handle, VK_IMAGE_LAYOUT_GENERAL,
                                1, &region);
    }
    barrier(vulkan, commands, own_scope(), own_scope());
}

static void move_pages(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    const txf_plan *plan = &vulkan->plan;
    VkImageCopy regions[REGIONS_PER_COMMAND];
    for (uint32_t i = 0, count = 0; i < plan->move_count; i++) {
        const txf_gpu_move *move = &plan->moves[i];
        regions[count++] =
            (VkImageCopy){layers_of(move->from.layer, 1), corner_of(move->from), layers_of(move->to.layer, 1),
                          corner_of(move->to), extent_of(move->width, move->height)};
        if (count < REGIONS_PER_COMMAND && i + 1 < plan->move_count && move[1].to.pool == move->to.pool)
            continue;
        VkImage image = vulkan->images.pools[move->to.pool].handle;
        vulkan->vk.CmdCopyImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, image, VK_IMAGE_LAYOUT_GENERAL, count,
                                regions);
        count = 0;
    }
    barrier(vulkan, commands, own_scope(), own_scope());
}

static const void *staged(const txf_vulkan *vulkan, txf_gpu_list list)
{
    return txf_gpu_listed(vulkan->buffers[TXFI_BUFFER_STAGING].block.mapped, list);
}

static void copy_pages(const txf_vulkan *vulkan, VkCommandBuffer commands, txf_gpu_list list, uint32_t *issued)
{
    const txf_gpu_copy *copies = staged(vulkan, list);
    VkBufferImageCopy regions[REGIONS_PER_COMMAND];
    for (uint32_t i = 0, count = 0; i < list.count; i++) {
        const txf_gpu_copy *copy = &copies[i];
        regions[count++] = (VkBufferImageCopy){.bufferOffset = copy->source,
                                               .imageSubresource = layers_of(copy->to.layer, 1),
                                               .imageOffset = corner_of(copy->to),
                                               .imageExtent = extent_of(copy->width, copy->height)};
        if (count < REGIONS_PER_COMMAND && i + 1 < list.count && copy[1].to.pool == copy->to.pool)
            continue;
        // No two regions overlap, but the validation layer misjudges those of separate commands to compressed images.
        if ((*issued)++ > 0)
            barrier(vulkan, commands, own_scope(), own_scope());
        vulkan->vk.CmdCopyBufferToImage(commands, vulkan->buffers[TXFI_BUFFER_STAGING].handle,
                                        vulkan->images.pools[copy->to.pool].handle, VK_IMAGE_LAYOUT_GENERAL, count,
                                        regions);
        count = 0;
    }
}

static void copy_cells(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    const txf_plan *plan = &vulkan->plan;
    const uint32_t *indices = staged(vulkan, plan->cell_indices);
    VkBufferCopy regions[REGIONS_PER_COMMAND];
    for (uint32_t i = 0, count = 0; i < plan->cells.count;) {
        uint32_t run = txf_gpu_cell_run(indices + i, plan->cells.count - i);
        regions[count++] = (VkBufferCopy){plan->cells.offset + (VkDeviceSize)i * TXF_CELL_BYTES,
                                          TXFI_PARAMS_BYTES + (VkDeviceSize)indices[i] * TXF_CELL_BYTES,
                                          (VkDeviceSize)run * TXF_CELL_BYTES};
        i += run;
        if (count < REGIONS_PER_COMMAND && i < plan->cells.count)
            continue;
        vulkan->vk.CmdCopyBuffer(commands, vulkan->buffers[TXFI_BUFFER_STAGING].handle,
                                 vulkan->buffers[TXFI_BUFFER_TABLES].handle, count, regions);
        count = 0;
    }
}

static void scatter(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    const txf_plan *plan = &vulkan->plan;
    uint32_t workgroups =
        TXFI_MAX(txfi_divide_up(4 * plan->base_copies.count, TXFI_WORKGROUP_SIZE), plan->page_copies.count);
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        for (uint64_t layers = plan->written_layers[pool]; layers; layers &= layers - 1) {
            uint32_t layer = (uint32_t)__builtin_ctzll(layers);
            uint32_t constants[TXFI_PUSH_WORDS] = {plan->base_copies.offset, plan->base_copies.count,
                                                   plan->page_copies.offset, plan->page_copies.count,
                                                   layer | pool << 16};
            dispatch(vulkan, commands, txfi_scatter_pipeline(pool), vulkan->images.pools[pool].layer_sets[layer],
                     constants, workgroups);
        }
    }
    if (plan->cells.count == 0)
        return;
    uint32_t constants[TXFI_PUSH_WORDS] = {plan->cell_indices.offset, plan->cells.offset, plan->cells.count,
                                           vulkan->layout.texture_cells};
    dispatch(vulkan, commands, TXFI_PIPELINE_CELLS, vulkan->images.transfer_set, constants,
             txfi_divide_up(plan->cells.count, TXFI_WORKGROUP_SIZE));
}

void txf_vulkan_record_uploads(txf_vulkan *vulkan, VkCommandBuffer commands)
{
    const txf_plan *plan = &vulkan->plan;
    if (plan->frame == 0)
        return;
    if (vulkan->whole)
        txfi_vulkan_images_record(vulkan, commands);
    if (!txfi_layout_has_pools(&vulkan->layout))
        return;
    if (!vulkan->desc.host_barriers)
        barrier(vulkan, commands, shared_scope(vulkan), own_scope());
    if (vulkan->buffers_are_new)
        clear_buffers(vulkan, commands);
    if (vulkan->images_are_new)
        adopt_images(vulkan, commands);
    vulkan->buffers_are_new = vulkan->images_are_new = false;

    if (plan->move_count > 0)
        move_pages(vulkan, commands);
    vulkan->vk.CmdUpdateBuffer(commands, vulkan->buffers[TXFI_BUFFER_TABLES].handle, 0, sizeof plan->params,
                               &plan->params);
    if (vulkan->desc.method == TXF_VULKAN_COMPUTE) {
        scatter(vulkan, commands);
    } else {
        uint32_t issued = 0;
        copy_pages(vulkan, commands, plan->base_copies, &issued);
        copy_pages(vulkan, commands, plan->page_copies, &issued);
        copy_cells(vulkan, commands);
    }
    if (!vulkan->desc.host_barriers)
        barrier(vulkan, commands, own_scope(), shared_scope(vulkan));
}

void txf_vulkan_record_feedback(txf_vulkan *vulkan, VkCommandBuffer commands)
{
    const txf_plan *plan = &vulkan->plan;
    if (plan->frame == 0 || plan->readback == TXF_NONE)
        return;
    uint32_t bytes = txf_gpu_feedback_bytes(&vulkan->layout);
    if (!vulkan->desc.host_barriers)
        barrier(vulkan, commands, shared_scope(vulkan), own_scope());
    if (vulkan->desc.method == TXF_VULKAN_COMPUTE) {
        uint32_t wants[TXFI_PUSH_WORDS] = {plan->readback * bytes, vulkan->layout.want_capacity,
                                           plan->params.phase_mask == 0};
        uint32_t header[TXFI_PUSH_WORDS] = {plan->readback * bytes};
        dispatch(vulkan, commands, TXFI_PIPELINE_COMPACT, vulkan->images.transfer_set, wants,
                 txfi_divide_up(vulkan->layout.want_capacity, TXFI_WORKGROUP_SIZE));
        barrier(vulkan, commands, own_scope(), own_scope());
        dispatch(vulkan, commands, TXFI_PIPELINE_COMPACT, vulkan->images.transfer_set, header, 1);
    } else {
        VkBuffer set = vulkan->buffers[TXFI_BUFFER_FEEDBACK].handle;
        VkBufferCopy region = {.dstOffset = (VkDeviceSize)plan->readback * bytes, .size = bytes};
        vulkan->vk.CmdCopyBuffer(commands, set, vulkan->buffers[TXFI_BUFFER_READBACKS].handle, 1, &region);
        barrier(vulkan, commands, own_scope(), own_scope());
        vulkan->vk.CmdFillBuffer(commands, set, 0, VK_WHOLE_SIZE, UINT32_MAX);
    }
    // The next frame's uploads order the emptied set before its shaders.
    scope host = {VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT};
    barrier(vulkan, commands, own_scope(), (scope){host.stages | own_scope().stages, host.access | own_scope().access});
}

uint32_t txf_vulkan_accesses(const txf_vulkan *vulkan, txf_vulkan_pass pass,
                             txf_vulkan_access out[TXF_VULKAN_MAX_ACCESSES])
{
    bool shading = pass == TXF_VULKAN_PASS_SHADING;
    VkPipelineStageFlags2 stages = shading ? vulkan->shading_stages : own_scope().stages;
    uint32_t count = 0;
    out[count++] = (txf_vulkan_access){
        .buffer = vulkan->buffers[TXFI_BUFFER_FEEDBACK].handle,
        .stages = stages,
        .access = shading ? VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT : own_scope().access,
    };
    if (pass == TXF_VULKAN_PASS_FEEDBACK)
        return count;
    out[count++] = (txf_vulkan_access){
        .buffer = vulkan->buffers[TXFI_BUFFER_TABLES].handle,
        .stages = stages,
        .access = shading ? VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_UNIFORM_READ_BIT : own_scope().access,
    };
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        if (vulkan->images.pools[pool].handle)
            out[count++] = (txf_vulkan_access){.image = vulkan->images.pools[pool].handle,
                                               .stages = stages,
                                               .access = shading ? VK_ACCESS_2_SHADER_READ_BIT : own_scope().access};
    }
    return count;
}
