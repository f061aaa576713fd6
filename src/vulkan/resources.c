// The memory that a streamer asks for: buffers and pool images.
#include "vulkan/backend.h"

#include "base/numbers.h"

static const VkFormat view_formats[TXF_FORMAT_COUNT] = {
    [TXF_FORMAT_BC7_SRGB] = VK_FORMAT_BC7_SRGB_BLOCK,      [TXF_FORMAT_BC7] = VK_FORMAT_BC7_UNORM_BLOCK,
    [TXF_FORMAT_BC4] = VK_FORMAT_BC4_UNORM_BLOCK,          [TXF_FORMAT_BC5] = VK_FORMAT_BC5_UNORM_BLOCK,
    [TXF_FORMAT_RGBA8_SRGB] = VK_FORMAT_R8G8B8A8_SRGB,     [TXF_FORMAT_RGBA8] = VK_FORMAT_R8G8B8A8_UNORM,
    [TXF_FORMAT_BC1_SRGB] = VK_FORMAT_BC1_RGBA_SRGB_BLOCK, [TXF_FORMAT_BC1] = VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
    [TXF_FORMAT_BC2_SRGB] = VK_FORMAT_BC2_SRGB_BLOCK,      [TXF_FORMAT_BC2] = VK_FORMAT_BC2_UNORM_BLOCK,
    [TXF_FORMAT_BC3_SRGB] = VK_FORMAT_BC3_SRGB_BLOCK,      [TXF_FORMAT_BC3] = VK_FORMAT_BC3_UNORM_BLOCK,
    [TXF_FORMAT_BC4_SIGNED] = VK_FORMAT_BC4_SNORM_BLOCK,   [TXF_FORMAT_BC5_SIGNED] = VK_FORMAT_BC5_SNORM_BLOCK,
    [TXF_FORMAT_BC6H] = VK_FORMAT_BC6H_UFLOAT_BLOCK,       [TXF_FORMAT_BC6H_SIGNED] = VK_FORMAT_BC6H_SFLOAT_BLOCK,
};

VkFormat txfi_vulkan_format(txf_format format)
{
    return view_formats[format];
}

// The aliases are formats that every device can store to.
static const struct {
    VkFormat image, alias;
} pool_formats[TXF_POOL_COUNT] = {
    [TXF_POOL_BC7] = {VK_FORMAT_BC7_UNORM_BLOCK, VK_FORMAT_R32G32B32A32_UINT},
    [TXF_POOL_BC4] = {VK_FORMAT_BC4_UNORM_BLOCK, VK_FORMAT_R16G16B16A16_UINT},
    [TXF_POOL_BC5] = {VK_FORMAT_BC5_UNORM_BLOCK, VK_FORMAT_R32G32B32A32_UINT},
    [TXF_POOL_RGBA8] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R32_UINT},
    [TXF_POOL_BC1] = {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, VK_FORMAT_R16G16B16A16_UINT},
    [TXF_POOL_BC2] = {VK_FORMAT_BC2_UNORM_BLOCK, VK_FORMAT_R32G32B32A32_UINT},
    [TXF_POOL_BC3] = {VK_FORMAT_BC3_UNORM_BLOCK, VK_FORMAT_R32G32B32A32_UINT},
    [TXF_POOL_BC6H] = {VK_FORMAT_BC6H_UFLOAT_BLOCK, VK_FORMAT_R32G32B32A32_UINT},
};

VkImageCreateInfo txfi_pool_image_info(const txf_vulkan *vulkan, txf_pool pool, txf_pool_extent extent)
{
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = pool_formats[pool].image,
        .extent = {extent.width, extent.height, 1},
        .mipLevels = 1,
        .arrayLayers = extent.layers,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    if (vulkan->desc.method == TXF_VULKAN_COMPUTE) {
        info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
        if (pool != TXF_POOL_RGBA8)
            info.flags |= VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    }
    return info;
}

