// A small Vulkan renderer that knows nothing of texflow. It draws one triangle over a 640x480 frame, and waits for it.
// Any failure ends the program.
#ifndef RENDERER_H
#define RENDERER_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

// VK_SUCCESS and TXF_OK are both 0.
#define CHECK(call) check((call) == 0, #call)
void check(bool holds, const char *what);

typedef struct image {
    VkImage handle;
    VkImageView view;
    VkDeviceMemory memory;
} image;

// Mapped.
typedef struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *bytes;
} buffer;

typedef struct renderer {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    image target;
    buffer readback;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} renderer;

void renderer_open(renderer *vk, const VkPhysicalDeviceFeatures *features, const VkPhysicalDeviceVulkan13Features *v13);
void renderer_close(const renderer *vk);

image renderer_make_image(const renderer *vk, uint32_t width, uint32_t height, VkImageUsageFlags usage);
void renderer_free_image(const renderer *vk, image old);
buffer renderer_make_buffer(const renderer *vk, VkDeviceSize size);
void renderer_free_buffer(const renderer *vk, buffer old);
// The fragment shader has one descriptor set, and may have one push constant.
void renderer_make_pipeline(renderer *vk, const uint32_t *fragment_code, size_t bytes, VkDescriptorSetLayout set);

void renderer_begin(const renderer *vk);
// Waits for all earlier work, and leaves the image in the general layout.
void renderer_barrier(const renderer *vk, VkImage changed, VkImageLayout from);
void renderer_draw(const renderer *vk, VkDescriptorSet set, uint32_t constant);
void renderer_end(const renderer *vk);
void renderer_save(const renderer *vk, const char *path);

uint64_t clock_ns(void);

#endif
