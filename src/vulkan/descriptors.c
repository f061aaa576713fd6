// The bindings of the shader include, and those of the back end's own shaders.
#include "vulkan/backend.h"

#include "base/numbers.h"

static const VkDescriptorType shading_types[TXF_BINDING_COUNT] = {
    [TXF_BINDING_PARAMS] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    [TXF_BINDING_TEXTURES] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [TXF_BINDING_PAGES] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [TXF_BINDING_FEEDBACK] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [TXF_BINDING_POOLS] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
};

static VkDescriptorType transfer_type(uint32_t binding)
{
    return binding == TXFI_TRANSFER_LAYER ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

void txf_vulkan_layout_bindings(const txf_vulkan *vulkan, VkDescriptorSetLayoutBinding out[TXF_BINDING_COUNT])
{
    for (uint32_t i = 0; i < TXF_BINDING_COUNT; i++) {
        out[i] = (VkDescriptorSetLayoutBinding){
            .binding = vulkan->desc.bindings[i],
            .descriptorType = shading_types[i],
            .descriptorCount = i == TXF_BINDING_POOLS ? TXF_FORMAT_COUNT : 1,
            .stageFlags = vulkan->desc.stages,
        };
    }
}

static VkResult create_set_layout(const txf_vulkan *vulkan, const VkDescriptorSetLayoutBinding *bindings,
                                  uint32_t count, VkDescriptorSetLayout *out)
{
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = bindings};
    return TXFI_VULKAN_CREATE(vulkan, DescriptorSetLayout, &info, out);
}

VkResult txfi_create_layouts(txf_vulkan *vulkan)
{
    VkDescriptorSetLayoutBinding shading[TXF_BINDING_COUNT];
    txf_vulkan_layout_bindings(vulkan, shading);
    VkResult result = create_set_layout(vulkan, shading, TXF_BINDING_COUNT, &vulkan->shading_layout);
    if (result != VK_SUCCESS || vulkan->desc.method != TXF_VULKAN_COMPUTE)
        return result;

    VkDescriptorSetLayoutBinding transfer[TXFI_TRANSFER_COUNT];
    for (uint32_t i = 0; i < TXFI_TRANSFER_COUNT; i++)
        transfer[i] = (VkDescriptorSetLayoutBinding){i, transfer_type(i), 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    result = create_set_layout(vulkan, transfer, TXFI_TRANSFER_COUNT, &vulkan->transfer_layout);
    if (result != VK_SUCCESS)
        return result;
    VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, TXFI_PUSH_WORDS * sizeof(uint32_t)};
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &vulkan->transfer_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &constants,
    };
    return TXFI_VULKAN_CREATE(vulkan, PipelineLayout, &info, &vulkan->pipeline_layout);
}

static VkDescriptorBufferInfo whole_buffer(const txf_vulkan *vulkan, txfi_buffer_kind kind)
{
    return (VkDescriptorBufferInfo){vulkan->buffers[kind].handle, 0, VK_WHOLE_SIZE};
}

static VkDescriptorBufferInfo records(const txf_vulkan *vulkan, txf_binding table)
{
    bool pages = table == TXF_BINDING_PAGES;
    VkDeviceSize texture_bytes = (VkDeviceSize)vulkan->layout.texture_cells * TXF_CELL_BYTES;
    return (VkDescriptorBufferInfo){
        .buffer = vulkan->buffers[TXFI_BUFFER_TABLES].handle,
        .offset = TXFI_PARAMS_BYTES + (pages ? texture_bytes : 0),
        .range = pages ? (VkDeviceSize)vulkan->layout.page_cells * TXF_CELL_BYTES : texture_bytes,
    };
}

