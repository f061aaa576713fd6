// What any Vulkan host needs and texflow leaves to it: a device, memory, pipelines and frames in flight.
//
// A `create` that fails says why on standard error and leaves its object zeroed. Every `destroy` takes a zeroed object.
#ifndef HOST_H
#define HOST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <texflow/vulkan.h>

#define HOST_DRIVER_ADVICE                                                                                             \
    "Install a Vulkan 1.3 driver: your graphics card's own, or mesa-vulkan-drivers on Debian and Ubuntu, which also "  \
    "runs with no card."

// True for VK_SUCCESS. Otherwise it reports that it could not `action`.
bool host_check(VkResult result, const char *action);

typedef struct host_device_desc {
    const char *choice; // A number or part of a name. NULL prefers discrete, then integrated, then CPU.
    bool validate;      // Turns on the validation layer, with its synchronisation checks.
    // For a window: what its surface needs, and how to make it.
    const char *const *instance_extensions;
    uint32_t instance_extension_count;
    VkResult (*make_surface)(void *user, VkInstance instance, VkSurfaceKHR *out);
    void *user;
} host_device_desc;

// Must not move once it is created.
typedef struct host_device {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkSurfaceKHR surface;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceFeatures features; // Those that are enabled.
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue; // Draws, computes and, if there is a surface, presents.
    // Warnings and errors of the validation layer, which are printed too. Still valid after `destroy`.
    atomic_uint validation_messages;
} host_device;

bool host_device_create(host_device *gpu, const host_device_desc *desc);
void host_device_destroy(host_device *gpu);

// The required fields, for txf_vulkan_create.
txf_vulkan_desc host_vulkan_desc(const host_device *gpu);

typedef enum host_memory {
    HOST_MEMORY_DEVICE,
    HOST_MEMORY_MAPPED, // Coherent, and cached where the device offers that.
} host_memory;

typedef struct host_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
} host_buffer;

bool host_buffer_create(const host_device *gpu, VkDeviceSize size, VkBufferUsageFlags usage, host_memory where,
                        host_buffer *out);
void host_buffer_destroy(const host_device *gpu, host_buffer *buffer);

typedef struct host_image_desc {
    uint32_t width, height;
    uint32_t levels; // 0 selects 1.
    VkFormat format; // A colour format, unless `usage` is for a depth attachment.
    VkImageUsageFlags usage;
} host_image_desc;

typedef struct host_image {
    VkImage image;
    VkImageView view;
    VkDeviceMemory memory;
    uint32_t width, height;
    VkImageAspectFlags aspect;
} host_image;

bool host_image_create(const host_device *gpu, const host_image_desc *desc, host_image *out);
bool host_image_create_multisampled(const host_device *gpu, const host_image_desc *desc, uint32_t samples,
                                    host_image *out);
void host_image_destroy(const host_device *gpu, host_image *image);

// Orders everything before it against everything after it, the CPU's reads included.
void host_barrier(VkCommandBuffer commands);
// The same for one image, whose layout it changes.
void host_image_barrier(VkCommandBuffer commands, const host_image *image, VkImageLayout from, VkImageLayout to);
// Discards the image's content, and leaves it in the general layout, which all that follows expects.
void host_image_reset(VkCommandBuffer commands, const host_image *image);
// Copies level 0, with no padding. The CPU may read `to` once the frame has retired.
void host_image_read(VkCommandBuffer commands, const host_image *image, const host_buffer *to);
// Starts a pass over the whole of `colour`, which it first clears, as it does `depth` (to 0; may be NULL).
// End it with vkCmdEndRendering.
void host_begin_rendering(VkCommandBuffer commands, const host_image *colour, const host_image *depth);
// The same, but `colour` is cleared to `background` and not to 0.
// `resolved` may be NULL. It gets the mean of the samples of `colour`.
void host_begin_rendering_over(VkCommandBuffer commands, const host_image *colour, const host_image *depth,
                               const host_image *resolved, VkClearColorValue background);

typedef struct host_shader {
    const uint32_t *code;
    size_t bytes;
} host_shader;

#define HOST_SHADER(array) ((host_shader){(array), sizeof(array)})
#define HOST_MAX_BINDINGS 8