static VkDeviceSize buffer_bytes(const txf_gpu_layout *layout, txfi_buffer_kind kind)
{
    switch (kind) {
    case TXFI_BUFFER_TABLES:
        return TXFI_PARAMS_BYTES + ((VkDeviceSize)layout->texture_cells + layout->page_cells) * TXF_CELL_BYTES;
    case TXFI_BUFFER_FEEDBACK: return txf_gpu_feedback_bytes(layout);
    case TXFI_BUFFER_STAGING: return layout->staging_bytes;
    default: return (VkDeviceSize)txf_gpu_feedback_bytes(layout) * layout->readbacks;
    }
}

static VkBufferCreateInfo buffer_info(const txf_gpu_layout *layout, txfi_buffer_kind kind)
{
    return (VkBufferCreateInfo){
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = buffer_bytes(layout, kind),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 (kind == TXFI_BUFFER_TABLES ? (VkBufferUsageFlags)VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT : 0),
    };
}

VkMemoryRequirements txfi_image_needs(const txf_vulkan *vulkan, const VkImageCreateInfo *info)
{
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    VkDeviceImageMemoryRequirements query = {.sType = VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS,
                                             .pCreateInfo = info};
    vulkan->vk.GetDeviceImageMemoryRequirements(vulkan->desc.device, &query, &needs);
    return needs.memoryRequirements;
}

static uint64_t measure(void *user, const txf_gpu_layout *layout)
{
    const txf_vulkan *vulkan = user;
    uint64_t bytes = 0;
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    for (uint32_t kind = 0; kind < TXFI_BUFFER_COUNT; kind++) {
        VkBufferCreateInfo info = buffer_info(layout, (txfi_buffer_kind)kind);
        VkDeviceBufferMemoryRequirements query = {.sType = VK_STRUCTURE_TYPE_DEVICE_BUFFER_MEMORY_REQUIREMENTS,
                                                  .pCreateInfo = &info};
        vulkan->vk.GetDeviceBufferMemoryRequirements(vulkan->desc.device, &query, &needs);
        bytes += needs.memoryRequirements.size;
    }
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        if (layout->pools[pool].layers == 0)
            continue;
        VkImageCreateInfo info = txfi_pool_image_info(vulkan, (txf_pool)pool, layout->pools[pool]);
        bytes += txfi_image_needs(vulkan, &info).size;
    }
    return bytes + (layout->image_count > 0 ? txfi_vulkan_images_bytes(vulkan) : 0);
}

// Vulkan lists the types with fewer properties first, so the first match is never host-visible device memory,
// which is very slow to read, when there is another.
static uint32_t find_memory_type(const txf_vulkan *vulkan, uint32_t allowed, VkMemoryPropertyFlags properties)
{
    for (uint32_t i = 0; i < vulkan->memory_types.memoryTypeCount; i++) {
        if ((allowed >> i & 1) && (vulkan->memory_types.memoryTypes[i].propertyFlags & properties) == properties)
            return i;
    }
    return TXF_NONE;
}

void txfi_release_block(const txf_vulkan *vulkan, txf_vulkan_block *block)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    if (block->memory && desc->memory.allocate)
        desc->memory.release(desc->memory.user, block);
    else if (block->memory)
        vulkan->vk.FreeMemory(desc->device, block->memory, desc->callbacks);
    *block = (txf_vulkan_block){0};
}

VkResult txfi_allocate_block(const txf_vulkan *vulkan, const VkMemoryRequirements *needs, bool mapped, bool is_image,
                             txf_vulkan_block *out)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    VkMemoryPropertyFlags required =
        mapped ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
    VkMemoryPropertyFlags preferred = mapped ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    txf_vulkan_block block = {0};
    VkResult result = VK_SUCCESS;
    if (desc->memory.allocate) {
        result = desc->memory.allocate(desc->memory.user, needs, required, preferred, is_image, &block);
    } else {
        VkMemoryAllocateInfo info = {
            .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
            .allocationSize = needs->size,
            .memoryTypeIndex = find_memory_type(vulkan, needs->memoryTypeBits, required | preferred),
        };
        if (info.memoryTypeIndex == TXF_NONE)
            info.memoryTypeIndex = find_memory_type(vulkan, needs->memoryTypeBits, required);
        result = vulkan->vk.AllocateMemory(desc->device, &info, desc->callbacks, &block.memory);
    }
    if (result != VK_SUCCESS)
        return result;
    *out = block;
    if (mapped && !desc->memory.allocate)
        return vulkan->vk.MapMemory(desc->device, out->memory, 0, VK_WHOLE_SIZE, 0, &out->mapped);
    return VK_SUCCESS;
}

