#include "renderer.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 640, HEIGHT = 480 };

static const VkFormat format = VK_FORMAT_R8G8B8A8_SRGB;
static const uint32_t vertex_code[] =
#include "picture.vert.spv.h"
    ;

void check(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void choose_device(renderer *vk)
{
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance, NULL, &vk->instance));
    VkPhysicalDevice devices[16];
    uint32_t count = 16;
    check(vkEnumeratePhysicalDevices(vk->instance, &count, devices) >= 0, "listing the devices");
    for (uint32_t i = 0; i < count && !vk->physical; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.apiVersion >= VK_API_VERSION_1_3)
            vk->physical = devices[i];
    }
    check(vk->physical != NULL, "finding a Vulkan 1.3 device");
}

static void open_device(renderer *vk, const VkPhysicalDeviceFeatures *features,
                        const VkPhysicalDeviceVulkan13Features *v13)
{
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[16];
    uint32_t count = 16;
    uint32_t family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(vk->physical, &count, families);
    while (family < count && (families[family].queueFlags & needed) != needed)
        family++;
    check(family < count, "finding a queue that can draw and compute");
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = v13,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue,
                                       .pEnabledFeatures = features};
    CHECK(vkCreateDevice(vk->physical, &device, NULL, &vk->device));
    vkGetDeviceQueue(vk->device, family, 0, &vk->queue);
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = family};
    CHECK(vkCreateCommandPool(vk->device, &pool, NULL, &vk->pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = vk->pool, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(vk->device, &commands, &vk->commands));
}

static VkDeviceMemory allocate(const renderer *vk, VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(vk->physical, &properties);
    // The specification promises a type for both uses here.
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (properties.memoryTypes[type].propertyFlags & flags) != flags)
        type++;
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    CHECK(vkAllocateMemory(vk->device, &info, NULL, &memory));
    return memory;
}

image renderer_make_image(const renderer *vk, uint32_t width, uint32_t height, VkImageUsageFlags usage)
{
    image made = {0};
    VkMemoryRequirements needs;
    const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = format,
                                    .extent = {width, height, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = 1,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = usage};
    CHECK(vkCreateImage(vk->device, &info, NULL, &made.handle));
    vkGetImageMemoryRequirements(vk->device, made.handle, &needs);
    made.memory = allocate(vk, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindImageMemory(vk->device, made.handle, made.memory, 0));
    const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = made.handle,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = format,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(vk->device, &view, NULL, &made.view));
    return made;
}

void renderer_free_image(const renderer *vk, image old)
{
    vkDestroyImageView(vk->device, old.view, NULL);
    vkDestroyImage(vk->device, old.handle, NULL);
    vkFreeMemory(vk->device, old.memory, NULL);
}

buffer renderer_make_buffer(const renderer *vk, VkDeviceSize size)
{
    buffer made = {0};
    VkMemoryRequirements needs;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = size,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(vk->device, &info, NULL, &made.handle));
    vkGetBufferMemoryRequirements(vk->device, made.handle, &needs);
    made.memory = allocate(vk, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(vk->device, made.handle, made.memory, 0));
    CHECK(vkMapMemory(vk->device, made.memory, 0, VK_WHOLE_SIZE, 0, &made.bytes));
    return made;
}

void renderer_free_buffer(const renderer *vk, buffer old)
{
    vkDestroyBuffer(vk->device, old.handle, NULL);
    vkFreeMemory(vk->device, old.memory, NULL);
}

void renderer_open(renderer *vk, const VkPhysicalDeviceFeatures *features, const VkPhysicalDeviceVulkan13Features *v13)
{
    choose_device(vk);
    open_device(vk, features, v13);
    vk->target =
        renderer_make_image(vk, WIDTH, HEIGHT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    vk->readback = renderer_make_buffer(vk, WIDTH * HEIGHT * 4);
}

static VkPipelineShaderStageCreateInfo load_stage(const renderer *vk, VkShaderStageFlagBits stage, const uint32_t *code,
                                                  size_t bytes)
{
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, bytes, code};
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main"};
    CHECK(vkCreateShaderModule(vk->device, &module, NULL, &info.module));
    return info;
}

