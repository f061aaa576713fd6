// minimal IMAGE OUT.png: a whole Vulkan host that streams one image, of any size, onto a 640x480 frame.
//
// The six numbered steps in main are all that texflow adds. The rest is what any Vulkan program has.
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/images.h>
#include <texflow/texflow.h>
#include <texflow/vulkan.h>
#include <time.h>

enum { WIDTH = 640, HEIGHT = 480 };

static const VkFormat format = VK_FORMAT_R8G8B8A8_SRGB;
static const uint32_t vertex_code[] =
#include "picture.vert.spv.h"
    ;
static const uint32_t fragment_code[] =
#include "picture.frag.spv.h"
    ;

// VK_SUCCESS and TXF_OK are both 0.
#define CHECK(call) check((call) == 0, #call)

static void check(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "minimal: failed: %s\n", what);
        exit(1);
    }
}

typedef struct host {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkImage image;
    VkImageView view;
    VkBuffer readback;
    VkDeviceMemory image_memory, readback_memory;
    void *pixels;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} host;

static void choose_device(host *vk)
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
        if (!txf_vulkan_missing_feature(vkGetInstanceProcAddr, vk->instance, devices[i]))
            vk->physical = devices[i];
    }
    check(vk->physical != NULL, "finding a device that texflow can use");
}

static void open_device(host *vk, const VkPhysicalDeviceFeatures *features, const VkPhysicalDeviceVulkan13Features *v13)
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

static VkDeviceMemory allocate(const host *vk, VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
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

static void create_target(host *vk)
{
    VkMemoryRequirements needs;
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = format,
                                     .extent = {WIDTH, HEIGHT, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    CHECK(vkCreateImage(vk->device, &image, NULL, &vk->image));
    vkGetImageMemoryRequirements(vk->device, vk->image, &needs);
    vk->image_memory = allocate(vk, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindImageMemory(vk->device, vk->image, vk->image_memory, 0));
    const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = vk->image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = format,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(vk->device, &view, NULL, &vk->view));

    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = WIDTH * HEIGHT * 4,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(vk->device, &buffer, NULL, &vk->readback));
    vkGetBufferMemoryRequirements(vk->device, vk->readback, &needs);
    vk->readback_memory =
        allocate(vk, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(vk->device, vk->readback, vk->readback_memory, 0));
    CHECK(vkMapMemory(vk->device, vk->readback_memory, 0, VK_WHOLE_SIZE, 0, &vk->pixels));
}

static VkPipelineShaderStageCreateInfo load_stage(const host *vk, VkShaderStageFlagBits stage, const uint32_t *code,
                                                  size_t bytes)
{
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, bytes, code};
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main"};
    CHECK(vkCreateShaderModule(vk->device, &module, NULL, &info.module));
    return info;
}

static void create_pipeline(host *vk, VkDescriptorSetLayout textures)
{
    const VkPushConstantRange push = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(uint32_t)};
    const VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &textures, 1, &push};
    CHECK(vkCreatePipelineLayout(vk->device, &layout, NULL, &vk->layout));

    const VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(vk, VK_SHADER_STAGE_VERTEX_BIT, vertex_code, sizeof vertex_code),
        load_stage(vk, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code, sizeof fragment_code),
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

// Waits for all earlier work, and leaves the target in the general layout.
static void barrier(const host *vk, VkImageLayout from)
{
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, any, any};
    const VkImageMemoryBarrier image = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .srcAccessMask = any,
                                        .dstAccessMask = any,
                                        .oldLayout = from,
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .image = vk->image,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(vk->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 1,
                         &image);
}

static void record_picture(const host *vk, VkDescriptorSet textures, uint32_t id)
{
    const VkRenderingAttachmentInfo colour = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                              .imageView = vk->view,
                                              .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                              .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    const VkRenderingInfo rendering = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                       .renderArea.extent = {WIDTH, HEIGHT},
                                       .layerCount = 1,
                                       .colorAttachmentCount = 1,
                                       .pColorAttachments = &colour};
    barrier(vk, VK_IMAGE_LAYOUT_UNDEFINED);
    vkCmdBeginRendering(vk->commands, &rendering);
    vkCmdBindPipeline(vk->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vk->pipeline);
    vkCmdBindDescriptorSets(vk->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vk->layout, 0, 1, &textures, 0, NULL);
    vkCmdPushConstants(vk->commands, vk->layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof id, &id);
    vkCmdDraw(vk->commands, 3, 1, 0, 0);
    vkCmdEndRendering(vk->commands);

    // A program with a window would present the frame here.
    const VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {WIDTH, HEIGHT, 1}};
    barrier(vk, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyImageToBuffer(vk->commands, vk->image, VK_IMAGE_LAYOUT_GENERAL, vk->readback, 1, &copy);
    barrier(vk, VK_IMAGE_LAYOUT_GENERAL);
}