VkResult txfi_create_buffer(const txf_vulkan *vulkan, const VkBufferCreateInfo *info, bool mapped, txfi_buffer *buffer)
{
    VkResult result = TXFI_VULKAN_CREATE(vulkan, Buffer, info, &buffer->handle);
    if (result != VK_SUCCESS)
        return result;
    VkMemoryRequirements needs;
    vulkan->vk.GetBufferMemoryRequirements(vulkan->desc.device, buffer->handle, &needs);
    // The streamer reads and writes mapped memory in units of 16 bytes.
    needs.alignment = TXFI_MAX(needs.alignment, 16);
    result = txfi_allocate_block(vulkan, &needs, mapped, false, &buffer->block);
    if (result != VK_SUCCESS)
        return result;
    return vulkan->vk.BindBufferMemory(vulkan->desc.device, buffer->handle, buffer->block.memory, buffer->block.offset);
}

void txfi_destroy_buffer(const txf_vulkan *vulkan, txfi_buffer *buffer)
{
    vulkan->vk.DestroyBuffer(vulkan->desc.device, buffer->handle, vulkan->desc.callbacks);
    buffer->handle = VK_NULL_HANDLE;
    txfi_release_block(vulkan, &buffer->block);
}

static VkResult create_buffer(txf_vulkan *vulkan, txfi_buffer_kind kind)
{
    VkBufferCreateInfo info = buffer_info(&vulkan->layout, kind);
    bool mapped = kind == TXFI_BUFFER_STAGING || kind == TXFI_BUFFER_READBACKS;
    return txfi_create_buffer(vulkan, &info, mapped, &vulkan->buffers[kind]);
}

// Of all layers to sample, or of one to store to.
static VkResult create_view(const txf_vulkan *vulkan, const txfi_pool_image *image, VkFormat format, uint32_t layer,
                            VkImageView *out)
{
    bool sampled = layer == TXF_NONE;
    VkImageViewUsageCreateInfo usage = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
                                        .usage = sampled ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_STORAGE_BIT};
    VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .pNext = &usage,
        .image = image->handle,
        .viewType = sampled ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, sampled ? 0 : layer, sampled ? image->extent.layers : 1},
    };
    return TXFI_VULKAN_CREATE(vulkan, ImageView, &info, out);
}

static VkResult create_image(const txf_vulkan *vulkan, txf_pool pool, txfi_pool_image *image)
{
    VkImageCreateInfo info = txfi_pool_image_info(vulkan, pool, image->extent);
    VkResult result = TXFI_VULKAN_CREATE(vulkan, Image, &info, &image->handle);
    if (result != VK_SUCCESS)
        return result;
    VkMemoryRequirements needs;
    vulkan->vk.GetImageMemoryRequirements(vulkan->desc.device, image->handle, &needs);
    result = txfi_allocate_block(vulkan, &needs, false, true, &image->block);
    if (result == VK_SUCCESS)
        result =
            vulkan->vk.BindImageMemory(vulkan->desc.device, image->handle, image->block.memory, image->block.offset);
    uint32_t aliases = vulkan->desc.method == TXF_VULKAN_COMPUTE ? image->extent.layers : 0;
    for (uint32_t layer = 0; layer < aliases && result == VK_SUCCESS; layer++)
        result = create_view(vulkan, image, pool_formats[pool].alias, layer, &image->layers[layer]);
    return result;
}

static void destroy_images(const txf_vulkan *vulkan, txfi_pool_images *images)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    vulkan->vk.DestroyDescriptorPool(desc->device, images->descriptors, desc->callbacks);
    for (uint32_t format = 0; format < TXF_FORMAT_COUNT; format++)
        vulkan->vk.DestroyImageView(desc->device, images->views[format], desc->callbacks);
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        txfi_pool_image *image = &images->pools[pool];
        for (uint32_t layer = 0; layer < image->extent.layers; layer++)
            vulkan->vk.DestroyImageView(desc->device, image->layers[layer], desc->callbacks);
        vulkan->vk.DestroyImage(desc->device, image->handle, desc->callbacks);
        txfi_release_block(vulkan, &image->block);
    }
    *images = (txfi_pool_images){0};
}