void renderer_make_pipeline(renderer *vk, const uint32_t *fragment_code, size_t bytes, VkDescriptorSetLayout set)
{
    const VkPushConstantRange push = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(uint32_t)};
    const VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set, 1, &push};
    CHECK(vkCreatePipelineLayout(vk->device, &layout, NULL, &vk->layout));

    const VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(vk, VK_SHADER_STAGE_VERTEX_BIT, vertex_code, sizeof vertex_code),
        load_stage(vk, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code, bytes),
    };
    const VkPipelineRenderingCreateInfo rendering = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                     .colorAttachmentCount = 1,
                                                     .pColorAttachmentFormats = &format};
    const VkPipelineVertexInputStateCreateInfo input = {.sType =
                                                            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport = {0, 0, WIDTH, HEIGHT, 0, 1};
    const VkRect2D scissor = {.extent = {WIDTH, HEIGHT}};
    const VkPipelineViewportStateCreateInfo viewports = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &viewport, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {.sType =
                                                              VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                          .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendAttachmentState all_channels = {.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend = {.sType =
                                                           VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                       .attachmentCount = 1,
                                                       .pAttachments = &all_channels};
    const VkGraphicsPipelineCreateInfo pipeline = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                   .pNext = &rendering,
                                                   .stageCount = 2,
                                                   .pStages = stages,
                                                   .pVertexInputState = &input,
                                                   .pInputAssemblyState = &assembly,
                                                   .pViewportState = &viewports,
                                                   .pRasterizationState = &raster,
                                                   .pMultisampleState = &samples,
                                                   .pColorBlendState = &blend,
                                                   .layout = vk->layout};
    CHECK(vkCreateGraphicsPipelines(vk->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &vk->pipeline));
    vkDestroyShaderModule(vk->device, stages[0].module, NULL);
    vkDestroyShaderModule(vk->device, stages[1].module, NULL);
}

void renderer_begin(const renderer *vk)
{
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(vk->commands, &begin));
}

void renderer_barrier(const renderer *vk, VkImage changed, VkImageLayout from)
{
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, any, any};
    const VkImageMemoryBarrier layout = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         .srcAccessMask = any,
                                         .dstAccessMask = any,
                                         .oldLayout = from,
                                         .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .image = changed,
                                         .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(vk->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 1,
                         &layout);
}

void renderer_draw(const renderer *vk, VkDescriptorSet set, uint32_t constant)
{
    const VkRenderingAttachmentInfo colour = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                              .imageView = vk->target.view,
                                              .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                              .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    const VkRenderingInfo rendering = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                       .renderArea.extent = {WIDTH, HEIGHT},
                                       .layerCount = 1,
                                       .colorAttachmentCount = 1,
                                       .pColorAttachments = &colour};
    renderer_barrier(vk, vk->target.handle, VK_IMAGE_LAYOUT_UNDEFINED);
    vkCmdBeginRendering(vk->commands, &rendering);
    vkCmdBindPipeline(vk->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vk->pipeline);
    vkCmdBindDescriptorSets(vk->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vk->layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(vk->commands, vk->layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof constant, &constant);
    vkCmdDraw(vk->commands, 3, 1, 0, 0);
    vkCmdEndRendering(vk->commands);

    // A program with a window would present the frame here.
    const VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {WIDTH, HEIGHT, 1}};
    renderer_barrier(vk, vk->target.handle, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyImageToBuffer(vk->commands, vk->target.handle, VK_IMAGE_LAYOUT_GENERAL, vk->readback.handle, 1, &copy);
    renderer_barrier(vk, vk->target.handle, VK_IMAGE_LAYOUT_GENERAL);
}

void renderer_end(const renderer *vk)
{
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &vk->commands};
    CHECK(vkEndCommandBuffer(vk->commands));
    CHECK(vkQueueSubmit(vk->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(vk->queue));
}

void renderer_save(const renderer *vk, const char *path)
{
    png_image png = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    check(png_image_write_to_file(&png, path, 0, vk->readback.bytes, 0, NULL), path);
}

void renderer_close(const renderer *vk)
{
    vkDestroyPipeline(vk->device, vk->pipeline, NULL);
    vkDestroyPipelineLayout(vk->device, vk->layout, NULL);
    renderer_free_buffer(vk, vk->readback);
    renderer_free_image(vk, vk->target);
    vkDestroyCommandPool(vk->device, vk->pool, NULL);
    vkDestroyDevice(vk->device, NULL);
    vkDestroyInstance(vk->instance, NULL);
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
