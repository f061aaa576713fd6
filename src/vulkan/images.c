// The images of whole-level textures: their memory, their views, and the transfers that fill them.
#include "vulkan/backend.h"

#include "base/memory.h"
#include "base/numbers.h"

// Flat colours are swizzles of one texel, so they take no memory. Each channel can be one of six values, which are
// exact for black, white, grey in either encoding, and a flat normal.
enum { SHADES = 6, COLOURS = SHADES * SHADES * SHADES * SHADES };
static const struct {
    VkComponentSwizzle swizzle;
    float value;
} shades[SHADES] = {
    {VK_COMPONENT_SWIZZLE_ZERO, 0},         {VK_COMPONENT_SWIZZLE_R, 14 / 255.0F},
    {VK_COMPONENT_SWIZZLE_G, 55 / 255.0F},  {VK_COMPONENT_SWIZZLE_B, 128 / 255.0F},
    {VK_COMPONENT_SWIZZLE_A, 191 / 255.0F}, {VK_COMPONENT_SWIZZLE_ONE, 1},
};
enum { GREY = 2 + SHADES * (2 + SHADES * (2 + SHADES * 5)), BARRIERS_PER_COMMAND = 64 };
static const txf_gpu_image one_texel = {.format = TXF_FORMAT_RGBA8, .width = 1, .height = 1, .levels = 1};

typedef struct image {
    txf_gpu_image shape;
    VkImage handle;
    VkImageView views[TXF_MAX_IMAGE_LEVELS]; // By their first level. Made when first shown.
    VkImageLayout layout;
    uint32_t last_upload; // While a plan is recorded: one more than an index into its uploads, or 0.
} image;

typedef struct txfi_vulkan_images {
    txf_vulkan_block blocks[TXF_MAX_IMAGE_BLOCKS];
    VkMemoryRequirements block_needs;
    image *images;
    VkImageView *shown; // By id.

    image texel;
    txf_vulkan_block texel_block;
    VkImageView colours[COLOURS];

    VkImageMemoryBarrier2 barriers[BARRIERS_PER_COMMAND];
    uint32_t barrier_count;
    uint32_t earlier_upload[TXF_MAX_IMAGE_UPLOADS]; // To the same image, counted as `last_upload` is.
    VkBufferImageCopy regions[TXF_MAX_IMAGE_UPLOADS];
} txfi_vulkan_images;