typedef struct host_pipeline_desc {
    host_shader compute;  // Either this,
    host_shader fragment; // or this.
    // Makes triangle strips. Zeroed selects one triangle over the frame, which gives the fragment shader
    // `layout(location = 0) in vec2`, from 0 to 1.
    host_shader vertex;
    VkFormat colour_format;
    VkFormat depth_format; // If set, the greater depth wins.
    uint32_t samples;      // 0 selects 1.
    bool blend;            // Straight alpha, over.
    // May be NULL. If set, it draws lists of triangles, whose cull mode and front face are set by commands.
    const VkPipelineVertexInputStateCreateInfo *mesh_input;
    bool keeps_depth, keeps_colour; // It does not write these.

    VkDescriptorSetLayout shared_layout; // Set 0, such as txf_vulkan_set_layout. May be null.
    // The pipeline's own set, with bindings from 0. It is set 1, or set 0 if there is no shared one.
    VkDescriptorType bindings[HOST_MAX_BINDINGS];
    uint32_t binding_count;
    uint32_t push_bytes;
    const VkSpecializationInfo *specialization; // May be NULL.
} host_pipeline_desc;

typedef struct host_pipeline {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkPipelineBindPoint bind_point;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkDescriptorType bindings[HOST_MAX_BINDINGS];
    uint32_t push_bytes;
} host_pipeline;

bool host_pipeline_create(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out);
void host_pipeline_destroy(const host_device *gpu, host_pipeline *pipeline);
// These fill the pipeline's own set, which no frame in flight may be using. `sampler` is null for a storage image.
void host_pipeline_set_buffer(const host_device *gpu, const host_pipeline *pipeline, uint32_t binding,
                              const host_buffer *buffer);
void host_pipeline_set_image(const host_device *gpu, const host_pipeline *pipeline, uint32_t binding,
                             const host_image *image, VkSampler sampler);
// Binds the pipeline and both sets, and pushes `push_bytes` of `push`. Then dispatch, or draw 3 vertices.
void host_pipeline_bind(VkCommandBuffer commands, const host_pipeline *pipeline, VkDescriptorSet shared,
                        const void *push);
// Pushes them again, for the next draw.
void host_pipeline_push(VkCommandBuffer commands, const host_pipeline *pipeline, const void *push);

#define HOST_MAX_FRAMES 4

typedef struct host_frames {
    const host_device *gpu;
    VkCommandPool pool;
    VkCommandBuffer buffers[HOST_MAX_FRAMES];
    VkFence fences[HOST_MAX_FRAMES];
    uint32_t count;
    uint64_t index;           // The frame that was begun last. The first is 1.
    uint64_t submitted;       // The frame that was submitted last.
    uint64_t retired;         // The GPU has finished every frame up to this one.
    VkCommandBuffer commands; // Of frame `index`.
} host_frames;

bool host_frames_create(const host_device *gpu, uint32_t in_flight, host_frames *out);
// Waits for the frames in flight first.
void host_frames_destroy(host_frames *frames);
// Starts the next frame, after waiting for the oldest if all are in flight.
bool host_frames_begin(host_frames *frames);
// Either semaphore may be null. Only transfers wait for `wait`.
bool host_frames_submit(host_frames *frames, VkSemaphore wait, VkSemaphore signal);
// Waits until every submitted frame has retired.
bool host_frames_finish(host_frames *frames);

#define HOST_MAX_IMAGES 16

// Gets an image of sRGB bytes onto the device's surface. Start from a zeroed one with `gpu` set.
typedef struct host_swapchain {
    const host_device *gpu;
    VkSwapchainKHR handle;
    VkExtent2D asked, extent;
    bool blue_first; // The order of the bytes that it takes.
    bool outdated;   // It will be made again for the next frame.
    uint32_t current;
    VkImage images[HOST_MAX_IMAGES];
    VkSemaphore drawn[HOST_MAX_IMAGES];    // By image: only its next acquisition shows that a present is over.
    VkSemaphore acquired[HOST_MAX_FRAMES]; // By frame in flight.
} host_swapchain;

// Takes an image for the frame that has begun. If the window is changing, `outdated` is set and there is none.
bool host_swapchain_acquire(host_swapchain *chain, const host_frames *frames, uint32_t width, uint32_t height);

// Submits the frame. If there is an image, it copies `from` there and presents it.
bool host_swapchain_present(host_swapchain *chain, host_frames *frames, const host_image *from);

// The device must be idle.
void host_swapchain_destroy(host_swapchain *chain);

// GPU timestamps, numbered from 0.
typedef struct host_timer {
    VkQueryPool pool;
    uint32_t count;
} host_timer;

bool host_timer_create(const host_device *gpu, uint32_t count, host_timer *out);
void host_timer_destroy(const host_device *gpu, host_timer *timer);
// Before the marks of each frame, outside any render pass.
void host_timer_reset(VkCommandBuffer commands, const host_timer *timer);
// Notes the time at which all earlier commands have finished.
void host_timer_mark(VkCommandBuffer commands, const host_timer *timer, uint32_t mark);
// The time between two marks of a frame that has retired, or NaN.
double host_timer_ms(const host_device *gpu, const host_timer *timer, uint32_t from, uint32_t to);

#endif
