#include "display.h"

#include <png.h>
#include <stdio.h>

static VkResult make_surface(void *window, VkInstance instance, VkSurfaceKHR *out)
{
    return glfwCreateWindowSurface(instance, window, NULL, out);
}

static bool open_window(display *out, host_device_desc *device)
{
    if (glfwInit()) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        out->window = glfwCreateWindow((int)out->width, (int)out->height, out->title, NULL, NULL);
    }
    if (!out->window) {
        (void)fprintf(stderr, "%s: cannot open a window. `%s OUT.png` needs none.\n", out->program, out->program);
        return false;
    }
    glfwSetInputMode(out->window, GLFW_STICKY_KEYS, GLFW_TRUE); // A press may be shorter than a frame.
    *device = (host_device_desc){.make_surface = make_surface, .user = out->window};
    device->instance_extensions = glfwGetRequiredInstanceExtensions(&device->instance_extension_count);
    return true;
}

bool display_open(display *out)
{
    host_device_desc device = {0};
    if ((out->title && !open_window(out, &device)) || !host_device_create(&out->gpu, &device) ||
        !host_frames_create(&out->gpu, DISPLAY_FRAMES_IN_FLIGHT, &out->frames))
        return false;
    out->chain.gpu = &out->gpu;
    return out->window || host_buffer_create(&out->gpu, (VkDeviceSize)out->width * out->height * 4,
                                             VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED, &out->saved);
}

void display_stop(display *out)
{
    host_frames_destroy(&out->frames);
}

void display_close(display *out)
{
    host_swapchain_destroy(&out->chain);
    host_image_destroy(&out->gpu, &out->colour);
    host_image_destroy(&out->gpu, &out->depth);
    host_buffer_destroy(&out->gpu, &out->saved);
    host_device_destroy(&out->gpu);
    glfwTerminate();
}

bool display_stays_open(display *out)
{
    glfwPollEvents();
    while (!glfwWindowShouldClose(out->window) && glfwGetKey(out->window, GLFW_KEY_Q) != GLFW_PRESS) {
        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(out->window, &width, &height);
        out->width = (uint32_t)width;
        out->height = (uint32_t)height;
        if (width > 0 && height > 0)
            return true;
        glfwWaitEvents();
    }
    return false;
}

static bool fit_images(display *out)
{
    if (out->colour.width == out->width && out->colour.height == out->height)
        return true;
    vkDeviceWaitIdle(out->gpu.device);
    host_image_destroy(&out->gpu, &out->colour);
    host_image_destroy(&out->gpu, &out->depth);
    const host_image_desc colour = {out->width, out->height, 1, DISPLAY_COLOUR_FORMAT,
                                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    const host_image_desc depth = {out->width, out->height, 1, DISPLAY_DEPTH_FORMAT,
                                   VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    return host_image_create(&out->gpu, &colour, &out->colour) && host_image_create(&out->gpu, &depth, &out->depth);
}

bool display_begin(display *out)
{
    return fit_images(out) && host_frames_begin(&out->frames) &&
           (!out->window || host_swapchain_acquire(&out->chain, &out->frames, out->width, out->height));
}

bool display_end(display *out)
{
    if (out->window)
        return host_swapchain_present(&out->chain, &out->frames, &out->colour);
    host_image_read(out->frames.commands, &out->colour, &out->saved);
    return host_frames_submit(&out->frames, VK_NULL_HANDLE, VK_NULL_HANDLE) && host_frames_finish(&out->frames);
}

bool display_save(const display *out, const char *path)
{
    png_image png = {
        .version = PNG_IMAGE_VERSION, .width = out->width, .height = out->height, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, path, 0, out->saved.mapped, 0, NULL))
        return true;
    (void)fprintf(stderr, "%s: cannot write %s: %s\n", out->program, path, png.message);
    return false;
}