static VkImageCreateInfo image_info(const txf_gpu_image *shape)
{
    return (VkImageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = txfi_vulkan_format(shape->format),
        .extent = {shape->width, shape->height, 1},
        .mipLevels = shape->levels,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
}

static VkMemoryRequirements needs_of(const txf_vulkan *vulkan, const txf_gpu_image *shape)
{
    VkImageCreateInfo info = image_info(shape);
    return txfi_image_needs(vulkan, &info);
}

static uint64_t measure(void *user, const txf_gpu_image *shape)
{
    VkMemoryRequirements needs = needs_of(user, shape);
    return needs.size + needs.alignment - TXFI_MIN(needs.alignment, TXF_IMAGE_ALIGNMENT);
}

static txf_result make_block(void *user, uint32_t block, uint64_t bytes)
{
    const txf_vulkan *vulkan = user;
    VkMemoryRequirements needs = vulkan->whole->block_needs;
    needs.size = bytes;
    return txfi_vulkan_result(txfi_allocate_block(vulkan, &needs, false, true, &vulkan->whole->blocks[block]));
}

static void free_block(void *user, uint32_t block)
{
    const txf_vulkan *vulkan = user;
    txfi_release_block(vulkan, &vulkan->whole->blocks[block]);
}

static void destroy_image(const txf_vulkan *vulkan, const image *old)
{
    for (uint32_t level = 0; level < old->shape.levels; level++)
        vulkan->vk.DestroyImageView(vulkan->desc.device, old->views[level], vulkan->desc.callbacks);
    vulkan->vk.DestroyImage(vulkan->desc.device, old->handle, vulkan->desc.callbacks);
}

static VkResult create_image(const txf_vulkan *vulkan, const txf_gpu_image *shape, const txf_vulkan_block *block,
                             image *out)
{
    *out = (image){0};
    VkImageCreateInfo info = image_info(shape);
    VkImage handle = VK_NULL_HANDLE;
    VkResult result = TXFI_VULKAN_CREATE(vulkan, Image, &info, &handle);
    if (result != VK_SUCCESS)
        return result;
    VkMemoryRequirements needs;
    vulkan->vk.GetImageMemoryRequirements(vulkan->desc.device, handle, &needs);
    VkDeviceSize offset = (block->offset + shape->offset + needs.alignment - 1) & ~(needs.alignment - 1);
    result = vulkan->vk.BindImageMemory(vulkan->desc.device, handle, block->memory, offset);
    if (result == VK_SUCCESS)
        *out = (image){.shape = *shape, .handle = handle};
    else
        vulkan->vk.DestroyImage(vulkan->desc.device, handle, vulkan->desc.callbacks);
    return result;
}

static txf_result make(void *user, uint32_t number, const txf_gpu_image *shape)
{
    const txf_vulkan *vulkan = user;
    txfi_vulkan_images *whole = vulkan->whole;
    return txfi_vulkan_result(create_image(vulkan, shape, &whole->blocks[shape->block], &whole->images[number]));
}

static void free_image(void *user, uint32_t number)
{
    const txf_vulkan *vulkan = user;
    destroy_image(vulkan, &vulkan->whole->images[number]);
}

// Unless `*view` exists already.
static VkResult obtain_view(const txf_vulkan *vulkan, const image *of, uint32_t level, VkComponentMapping components,
                            VkImageView *view)
{
    VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = of->handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = txfi_vulkan_format(of->shape.format),
        .components = components,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, level, of->shape.levels - level, 0, 1},
    };
    return *view ? VK_SUCCESS : TXFI_VULKAN_CREATE(vulkan, ImageView, &info, view);
}

static txf_result show(void *user, uint32_t id, uint32_t number, uint32_t level)
{
    const txf_vulkan *vulkan = user;
    image *shown = &vulkan->whole->images[number];
    VkComponentMapping components = {.a = shown->shape.opaque ? VK_COMPONENT_SWIZZLE_ONE
                                                              : VK_COMPONENT_SWIZZLE_IDENTITY};
    VkResult result = obtain_view(vulkan, shown, level, components, &shown->views[level]);
    vulkan->whole->shown[id] = shown->views[level];
    return txfi_vulkan_result(result);
}

static VkResult obtain_colour(const txf_vulkan *vulkan, uint32_t index)
{
    VkComponentMapping components = {shades[index % SHADES].swizzle, shades[index / SHADES % SHADES].swizzle,
                                     shades[index / (SHADES * SHADES) % SHADES].swizzle,
                                     shades[index / (SHADES * SHADES * SHADES)].swizzle};
    return obtain_view(vulkan, &vulkan->whole->texel, 0, components, &vulkan->whole->colours[index]);
}

static void show_colour(void *user, uint32_t id, const float colour[4])
{
    const txf_vulkan *vulkan = user;
    uint32_t index = 0;
    for (uint32_t channel = 4; channel-- > 0;) {
        uint32_t shade = 0;
        while (shade + 1 < SHADES && 2 * colour[channel] > shades[shade].value + shades[shade + 1].value)
            shade++;
        index = index * SHADES + shade;
    }
    vulkan->whole->shown[id] = vulkan->whole->colours[obtain_colour(vulkan, index) == VK_SUCCESS ? index : GREY];
}

const txf_backend_images *txfi_vulkan_images_functions(void)
{
    static const txf_backend_images functions = {measure, make_block, free_block, make, free_image, show, show_colour};
    return &functions;
}

VkImageView txf_vulkan_view(const txf_vulkan *vulkan, uint32_t id)
{
    const txfi_vulkan_images *whole = vulkan->whole;
    if (!whole)
        return VK_NULL_HANDLE;
    return id < vulkan->layout.view_count && whole->shown[id] ? whole->shown[id] : whole->colours[GREY];
}

