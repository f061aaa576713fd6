/// The Vulkan 1.3 back end. It lives on the host's device and records into the host's command buffers.
///
/// Each frame: txf_streamer_update, txf_vulkan_record_uploads, the host's passes, txf_vulkan_record_feedback,
/// all submitted in that order to one queue that can compute. It links no Vulkan library.
#ifndef TEXFLOW_VULKAN_H
#define TEXFLOW_VULKAN_H

#include <texflow/backend.h>
#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct txf_vulkan txf_vulkan;

/// Sets the features that the back end and its shaders need, and leaves the others alone. Call it before
/// the device is made. No extension is needed.
TXF_API void txf_vulkan_require_features(VkPhysicalDeviceFeatures *core, VkPhysicalDeviceVulkan13Features *v13);

/// NULL if the device will do. Otherwise the name of the first thing that it lacks.
TXF_API const char *txf_vulkan_missing_feature(PFN_vkGetInstanceProcAddr get_proc, VkInstance instance,
                                               VkPhysicalDevice physical_device);

typedef struct txf_vulkan_block {
    VkDeviceMemory memory;
    VkDeviceSize offset;
    void *mapped; ///< The block's first byte, if host-visible memory was required.
    void *user;   ///< The allocator's own.
} txf_vulkan_block;

/// The host's allocator of device memory. Zeroed selects vkAllocateMemory.
typedef struct txf_vulkan_memory {
    /// The type must have all of `required`, and should have `preferred`. `is_image`: for optimal tiling.
    VkResult (*allocate)(void *user, const VkMemoryRequirements *requirements, VkMemoryPropertyFlags required,
                         VkMemoryPropertyFlags preferred, bool is_image, txf_vulkan_block *out);
    void (*release)(void *user, const txf_vulkan_block *block);
    void *user;
} txf_vulkan_memory;

typedef enum txf_vulkan_method {
    TXF_VULKAN_AUTOMATIC, ///< Copies on a CPU device, compute on any other.
    TXF_VULKAN_COMPUTE,   ///< Shaders scatter pages and table writes, and compact the feedback.
    TXF_VULKAN_COPIES,    ///< Transfer commands only.
} txf_vulkan_method;

typedef struct txf_vulkan_desc {
    uint32_t struct_size;               ///< sizeof this struct.
    PFN_vkGetInstanceProcAddr get_proc; ///< Required, as are the three handles.
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;

    /// The number of each txf_binding, as in the shaders. All 0 selects 0 to 4.
    uint32_t bindings[TXF_BINDING_COUNT];
    /// The stages that use the include, or sample whole-level textures. 0 selects vertex, fragment and compute.
    VkShaderStageFlags stages;
    txf_vulkan_method method;
    /// The host orders the two passes against its own, from txf_vulkan_accesses.
    bool host_barriers;

    txf_vulkan_memory memory;
    VkPipelineCache pipeline_cache;         ///< May be null.
    const VkAllocationCallbacks *callbacks; ///< May be NULL. Must outlive the back end.
    txf_allocator allocator;
    txf_log log;
} txf_vulkan_desc;

/// Copies `desc`. On failure `*out` is NULL, nothing stays allocated, and the log says why.
TXF_API txf_result txf_vulkan_create(const txf_vulkan_desc *desc, txf_vulkan **out);

/// Destroy its streamer first. NULL is allowed.
TXF_API void txf_vulkan_destroy(txf_vulkan *vulkan);

/// For txf_streamer_desc. A back end serves one streamer at a time.
TXF_API txf_backend txf_vulkan_backend(txf_vulkan *vulkan);

/// Records the frame's plan, outside any render pass. It changes the bound compute pipeline, its descriptor
/// sets and push constants, as does txf_vulkan_record_feedback.
TXF_API void txf_vulkan_record_uploads(txf_vulkan *vulkan, VkCommandBuffer commands);

/// Records the return of feedback, after the last pass that requests pages and outside any render pass.
TXF_API void txf_vulkan_record_feedback(txf_vulkan *vulkan, VkCommandBuffer commands);

/// The layout of a descriptor set that holds only the include's bindings. It lives as long as the back end.
TXF_API VkDescriptorSetLayout txf_vulkan_set_layout(const txf_vulkan *vulkan);

/// That set, for this frame. Ask after each txf_streamer_update: a new budget changes it. Null if there are no pools.
TXF_API VkDescriptorSet txf_vulkan_set(const txf_vulkan *vulkan);

/// For a host that keeps the bindings in a set of its own: their layout entries.
TXF_API void txf_vulkan_layout_bindings(const txf_vulkan *vulkan, VkDescriptorSetLayoutBinding out[TXF_BINDING_COUNT]);

/// Writes the bindings into such a set. Do so again whenever txf_vulkan_set changes.
TXF_API void txf_vulkan_write_set(const txf_vulkan *vulkan, VkDescriptorSet set);

/// The 2D view to bind in this frame for a plane of a whole-level texture: see txf_streamer_changed_views. It is in
/// VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL for `stages` after txf_vulkan_record_uploads, whatever `host_barriers`
/// says. Any id has one, if the streamer has a `level_share`: a flat colour while there is nothing else to show.
TXF_API VkImageView txf_vulkan_view(const txf_vulkan *vulkan, uint32_t id);

typedef enum txf_vulkan_pass {
    TXF_VULKAN_PASS_UPLOADS,
    TXF_VULKAN_PASS_SHADING, ///< Any pass of the host's that uses the include.
    TXF_VULKAN_PASS_FEEDBACK,
} txf_vulkan_pass;

/// One of `buffer` and `image` is set. The back end owns both, and images are always in the general layout.
typedef struct txf_vulkan_access {
    VkBuffer buffer;
    VkImage image;
    VkPipelineStageFlags2 stages;
    VkAccessFlags2 access;
} txf_vulkan_access;

#define TXF_VULKAN_MAX_ACCESSES (TXF_POOL_COUNT + 2)

/// What a pass reads and writes that another pass touches too, for a render graph. Returns their number.
/// Valid for the frame of the last txf_streamer_update.
TXF_API uint32_t txf_vulkan_accesses(const txf_vulkan *vulkan, txf_vulkan_pass pass,
                                     txf_vulkan_access out[TXF_VULKAN_MAX_ACCESSES]);

#ifdef __cplusplus
}
#endif
#endif
