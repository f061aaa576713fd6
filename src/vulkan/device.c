// What the back end needs of a device, and the objects that last as long as it does.
#include "vulkan/backend.h"

#include "base/desc.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"

#define INSTANCE_FUNCTION(get_proc, instance, name) ((PFN_vk##name)(get_proc)(instance, "vk" #name))

static const uint32_t scatter_128_bits[] =
#include "scatter_128_bits.spv.h"
    ;
static const uint32_t scatter_64_bits[] =
#include "scatter_64_bits.spv.h"
    ;
static const uint32_t scatter_32_bits[] =
#include "scatter_32_bits.spv.h"
    ;
static const uint32_t scatter_cells[] =
#include "scatter_cells.comp.spv.h"
    ;
static const uint32_t compact_feedback[] =
#include "compact_feedback.comp.spv.h"
    ;

txf_result txfi_vulkan_result(VkResult result)
{
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        return TXF_ERROR_MEMORY;
    return result == VK_SUCCESS ? TXF_OK : TXF_ERROR_DEVICE;
}

void txf_vulkan_require_features(VkPhysicalDeviceFeatures *core, VkPhysicalDeviceVulkan13Features *v13)
{
    core->textureCompressionBC = VK_TRUE;
    core->fragmentStoresAndAtomics = VK_TRUE;
    v13->synchronization2 = VK_TRUE;
    v13->maintenance4 = VK_TRUE;
}

const char *txf_vulkan_missing_feature(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                                       VkPhysicalDevice physical_device)
{
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceFeatures features;
    INSTANCE_FUNCTION(get_proc, instance, GetPhysicalDeviceProperties)(physical_device, &properties);
    INSTANCE_FUNCTION(get_proc, instance, GetPhysicalDeviceFeatures)(physical_device, &features);
    // Vulkan 1.3 makes the other two features mandatory.
    if (properties.apiVersion < VK_API_VERSION_1_3)
        return "Vulkan 1.3";
    if (!features.textureCompressionBC)
        return "textureCompressionBC";
    return features.fragmentStoresAndAtomics ? NULL : "fragmentStoresAndAtomics";
}

// The name of the first that is missing, or NULL.
static const char *load_functions(txf_vulkan *vulkan)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    PFN_vkGetDeviceProcAddr get_proc = INSTANCE_FUNCTION(desc->get_proc, desc->instance, GetDeviceProcAddr);
#define LOAD_FUNCTION(name)                                                                                            \
    vulkan->vk.name = (PFN_vk##name)get_proc(desc->device, "vk" #name);                                                \
    if (!vulkan->vk.name)                                                                                              \
        return "vk" #name;
    TXFI_DEVICE_FUNCTIONS(LOAD_FUNCTION)
#undef LOAD_FUNCTION
    return NULL;
}

// Those that its method can use.
static VkResult find_pools(txf_vulkan *vulkan)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    vulkan->limits.pools = 0;
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++) {
        VkImageCreateInfo info = txfi_pool_image_info(vulkan, (txf_pool)pool, (txf_pool_extent){0});
        VkImageFormatProperties properties;
        VkResult result = INSTANCE_FUNCTION(desc->get_proc, desc->instance, GetPhysicalDeviceImageFormatProperties)(
            desc->physical_device, info.format, info.imageType, info.tiling, info.usage, info.flags, &properties);
        if (result != VK_SUCCESS && result != VK_ERROR_FORMAT_NOT_SUPPORTED)
            return result;
        vulkan->limits.pools |= (uint32_t)(result == VK_SUCCESS) << pool;
    }
    return VK_SUCCESS;
}

static VkPipelineStageFlags2 pipeline_stages(VkShaderStageFlags stages)
{
    VkShaderStageFlags usual = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;
    if (stages & ~usual)
        return VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    return (stages & VK_SHADER_STAGE_VERTEX_BIT ? VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT : 0) |
           (stages & VK_SHADER_STAGE_FRAGMENT_BIT ? VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT : 0) |
           (stages & VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT : 0);
}

static VkResult study_device(txf_vulkan *vulkan)
{
    txf_vulkan_desc *desc = &vulkan->desc;
    VkPhysicalDeviceProperties properties;
    INSTANCE_FUNCTION(desc->get_proc, desc->instance, GetPhysicalDeviceProperties)(desc->physical_device, &properties);
    INSTANCE_FUNCTION(desc->get_proc, desc->instance, GetPhysicalDeviceMemoryProperties)
    (desc->physical_device, &vulkan->memory_types);
    vulkan->limits.layer_size = properties.limits.maxImageDimension2D;
    vulkan->limits.buffer_bytes = properties.limits.maxStorageBufferRange;
    bool automatic = desc->method == TXF_VULKAN_AUTOMATIC;
    if (automatic) {
        bool computes = properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU &&
                        properties.limits.maxComputeWorkGroupInvocations >= TXFI_WORKGROUP_SIZE;
        desc->method = computes ? TXF_VULKAN_COMPUTE : TXF_VULKAN_COPIES;
    }
    VkResult result = find_pools(vulkan);
    if (result == VK_SUCCESS && automatic && vulkan->limits.pools != (1U << TXF_POOL_COUNT) - 1) {
        desc->method = TXF_VULKAN_COPIES;
        result = find_pools(vulkan);
    }

    txf_bindings_default(desc->bindings);
    if (!desc->stages)
        desc->stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;
    vulkan->shading_stages = pipeline_stages(desc->stages);
    return result;
}

