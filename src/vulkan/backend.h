// The Vulkan back end's state, which the files of this folder share.
#ifndef TXFI_VULKAN_BACKEND_H
#define TXFI_VULKAN_BACKEND_H

#include <string.h>
#include <texflow/vulkan.h>

// clang-format off
#define TXFI_DEVICE_FUNCTIONS(X) \
    X(AllocateDescriptorSets) X(AllocateMemory) X(BindBufferMemory) X(BindImageMemory) X(CmdBindDescriptorSets) \
    X(CmdBindPipeline) X(CmdClearColorImage) \
    X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImage) X(CmdDispatch) X(CmdFillBuffer) \
    X(CmdPipelineBarrier2) X(CmdPushConstants) X(CmdUpdateBuffer) X(CreateBuffer) X(CreateComputePipelines) \
    X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateImage) X(CreateImageView) X(CreatePipelineLayout) \
    X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) \
    X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroySampler) \
    X(DestroyShaderModule) X(FreeMemory) X(GetBufferMemoryRequirements) X(GetDeviceBufferMemoryRequirements) \
    X(GetDeviceImageMemoryRequirements) X(GetImageMemoryRequirements) X(MapMemory) X(UpdateDescriptorSets)
// clang-format on

typedef struct txfi_vulkan_functions {
#define TXFI_DECLARE_FUNCTION(name) PFN_vk##name name;
    TXFI_DEVICE_FUNCTIONS(TXFI_DECLARE_FUNCTION)
#undef TXFI_DECLARE_FUNCTION
} txfi_vulkan_functions;

typedef enum txfi_buffer_kind {
    TXFI_BUFFER_TABLES, // The parameters, then the records.
    TXFI_BUFFER_FEEDBACK,
    TXFI_BUFFER_STAGING,
    TXFI_BUFFER_READBACKS,
    TXFI_BUFFER_COUNT,
} txfi_buffer_kind;

// The bindings of the back end's own shaders.
typedef enum txfi_transfer_binding {
    TXFI_TRANSFER_STAGING,
    TXFI_TRANSFER_TEXTURES,
    TXFI_TRANSFER_PAGES,
    TXFI_TRANSFER_FEEDBACK,
    TXFI_TRANSFER_READBACKS,
    TXFI_TRANSFER_LAYER,
    TXFI_TRANSFER_COUNT,
} txfi_transfer_binding;

enum {
    TXFI_PARAMS_BYTES = 256, // No device asks for a coarser alignment.
    TXFI_PUSH_WORDS = 5,
    TXFI_WORKGROUP_SIZE = 256,
    // The first pipelines scatter pages, by the size of a texel in the pool's alias.
    TXFI_PIPELINE_128_BITS = 0,
    TXFI_PIPELINE_64_BITS,
    TXFI_PIPELINE_32_BITS,
    TXFI_PIPELINE_CELLS,
    TXFI_PIPELINE_COMPACT,
    TXFI_PIPELINE_COUNT,
};

typedef struct txfi_buffer {
    VkBuffer handle;
    txf_vulkan_block block;
} txfi_buffer;

typedef struct txfi_pool_image {
    txf_pool_extent extent;
    VkImage handle;
    txf_vulkan_block block;
    // For the compute method: a view of each layer in which a block is one texel, and a set that binds it.
    VkImageView layers[TXF_MAX_LAYERS];
    VkDescriptorSet layer_sets[TXF_MAX_LAYERS];
} txfi_pool_image;

// All that a change of budget replaces.
typedef struct txfi_pool_images {
    txfi_pool_image pools[TXF_POOL_COUNT];
    VkImageView views[TXF_FORMAT_COUNT];
    VkDescriptorPool descriptors;
    VkDescriptorSet shading_set;
    VkDescriptorSet transfer_set; // Any one of the layers' sets.
} txfi_pool_images;