static void write_shading_set(const txf_vulkan *vulkan, const txfi_pool_images *images, VkDescriptorSet set)
{
    // Every element must be valid, so the formats that are off borrow a view that no texture leads them to.
    VkImageView stand_in = VK_NULL_HANDLE;
    for (uint32_t format = 0; format < TXF_FORMAT_COUNT && !stand_in; format++)
        stand_in = images->views[format];
    VkDescriptorImageInfo pools[TXF_FORMAT_COUNT];
    for (uint32_t format = 0; format < TXF_FORMAT_COUNT; format++)
        pools[format] = (VkDescriptorImageInfo){
            vulkan->sampler, images->views[format] ? images->views[format] : stand_in, VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo buffers[TXF_BINDING_COUNT] = {
        [TXF_BINDING_PARAMS] = {vulkan->buffers[TXFI_BUFFER_TABLES].handle, 0, sizeof(txf_gpu_params)},
        [TXF_BINDING_TEXTURES] = records(vulkan, TXF_BINDING_TEXTURES),
        [TXF_BINDING_PAGES] = records(vulkan, TXF_BINDING_PAGES),
        [TXF_BINDING_FEEDBACK] = whole_buffer(vulkan, TXFI_BUFFER_FEEDBACK),
    };
    VkWriteDescriptorSet writes[TXF_BINDING_COUNT];
    for (uint32_t i = 0; i < TXF_BINDING_COUNT; i++) {
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = vulkan->desc.bindings[i],
            .descriptorCount = i == TXF_BINDING_POOLS ? TXF_FORMAT_COUNT : 1,
            .descriptorType = shading_types[i],
            .pImageInfo = pools,
            .pBufferInfo = &buffers[i],
        };
    }
    vulkan->vk.UpdateDescriptorSets(vulkan->desc.device, TXF_BINDING_COUNT, writes, 0, NULL);
}

static void write_transfer_set(const txf_vulkan *vulkan, VkImageView layer, VkDescriptorSet set)
{
    VkDescriptorImageInfo image = {.imageView = layer, .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo buffers[TXFI_TRANSFER_COUNT] = {
        [TXFI_TRANSFER_STAGING] = whole_buffer(vulkan, TXFI_BUFFER_STAGING),
        [TXFI_TRANSFER_TEXTURES] = records(vulkan, TXF_BINDING_TEXTURES),
        [TXFI_TRANSFER_PAGES] = records(vulkan, TXF_BINDING_PAGES),
        [TXFI_TRANSFER_FEEDBACK] = whole_buffer(vulkan, TXFI_BUFFER_FEEDBACK),
        [TXFI_TRANSFER_READBACKS] = whole_buffer(vulkan, TXFI_BUFFER_READBACKS),
    };
    VkWriteDescriptorSet writes[TXFI_TRANSFER_COUNT];
    for (uint32_t i = 0; i < TXFI_TRANSFER_COUNT; i++) {
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = transfer_type(i),
            .pImageInfo = &image,
            .pBufferInfo = &buffers[i],
        };
    }
    vulkan->vk.UpdateDescriptorSets(vulkan->desc.device, TXFI_TRANSFER_COUNT, writes, 0, NULL);
}

static VkResult allocate_set(const txf_vulkan *vulkan, VkDescriptorPool pool, VkDescriptorSetLayout layout,
                             VkDescriptorSet *out)
{
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &layout};
    return vulkan->vk.AllocateDescriptorSets(vulkan->desc.device, &info, out);
}

VkResult txfi_create_sets(const txf_vulkan *vulkan, txfi_pool_images *images)
{
    uint32_t sets = 1;
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++)
        sets += images->pools[pool].extent.layers;
    VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, TXF_FORMAT_COUNT},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * TXFI_TRANSFER_COUNT},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, sets},
    };
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = sets,
                                       .poolSizeCount = TXFI_COUNT(sizes),
                                       .pPoolSizes = sizes};
    VkResult result = TXFI_VULKAN_CREATE(vulkan, DescriptorPool, &info, &images->descriptors);
    if (result == VK_SUCCESS)
        result = allocate_set(vulkan, images->descriptors, vulkan->shading_layout, &images->shading_set);
    if (result != VK_SUCCESS)
        return result;
    write_shading_set(vulkan, images, images->shading_set);

    for (uint32_t pool = 0; pool < TXF_POOL_COUNT && vulkan->desc.method == TXF_VULKAN_COMPUTE; pool++) {
        txfi_pool_image *image = &images->pools[pool];
        for (uint32_t layer = 0; layer < image->extent.layers; layer++) {
            result = allocate_set(vulkan, images->descriptors, vulkan->transfer_layout, &image->layer_sets[layer]);
            if (result != VK_SUCCESS)
                return result;
            write_transfer_set(vulkan, image->layers[layer], image->layer_sets[layer]);
            images->transfer_set = image->layer_sets[layer];
        }
    }
    return VK_SUCCESS;
}

VkDescriptorSetLayout txf_vulkan_set_layout(const txf_vulkan *vulkan)
{
    return vulkan->shading_layout;
}

VkDescriptorSet txf_vulkan_set(const txf_vulkan *vulkan)
{
    return vulkan->images.shading_set;
}

void txf_vulkan_write_set(const txf_vulkan *vulkan, VkDescriptorSet set)
{
    write_shading_set(vulkan, &vulkan->images, set);
}
