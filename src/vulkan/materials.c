// A material table's buffer. Changes travel in the command buffer, so they need no staging and no frame count.
#include <texflow/vulkan_materials.h>

#include "base/memory.h"
#include "vulkan/backend.h"

struct txf_vulkan_materials {
    const txf_vulkan *vulkan;
    txf_material_table *table;
    txfi_buffer buffer;
};

txf_result txf_vulkan_materials_create(txf_vulkan *vulkan, txf_material_table *table, txf_vulkan_materials **out)
{
    *out = NULL;
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = txf_material_table_measure(table).bytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    if (info.size > vulkan->limits.buffer_bytes)
        return TXF_ERROR_LIMIT;
    txf_vulkan_materials *materials = txfi_allocate(&vulkan->desc.allocator, 1, sizeof *materials);
    if (!materials)
        return TXF_ERROR_MEMORY;
    *materials = (txf_vulkan_materials){.vulkan = vulkan, .table = table};
    txf_result result = txfi_vulkan_result(txfi_create_buffer(vulkan, &info, false, &materials->buffer));
    if (result != TXF_OK) {
        txf_vulkan_materials_destroy(materials);
        return result;
    }
    txf_material_table_resend(table);
    *out = materials;
    return TXF_OK;
}

void txf_vulkan_materials_destroy(txf_vulkan_materials *materials)
{
    if (!materials)
        return;
    txfi_destroy_buffer(materials->vulkan, &materials->buffer);
    txfi_release(&materials->vulkan->desc.allocator, materials);
}

VkDescriptorBufferInfo txf_vulkan_materials_buffer(const txf_vulkan_materials *materials)
{
    return (VkDescriptorBufferInfo){materials->buffer.handle, 0, VK_WHOLE_SIZE};
}

// Orders the shaders and the writes on either side of it.
static void barrier(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    VkPipelineStageFlags2 stages = vulkan->shading_stages | VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
    VkMemoryBarrier2 memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
        .srcStageMask = stages,
        .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
        .dstStageMask = stages,
        .dstAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_SHADER_READ_BIT,
    };
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
    if (!vulkan->desc.host_barriers)
        vulkan->vk.CmdPipelineBarrier2(commands, &info);
}

void txf_vulkan_materials_record(txf_vulkan_materials *materials, VkCommandBuffer commands)
{
    txf_table_change change;
    if (!txf_material_table_next_change(materials->table, &change))
        return;
    barrier(materials->vulkan, commands);
    do {
        materials->vulkan->vk.CmdUpdateBuffer(commands, materials->buffer.handle, change.offset, change.bytes,
                                              change.data);
    } while (txf_material_table_next_change(materials->table, &change));
    barrier(materials->vulkan, commands);
}