VkDeviceSize txfi_vulkan_images_bytes(const txf_vulkan *vulkan)
{
    return needs_of(vulkan, &one_texel).size;
}

VkResult txfi_vulkan_images_create(txf_vulkan *vulkan)
{
    const txf_allocator *allocator = &vulkan->desc.allocator;
    txfi_vulkan_images *whole = vulkan->whole = txfi_allocate_zeroed(allocator, 1, sizeof *whole);
    if (!whole)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    whole->images = txfi_allocate(allocator, vulkan->layout.image_count, sizeof *whole->images);
    whole->shown = txfi_allocate_zeroed(allocator, vulkan->layout.view_count, sizeof(VkImageView));
    if (!whole->images || !whole->shown)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    // Colour images with the same tiling and flags all take the same types of memory.
    VkMemoryRequirements needs = needs_of(vulkan, &one_texel);
    whole->block_needs =
        (VkMemoryRequirements){.alignment = TXF_IMAGE_ALIGNMENT, .memoryTypeBits = needs.memoryTypeBits};
    VkResult result = txfi_allocate_block(vulkan, &needs, false, true, &whole->texel_block);
    if (result == VK_SUCCESS)
        result = create_image(vulkan, &one_texel, &whole->texel_block, &whole->texel);
    return result == VK_SUCCESS ? obtain_colour(vulkan, GREY) : result;
}

void txfi_vulkan_images_destroy(txf_vulkan *vulkan)
{
    txfi_vulkan_images *whole = vulkan->whole;
    if (!whole)
        return;
    for (uint32_t i = 0; i < COLOURS; i++)
        vulkan->vk.DestroyImageView(vulkan->desc.device, whole->colours[i], vulkan->desc.callbacks);
    destroy_image(vulkan, &whole->texel);
    txfi_release_block(vulkan, &whole->texel_block);
    txfi_release(&vulkan->desc.allocator, whole->images);
    txfi_release(&vulkan->desc.allocator, whole->shown);
    txfi_release(&vulkan->desc.allocator, whole);
    vulkan->whole = NULL;
}

static void flush_barriers(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    txfi_vulkan_images *whole = vulkan->whole;
    VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                             .imageMemoryBarrierCount = whole->barrier_count,
                             .pImageMemoryBarriers = whole->barriers};
    if (whole->barrier_count > 0)
        vulkan->vk.CmdPipelineBarrier2(commands, &info);
    whole->barrier_count = 0;
}

static void add_barrier(const txf_vulkan *vulkan, VkCommandBuffer commands, image *of, VkImageLayout layout)
{
    VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | vulkan->shading_stages;
    VkAccessFlags2 access = VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_TRANSFER_READ_BIT;
    if (vulkan->whole->barrier_count == BARRIERS_PER_COMMAND)
        flush_barriers(vulkan, commands);
    vulkan->whole->barriers[vulkan->whole->barrier_count++] = (VkImageMemoryBarrier2){
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
        .srcStageMask = stages,
        .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
        .dstStageMask = stages,
        .dstAccessMask = layout == VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL ? VK_ACCESS_2_TRANSFER_WRITE_BIT : access,
        .oldLayout = of->layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = of->handle,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, of->shape.levels, 0, 1},
    };
    of->layout = layout;
}

static void change_layout(const txf_vulkan *vulkan, VkCommandBuffer commands, uint32_t number, VkImageLayout layout)
{
    if (vulkan->whole->images[number].layout != layout)
        add_barrier(vulkan, commands, &vulkan->whole->images[number], layout);
}