static VkResult create_pipeline(txf_vulkan *vulkan, uint32_t index, const uint32_t *code, size_t bytes)
{
    const txf_vulkan_desc *desc = &vulkan->desc;
    VkShaderModuleCreateInfo source = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = code};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = vulkan->pipeline_layout,
    };
    VkResult result = TXFI_VULKAN_CREATE(vulkan, ShaderModule, &source, &info.stage.module);
    if (result != VK_SUCCESS)
        return result;
    result = vulkan->vk.CreateComputePipelines(desc->device, desc->pipeline_cache, 1, &info, desc->callbacks,
                                               &vulkan->pipelines[index]);
    vulkan->vk.DestroyShaderModule(desc->device, info.stage.module, desc->callbacks);
    return result;
}

static VkResult create_objects(txf_vulkan *vulkan)
{
    VkSamplerCreateInfo sampler = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = VK_FILTER_LINEAR,
        .minFilter = VK_FILTER_LINEAR,
        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    };
    VkResult result = TXFI_VULKAN_CREATE(vulkan, Sampler, &sampler, &vulkan->sampler);
    return result == VK_SUCCESS ? txfi_create_layouts(vulkan) : result;
}

VkResult txfi_create_pipelines(txf_vulkan *vulkan)
{
    const struct {
        const uint32_t *code;
        size_t bytes;
    } shaders[TXFI_PIPELINE_COUNT] = {
        [TXFI_PIPELINE_128_BITS] = {scatter_128_bits, sizeof scatter_128_bits},
        [TXFI_PIPELINE_64_BITS] = {scatter_64_bits, sizeof scatter_64_bits},
        [TXFI_PIPELINE_32_BITS] = {scatter_32_bits, sizeof scatter_32_bits},
        [TXFI_PIPELINE_CELLS] = {scatter_cells, sizeof scatter_cells},
        [TXFI_PIPELINE_COMPACT] = {compact_feedback, sizeof compact_feedback},
    };
    bool needed[TXFI_PIPELINE_COUNT] = {[TXFI_PIPELINE_CELLS] = true, [TXFI_PIPELINE_COMPACT] = true};
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++)
        needed[txfi_scatter_pipeline(pool)] |= vulkan->layout.pools[pool].layers > 0;
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < TXFI_PIPELINE_COUNT && result == VK_SUCCESS; i++) {
        if (vulkan->desc.method == TXF_VULKAN_COMPUTE && needed[i] && !vulkan->pipelines[i])
            result = create_pipeline(vulkan, i, shaders[i].code, shaders[i].bytes);
    }
    return result;
}

static txf_result refuse(const txf_log *log, txf_result result, const char *reason, const char *detail)
{
    txfi_log(log, TXF_MESSAGE_SETUP, "cannot make a Vulkan back end: %s%s", reason, detail);
    return result;
}

txf_result txf_vulkan_create(const txf_vulkan_desc *desc, txf_vulkan **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_vulkan_desc, desc);
    if (!desc)
        return TXF_ERROR_ARGUMENT;
    if (!desc->get_proc || !desc->instance || !desc->physical_device || !desc->device)
        return refuse(&desc->log, TXF_ERROR_ARGUMENT, "it needs get_proc, an instance and a device", "");
    const char *missing = txf_vulkan_missing_feature(desc->get_proc, desc->instance, desc->physical_device);
    if (missing)
        return refuse(&desc->log, TXF_ERROR_UNSUPPORTED, "the device lacks ", missing);
    txf_vulkan *vulkan = txfi_allocate_zeroed(&desc->allocator, 1, sizeof *vulkan);
    if (!vulkan)
        return refuse(&desc->log, TXF_ERROR_MEMORY, txf_result_text(TXF_ERROR_MEMORY), "");
    vulkan->desc = *desc;
    missing = load_functions(vulkan);
    if (missing) {
        txfi_release(&desc->allocator, vulkan);
        return refuse(&desc->log, TXF_ERROR_UNSUPPORTED, "the instance's apiVersion must be 1.3, for ", missing);
    }
    txf_result result = txfi_vulkan_result(study_device(vulkan));
    if (result == TXF_OK)
        result = txfi_vulkan_result(create_objects(vulkan));
    if (result != TXF_OK) {
        txf_vulkan_destroy(vulkan);
        return refuse(&desc->log, result, txf_result_text(result), "");
    }
    *out = vulkan;
    return TXF_OK;
}

void txf_vulkan_destroy(txf_vulkan *vulkan)
{
    if (!vulkan)
        return;
    txf_vulkan_desc desc = vulkan->desc;
    for (uint32_t i = 0; i < TXFI_PIPELINE_COUNT; i++)
        vulkan->vk.DestroyPipeline(desc.device, vulkan->pipelines[i], desc.callbacks);
    vulkan->vk.DestroyPipelineLayout(desc.device, vulkan->pipeline_layout, desc.callbacks);
    vulkan->vk.DestroyDescriptorSetLayout(desc.device, vulkan->transfer_layout, desc.callbacks);
    vulkan->vk.DestroyDescriptorSetLayout(desc.device, vulkan->shading_layout, desc.callbacks);
    vulkan->vk.DestroySampler(desc.device, vulkan->sampler, desc.callbacks);
    txfi_release(&desc.allocator, vulkan);
}