static void submit_and_wait(const host *vk)
{
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &vk->commands};
    CHECK(vkEndCommandBuffer(vk->commands));
    CHECK(vkQueueSubmit(vk->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(vk->queue));
}

static void close_host(const host *vk)
{
    vkDestroyPipeline(vk->device, vk->pipeline, NULL);
    vkDestroyPipelineLayout(vk->device, vk->layout, NULL);
    vkDestroyBuffer(vk->device, vk->readback, NULL);
    vkDestroyImageView(vk->device, vk->view, NULL);
    vkDestroyImage(vk->device, vk->image, NULL);
    vkFreeMemory(vk->device, vk->readback_memory, NULL);
    vkFreeMemory(vk->device, vk->image_memory, NULL);
    vkDestroyCommandPool(vk->device, vk->pool, NULL);
    vkDestroyDevice(vk->device, NULL);
    vkDestroyInstance(vk->instance, NULL);
}

static uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: minimal IMAGE OUT.png\n", stderr);
        return 2;
    }
    host vk = {0};
    choose_device(&vk);

    // 1. Turn on the features that texflow needs, beside your own.
    VkPhysicalDeviceFeatures features = {0};
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .dynamicRendering = VK_TRUE};
    txf_vulkan_require_features(&features, &v13);
    open_device(&vk, &features, &v13);
    create_target(&vk);

    // 2. Make a back end on your device, and a streamer on that.
    txf_vulkan *vulkan = NULL;
    const txf_vulkan_desc vulkan_desc = {.struct_size = sizeof vulkan_desc,
                                         .get_proc = vkGetInstanceProcAddr,
                                         .instance = vk.instance,
                                         .physical_device = vk.physical,
                                         .device = vk.device};
    CHECK(txf_vulkan_create(&vulkan_desc, &vulkan));
    txf_streamer *streamer = NULL;
    const txf_streamer_desc streamer_desc = {
        .struct_size = sizeof streamer_desc, .backend = txf_vulkan_backend(vulkan), .budget_bytes = 16 << 20};
    CHECK(txf_streamer_create(&streamer_desc, &streamer));

    // 3. Add textures. Nothing is read until a shader asks for it.
    txf_images *images = NULL;
    txf_texture_desc texture_desc = {0};
    txf_texture texture = {0};
    CHECK(txf_images_create(&(txf_images_desc){.struct_size = sizeof(txf_images_desc)}, &images));
    CHECK(txf_images_describe(images, argv[1], &texture_desc));
    CHECK(txf_texture_add(streamer, &texture_desc, &texture));

    // 4. Give the include's descriptor set a place in your pipelines.
    create_pipeline(&vk, txf_vulkan_set_layout(vulkan));

    // 5. Each frame: update, then record uploads, your passes and feedback. This host waits for each frame, so the
    // one before has always retired.
    for (uint64_t frame = 1; !txf_streamer_ready(streamer, 1); frame++) {
        CHECK(txf_streamer_update(streamer, &(txf_frame){.index = frame, .retired = frame - 1, .time_ns = clock_ns()}));
        const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        CHECK(vkBeginCommandBuffer(vk.commands, &begin));
        txf_vulkan_record_uploads(vulkan, vk.commands);
        record_picture(&vk, txf_vulkan_set(vulkan), texture.id);
        txf_vulkan_record_feedback(vulkan, vk.commands);
        submit_and_wait(&vk);
    }
    txf_texture_status status;
    CHECK(txf_texture_query(streamer, texture, &status));
    png_image png = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    if (status.error == TXF_OK) // Otherwise the streamer has said why.
        check(png_image_write_to_file(&png, argv[2], 0, vk.pixels, 0, NULL), png.message);

    // 6. Once the GPU is idle: the streamer, then its sources and its back end.
    txf_streamer_destroy(streamer);
    txf_images_destroy(images);
    txf_vulkan_destroy(vulkan);
    close_host(&vk);
    return status.error == TXF_OK ? 0 : 1;
}