// Of the images that the plan reads, and of those that it writes.
static void change_layouts(const txf_vulkan *vulkan, VkCommandBuffer commands, VkImageLayout read,
                           VkImageLayout written)
{
    const txf_plan *plan = &vulkan->plan;
    for (uint32_t i = 0; i < plan->image_copy_count; i++) {
        change_layout(vulkan, commands, plan->image_copies[i].from, read);
        change_layout(vulkan, commands, plan->image_copies[i].to, written);
    }
    for (uint32_t i = 0; i < plan->image_upload_count; i++)
        change_layout(vulkan, commands, plan->image_uploads[i].image, written);
    flush_barriers(vulkan, commands);
}

static void paint_texel(const txf_vulkan *vulkan, VkCommandBuffer commands)
{
    image *texel = &vulkan->whole->texel;
    add_barrier(vulkan, commands, texel, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    flush_barriers(vulkan, commands);
    VkClearColorValue colour = {{shades[1].value, shades[2].value, shades[3].value, shades[4].value}};
    vulkan->vk.CmdClearColorImage(commands, texel->handle, texel->layout, &colour, 1,
                                  &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    add_barrier(vulkan, commands, texel, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
}

static VkImageSubresourceLayers level_of(uint32_t level)
{
    return (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1};
}

static void copy_levels(const txf_vulkan *vulkan, VkCommandBuffer commands, const txf_gpu_image_copy *copy)
{
    const image *from = &vulkan->whole->images[copy->from];
    image *to = &vulkan->whole->images[copy->to];
    VkImageCopy regions[TXF_MAX_IMAGE_LEVELS];
    for (uint32_t i = 0; i < copy->levels; i++) {
        regions[i] = (VkImageCopy){.srcSubresource = level_of(copy->from_level + i),
                                   .dstSubresource = level_of(copy->to_level + i),
                                   .extent = {txf_level_size(to->shape.width, copy->to_level + i),
                                              txf_level_size(to->shape.height, copy->to_level + i), 1}};
    }
    vulkan->vk.CmdCopyImage(commands, from->handle, from->layout, to->handle, to->layout, copy->levels, regions);
}

// All those to one image, in one command.
static void upload(const txf_vulkan *vulkan, VkCommandBuffer commands, image *to)
{
    txfi_vulkan_images *whole = vulkan->whole;
    uint32_t count = 0;
    for (; to->last_upload; to->last_upload = whole->earlier_upload[to->last_upload - 1]) {
        const txf_gpu_image_upload *part = &vulkan->plan.image_uploads[to->last_upload - 1];
        whole->regions[count++] = (VkBufferImageCopy){.bufferOffset = part->source,
                                                      .bufferRowLength = part->row_texels,
                                                      .imageSubresource = level_of(part->level),
                                                      .imageOffset = {part->x, part->y, 0},
                                                      .imageExtent = {part->width, part->height, 1}};
    }
    if (count > 0)
        vulkan->vk.CmdCopyBufferToImage(commands, vulkan->buffers[TXFI_BUFFER_STAGING].handle, to->handle, to->layout,
                                        count, whole->regions);
}

void txfi_vulkan_images_record(txf_vulkan *vulkan, VkCommandBuffer commands)
{
    txfi_vulkan_images *whole = vulkan->whole;
    const txf_plan *plan = &vulkan->plan;
    if (whole->texel.layout == VK_IMAGE_LAYOUT_UNDEFINED)
        paint_texel(vulkan, commands);
    change_layouts(vulkan, commands, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    for (uint32_t i = 0; i < plan->image_upload_count; i++) {
        image *to = &whole->images[plan->image_uploads[i].image];
        whole->earlier_upload[i] = to->last_upload;
        to->last_upload = i + 1;
    }
    for (uint32_t i = 0; i < plan->image_copy_count; i++) {
        image *to = &whole->images[plan->image_copies[i].to];
        copy_levels(vulkan, commands, &plan->image_copies[i]);
        if (to->last_upload)
            add_barrier(vulkan, commands, to, to->layout);
    }
    flush_barriers(vulkan, commands);
    for (uint32_t i = 0; i < plan->image_upload_count; i++)
        upload(vulkan, commands, &whole->images[plan->image_uploads[i].image]);
    change_layouts(vulkan, commands, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
                   VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
}