struct txf_vulkan {
    txf_vulkan_desc desc; // With its defaults filled in, and its method decided.
    txfi_vulkan_functions vk;
    VkPhysicalDeviceMemoryProperties memory_types;
    txf_backend_limits limits;
    VkPipelineStageFlags2 shading_stages;

    VkSampler sampler;
    VkDescriptorSetLayout shading_layout, transfer_layout;
    VkPipelineLayout pipeline_layout;
    VkPipeline pipelines[TXFI_PIPELINE_COUNT];

    txf_gpu_layout layout;
    txfi_buffer buffers[TXFI_BUFFER_COUNT];
    txfi_pool_images images;
    txfi_pool_images old_images; // Being replaced, until `old_frame` retires.
    uint64_t old_frame;          // 0 until the frame that copies them is planned.
    bool buffers_are_new, images_are_new;
    txf_plan plan;
    struct txfi_vulkan_images *whole; // NULL unless there are whole-level textures.
};

// A call that fails may leave anything in its output, which must not be taken for a handle and destroyed.
#define TXFI_VULKAN_CREATE(vulkan, kind, info, out)                                                                    \
    txfi_null_unless_made((vulkan)->vk.Create##kind((vulkan)->desc.device, info, (vulkan)->desc.callbacks, out), out)

static inline VkResult txfi_null_unless_made(VkResult result, void *handle)
{
    if (result != VK_SUCCESS)
        memset(handle, 0, sizeof(uint64_t)); // The size of every handle that is not dispatchable.
    return result;
}

static inline uint32_t txfi_scatter_pipeline(uint32_t pool)
{
    if (pool == TXF_POOL_RGBA8)
        return TXFI_PIPELINE_32_BITS;
    return txf_pool_block_bytes((txf_pool)pool) == 8 ? TXFI_PIPELINE_64_BITS : TXFI_PIPELINE_128_BITS;
}

static inline bool txfi_layout_has_pools(const txf_gpu_layout *layout)
{
    uint32_t layers = 0;
    for (uint32_t pool = 0; pool < TXF_POOL_COUNT; pool++)
        layers += layout->pools[pool].layers;
    return layers > 0;
}

// device.c
txf_result txfi_vulkan_result(VkResult result);
// Those that `layout` needs, unless an earlier streamer left them.
VkResult txfi_create_pipelines(txf_vulkan *vulkan);

// resources.c
VkImageCreateInfo txfi_pool_image_info(const txf_vulkan *vulkan, txf_pool pool, txf_pool_extent extent);
// Destroy it even if this fails.
VkResult txfi_create_buffer(const txf_vulkan *vulkan, const VkBufferCreateInfo *info, bool mapped, txfi_buffer *buffer);
void txfi_destroy_buffer(const txf_vulkan *vulkan, txfi_buffer *buffer);
VkFormat txfi_vulkan_format(txf_format format);
VkResult txfi_allocate_block(const txf_vulkan *vulkan, const VkMemoryRequirements *needs, bool mapped, bool is_image,
                             txf_vulkan_block *out);
void txfi_release_block(const txf_vulkan *vulkan, txf_vulkan_block *block);
VkMemoryRequirements txfi_image_needs(const txf_vulkan *vulkan, const VkImageCreateInfo *info);

// images.c
const txf_backend_images *txfi_vulkan_images_functions(void);
// The device memory that txfi_vulkan_images_create takes.
VkDeviceSize txfi_vulkan_images_bytes(const txf_vulkan *vulkan);
// For the `layout`. Call txfi_vulkan_images_destroy even if it fails.
VkResult txfi_vulkan_images_create(txf_vulkan *vulkan);
void txfi_vulkan_images_destroy(txf_vulkan *vulkan);
void txfi_vulkan_images_record(txf_vulkan *vulkan, VkCommandBuffer commands);

// descriptors.c
VkResult txfi_create_layouts(txf_vulkan *vulkan);
VkResult txfi_create_sets(const txf_vulkan *vulkan, txfi_pool_images *images);

#endif
