#include "host.h"

static bool allocate(const host_device *gpu, const VkMemoryRequirements *needs, host_memory where, VkDeviceMemory *out)
{
    const VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags choices[][2] = {
        [HOST_MEMORY_DEVICE] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
        [HOST_MEMORY_MAPPED] = {coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, coherent},
    };
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    for (int choice = 0; choice < 2; choice++) {
        VkMemoryPropertyFlags flags = choices[where][choice];
        for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
            if (!(needs->memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & flags) != flags)
                continue;
            const VkMemoryAllocateInfo info = {
                .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                .allocationSize = needs->size,
                .memoryTypeIndex = type,
            };
            return host_check(vkAllocateMemory(gpu->device, &info, NULL, out), "allocate GPU memory");
        }
    }
    return host_check(VK_ERROR_FEATURE_NOT_PRESENT, "find a type of memory");
}

bool host_buffer_create(const host_device *gpu, VkDeviceSize size, VkBufferUsageFlags usage, host_memory where,
                        host_buffer *out)
{
    *out = (host_buffer){0};
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    if (!host_check(vkCreateBuffer(gpu->device, &info, NULL, &out->buffer), "make a buffer"))
        return false;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, out->buffer, &needs);
    if (allocate(gpu, &needs, where, &out->memory) &&
        host_check(vkBindBufferMemory(gpu->device, out->buffer, out->memory, 0), "bind a buffer") &&
        (where == HOST_MEMORY_DEVICE ||
         host_check(vkMapMemory(gpu->device, out->memory, 0, VK_WHOLE_SIZE, 0, &out->mapped), "map a buffer")))
        return true;
    host_buffer_destroy(gpu, out);
    return false;
}

void host_buffer_destroy(const host_device *gpu, host_buffer *buffer)
{
    if (!buffer->buffer)
        return;
    vkDestroyBuffer(gpu->device, buffer->buffer, NULL);
    vkFreeMemory(gpu->device, buffer->memory, NULL);
    *buffer = (host_buffer){0};
}

static VkImageSubresourceRange whole(const host_image *image)
{
    return (VkImageSubresourceRange){image->aspect, 0, VK_REMAINING_MIP_LEVELS, 0, 1};
}

bool host_image_create(const host_device *gpu, const host_image_desc *desc, host_image *out)
{
    return host_image_create_multisampled(gpu, desc, 1, out);
}

bool host_image_create_multisampled(const host_device *gpu, const host_image_desc *desc, uint32_t samples,
                                    host_image *out)
{
    bool depth = desc->usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    *out = (host_image){0};
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = desc->format,
        .extent = {desc->width, desc->height, 1},
        .mipLevels = desc->levels ? desc->levels : 1,
        .arrayLayers = 1,
        .samples = (VkSampleCountFlagBits)samples,
        .usage = desc->usage,
    };
    if (!host_check(vkCreateImage(gpu->device, &info, NULL, &out->image), "make an image"))
        return false;
    out->width = desc->width;
    out->height = desc->height;
    out->aspect = depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, out->image, &needs);
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = out->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = desc->format,
        .subresourceRange = whole(out),
    };
    if (allocate(gpu, &needs, HOST_MEMORY_DEVICE, &out->memory) &&
        host_check(vkBindImageMemory(gpu->device, out->image, out->memory, 0), "bind an image") &&
        host_check(vkCreateImageView(gpu->device, &view, NULL, &out->view), "make an image view"))
        return true;
    host_image_destroy(gpu, out);
    return false;
}

void host_image_destroy(const host_device *gpu, host_image *image)
{
    if (!image->image)
        return;
    vkDestroyImageView(gpu->device, image->view, NULL);
    vkDestroyImage(gpu->device, image->image, NULL);
    vkFreeMemory(gpu->device, image->memory, NULL);
    *image = (host_image){0};
}

static void memory_barrier(VkCommandBuffer commands, VkMemoryBarrier2 barrier)
{
    barrier.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2;
    const VkDependencyInfo dependency = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
        .memoryBarrierCount = 1,
        .pMemoryBarriers = &barrier,
    };
    vkCmdPipelineBarrier2(commands, &dependency);
}

void host_barrier(VkCommandBuffer commands)
{
    memory_barrier(commands, (VkMemoryBarrier2){
                                 .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                 .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                 .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
                                 .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
                             });
}

void host_image_barrier(VkCommandBuffer commands, const host_image *image, VkImageLayout from, VkImageLayout to)
{
    const VkImageMemoryBarrier2 barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
        .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = whole(image),
    };
    const VkDependencyInfo dependency = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
        .imageMemoryBarrierCount = 1,
        .pImageMemoryBarriers = &barrier,
    };
    vkCmdPipelineBarrier2(commands, &dependency);
}

void host_image_reset(VkCommandBuffer commands, const host_image *image)
{
    host_image_barrier(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
}

void host_image_read(VkCommandBuffer commands, const host_image *image, const host_buffer *to)
{
    const VkBufferImageCopy region = {
        .imageSubresource = {image->aspect, 0, 0, 1},
        .imageExtent = {image->width, image->height, 1},
    };
    // No wider than it must be, so that it hides no other pass's missing barrier from the validation layer.
    host_image_barrier(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyImageToBuffer(commands, image->image, VK_IMAGE_LAYOUT_GENERAL, to->buffer, 1, &region);
    memory_barrier(commands, (VkMemoryBarrier2){
                                 .srcStageMask = VK_PIPELINE_STAGE_2_COPY_BIT,
                                 .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                 .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
                                 .dstAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_HOST_READ_BIT,
                             });
}

static VkRenderingAttachmentInfo cleared_attachment(VkCommandBuffer commands, const host_image *image)
{
    host_image_reset(commands, image);
    return (VkRenderingAttachmentInfo){
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = image->view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
    };
}

void host_begin_rendering(VkCommandBuffer commands, const host_image *colour, const host_image *depth)
{
    host_begin_rendering_over(commands, colour, depth, NULL, (VkClearColorValue){{0}});
}

void host_begin_rendering_over(VkCommandBuffer commands, const host_image *colour, const host_image *depth,
                               const host_image *resolved, VkClearColorValue background)
{
    VkRenderingAttachmentInfo attachments[2] = {cleared_attachment(commands, colour)};
    attachments[0].clearValue.color = background;
    if (resolved) {
        host_image_reset(commands, resolved);
        attachments[0].resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        attachments[0].resolveImageView = resolved->view;
        attachments[0].resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
        attachments[0].storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    }
    if (depth)
        attachments[1] = cleared_attachment(commands, depth);
    const VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {colour->width, colour->height},
        .layerCount = 1,
        .colorAttachmentCount = 1,
        .pColorAttachments = &attachments[0],
        .pDepthAttachment = depth ? &attachments[1] : NULL,
    };
    const VkViewport viewport = {.width = (float)colour->width, .height = (float)colour->height, .maxDepth = 1};
    vkCmdBeginRendering(commands, &info);
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &info.renderArea);
}