// `images` starts zeroed, and is left so on failure.
static VkResult create_images(const txf_vulkan *vulkan, const txf_gpu_layout *layout, txfi_pool_images *images)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT && result == VK_SUCCESS; pool++) {
        images->pools[pool].extent = layout->pools[pool];
        if (layout->pools[pool].layers > 0)
            result = create_image(vulkan, (txf_pool)pool, &images->pools[pool]);
    }
    for (uint32_t format = 0; format < TXF_FORMAT_COUNT && result == VK_SUCCESS; format++) {
        const txfi_pool_image *image = &images->pools[txf_format_pool((txf_format)format)];
        if (image->handle)
            result = create_view(vulkan, image, view_formats[format], TXF_NONE, &images->views[format]);
    }
    if (result == VK_SUCCESS)
        result = txfi_create_sets(vulkan, images);
    if (result != VK_SUCCESS)
        destroy_images(vulkan, images);
    return result;
}

static void release(void *user)
{
    txf_vulkan *vulkan = user;
    txfi_vulkan_images_destroy(vulkan);
    destroy_images(vulkan, &vulkan->images);
    destroy_images(vulkan, &vulkan->old_images);
    for (uint32_t kind = 0; kind < TXFI_BUFFER_COUNT; kind++)
        txfi_destroy_buffer(vulkan, &vulkan->buffers[kind]);
    vulkan->plan = (txf_plan){0};
}

static txf_result allocate(void *user, const txf_gpu_layout *layout, txf_gpu_mapping *mapping)
{
    txf_vulkan *vulkan = user;
    if (vulkan->buffers[TXFI_BUFFER_STAGING].handle)
        return TXF_ERROR_ARGUMENT;
    vulkan->layout = *layout;
    VkResult result = txfi_layout_has_pools(layout) ? txfi_create_pipelines(vulkan) : VK_SUCCESS;
    for (uint32_t kind = 0; kind < TXFI_BUFFER_COUNT && result == VK_SUCCESS; kind++)
        result = create_buffer(vulkan, (txfi_buffer_kind)kind);
    if (result == VK_SUCCESS && txfi_layout_has_pools(layout))
        result = create_images(vulkan, layout, &vulkan->images);
    if (result == VK_SUCCESS && layout->image_count > 0)
        result = txfi_vulkan_images_create(vulkan);
    if (result != VK_SUCCESS) {
        release(vulkan);
        return txfi_vulkan_result(result);
    }
    vulkan->buffers_are_new = vulkan->images_are_new = true;
    mapping->staging = vulkan->buffers[TXFI_BUFFER_STAGING].block.mapped;
    mapping->readbacks = vulkan->buffers[TXFI_BUFFER_READBACKS].block.mapped;
    return TXF_OK;
}

static txf_result resize(void *user, const txf_gpu_layout *layout)
{
    txf_vulkan *vulkan = user;
    if (vulkan->old_images.descriptors || vulkan->images_are_new)
        return TXF_ERROR_AGAIN;
    txfi_pool_images images = {0};
    VkResult result = create_images(vulkan, layout, &images);
    if (result != VK_SUCCESS)
        return txfi_vulkan_result(result);
    vulkan->old_images = vulkan->images;
    vulkan->old_frame = 0;
    vulkan->images = images;
    vulkan->images_are_new = true;
    vulkan->layout = *layout;
    return TXF_OK;
}

static void submit(void *user, const txf_plan *plan)
{
    txf_vulkan *vulkan = user;
    vulkan->plan = *plan;
    if (!vulkan->old_images.descriptors)
        return;
    if (vulkan->old_frame == 0)
        vulkan->old_frame = plan->frame;
    else if (plan->retired >= vulkan->old_frame)
        destroy_images(vulkan, &vulkan->old_images);
}

txf_backend txf_vulkan_backend(txf_vulkan *vulkan)
{
    return (txf_backend){
        .measure = measure,
        .allocate = allocate,
        .resize = resize,
        .submit = submit,
        .release = release,
        .user = vulkan,
        .limits = vulkan->limits,
        .images = txfi_vulkan_images_functions(),
    };
}
