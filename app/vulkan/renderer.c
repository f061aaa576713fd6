#include "wall/renderer.h"

#include "cli/message.h"
#include "vulkan/wall_pass.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <stdlib.h>

typedef struct vulkan_output {
    renderer common; // First, so that a pointer to it is one to this too.
    host_device gpu;
    host_frames frames;
    txf_vulkan *vulkan;
    wall_pass pass;
    host_swapchain chain;
    host_buffer saved;
} vulkan_output;

static bool prepare_window(void)
{
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    uint32_t count = 0;
    return glfwGetRequiredInstanceExtensions(&count) ||
           complain("no Vulkan driver can draw to this display. " HOST_DRIVER_ADVICE);
}

static VkResult make_surface(void *window, VkInstance instance, VkSurfaceKHR *out)
{
    return glfwCreateWindowSurface(instance, window, NULL, out);
}

static bool close_output(renderer *common)
{
    vulkan_output *output = (vulkan_output *)common;
    host_frames_destroy(&output->frames);
    host_buffer_destroy(&output->gpu, &output->saved);
    host_swapchain_destroy(&output->chain);
    wall_pass_destroy(&output->pass);
    txf_vulkan_destroy(output->vulkan);
    host_device_destroy(&output->gpu);
    unsigned faults = output->gpu.validation_messages;
    free(output);
    return faults == 0 || complain("the validation layer found %u faults", faults);
}

static renderer *open_output(const settings *given, GLFWwindow *window)
{
    vulkan_output *output = calloc(1, sizeof *output);
    if (!output) {
        complain("out of memory");
        return NULL;
    }
    host_device *gpu = &output->gpu;
    host_device_desc device = {.choice = given->device, .validate = given->validate};
    if (window) {
        device.instance_extensions = glfwGetRequiredInstanceExtensions(&device.instance_extension_count);
        device.make_surface = make_surface;
        device.user = window;
    }
    if (!host_device_create(gpu, &device) || !host_frames_create(gpu, RENDERER_FRAMES_IN_FLIGHT, &output->frames)) {
        close_output(&output->common);
        return NULL;
    }
    txf_vulkan_desc desc = host_vulkan_desc(gpu);
    desc.stages = VK_SHADER_STAGE_COMPUTE_BIT;
    desc.log = message_log();
    if (txf_vulkan_create(&desc, &output->vulkan) != TXF_OK) {
        close_output(&output->common);
        return NULL;
    }
    bool software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    // A CPU decodes a block for every texel that it fetches, which is too slow for a window.
    txf_format format = software && window ? TXF_FORMAT_RGBA8_SRGB : TXF_FORMAT_BC7_SRGB;
    output->pass = (wall_pass){.gpu = gpu, .vulkan = output->vulkan, .format = format, .exact = !window};
    output->chain = (host_swapchain){.gpu = gpu};
    output->common = (renderer){
        .api = &vulkan_renderer,
        .backend = txf_vulkan_backend(output->vulkan),
        .device = gpu->properties.deviceName,
        .software = software,
        .format = format,
        .largest_frame = gpu->properties.limits.maxImageDimension2D,
    };
    return &output->common;
}

static bool reserve(renderer *common, uint32_t places)
{
    ((vulkan_output *)common)->pass.formats = common->formats;
    ((vulkan_output *)common)->pass.looks = common->looks;
    return wall_pass_reserve(&((vulkan_output *)common)->pass, places);
}

static void place(void *common, uint32_t first, uint32_t count, const uint32_t *ids)
{
    wall_pass_place(&((vulkan_output *)common)->pass, first, count, ids);
}

static bool begin(renderer *common, txf_frame *frame)
{
    host_frames *frames = &((vulkan_output *)common)->frames;
    if (!host_frames_begin(frames))
        return false;
    frame->index = frames->index;
    frame->retired = frames->retired;
    return true;
}

static bool record_save(vulkan_output *output)
{
    const host_image *image = &output->pass.image;
    if (!host_frames_finish(&output->frames))
        return false;
    host_buffer_destroy(&output->gpu, &output->saved);
    if (!host_buffer_create(&output->gpu, (VkDeviceSize)image->width * image->height * 4,
                            VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED, &output->saved))
        return false;
    output->common.pixels = output->saved.mapped;
    host_image_read(output->frames.commands, image, &output->saved);
    return true;
}

static bool draw(renderer *common, wall_view view, frame_kind kind, bool *again)
{
    vulkan_output *output = (vulkan_output *)common;
    host_frames *frames = &output->frames;
    bool for_window = kind == FRAME_SHOWN && output->gpu.surface;
    if (for_window && !host_swapchain_acquire(&output->chain, frames, (uint32_t)view.frame[0], (uint32_t)view.frame[1]))
        return false;
    view.swap_red = for_window && output->chain.blue_first;

    txf_vulkan_record_uploads(output->vulkan, frames->commands);
    if (!wall_pass_record(&output->pass, frames->commands, &view, kind != FRAME_UNSEEN))
        return false;
    txf_vulkan_record_feedback(output->vulkan, frames->commands);
    if (kind == FRAME_SAVED && !record_save(output))
        return false;

    bool submitted = for_window ? host_swapchain_present(&output->chain, frames, &output->pass.image)
                                : host_frames_submit(frames, VK_NULL_HANDLE, VK_NULL_HANDLE);
    *again = for_window && output->chain.outdated;
    return submitted;
}

static bool finish(renderer *common)
{
    return host_frames_finish(&((vulkan_output *)common)->frames);
}

const renderer_api vulkan_renderer = {prepare_window, open_output, close_output, reserve, place, begin, draw, finish};
