// materials                      circles four cubes in a window. Space holds the materials' clock, and not the camera
// materials OUT.png [SECONDS]    saves the first view with no window, with that clock held at SECONDS
//
// One pipeline draws all five materials. recipes.c makes them.
#include "recipes.h"

#include <host.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/vulkan_materials.h>

enum { WIDTH = 800, HEIGHT = 320, FRAMES_IN_FLIGHT = 2, FRAME_NS = 16666667 };

static const uint32_t fragment_code[] =
#include "materials.frag.spv.h"
    ;

// As in materials.frag.
typedef struct constants {
    float size[2], time[2];
    float heading;
    uint32_t swap_red;
} constants;

typedef struct example {
    host_device gpu;
    host_frames frames;
    host_swapchain chain;
    host_pipeline pipeline;
    host_image colour;
    host_buffer saved;
    txf_vulkan *vulkan;
    txf_streamer *streamer;
    txf_material_table *table;
    txf_vulkan_materials *buffer;
    bool held;
} example;

static bool add_materials(example *app)
{
    const txf_material_table_desc desc = {sizeof desc, .max_materials = RECIPE_COUNT, .streamer = app->streamer};
    if (txf_material_table_create(&desc, &app->table) != TXF_OK ||
        txf_vulkan_materials_create(app->vulkan, app->table, &app->buffer) != TXF_OK)
        return false;
    for (recipe which = 0; which < RECIPE_COUNT; which++) {
        txf_gpu_material added;
        char problem[TXF_PROBLEM_SIZE] = "out of memory";
        txf_material *material = recipe_make(which);
        bool sound =
            material && txf_material_table_add(app->table, material, TXF_IMAGES_STREAMED, &added, problem) == TXF_OK;
        txf_material_destroy(material);
        if (!sound) {
            (void)fprintf(stderr, "materials: %s\n", problem);
            return false;
        }
    }
    host_pipeline_set_buffer(&app->gpu, &app->pipeline, 0,
                             &(host_buffer){.buffer = txf_vulkan_materials_buffer(app->buffer).buffer});
    return true;
}

static bool start(example *app, const host_device_desc *device)
{
    if (!host_device_create(&app->gpu, device) || !host_frames_create(&app->gpu, FRAMES_IN_FLIGHT, &app->frames))
        return false;
    app->chain.gpu = &app->gpu;
    const txf_vulkan_desc vulkan = host_vulkan_desc(&app->gpu);
    if (txf_vulkan_create(&vulkan, &app->vulkan) != TXF_OK)
        return false;
    const txf_streamer_desc streamer = {
        .struct_size = sizeof streamer,
        .backend = txf_vulkan_backend(app->vulkan),
        .budget_bytes = 16 << 20,
        .pool_shares[TXF_POOL_RGBA8] = 1,
        .frames_in_flight = FRAMES_IN_FLIGHT,
        .fade_ms = device->make_surface ? 0 : TXF_NONE,
        .threads = TXF_NONE, // Pages are only copied from memory.
    };
    const host_pipeline_desc pipeline = {
        .fragment = HOST_SHADER(fragment_code),
        .colour_format = VK_FORMAT_R8G8B8A8_SRGB,
        .shared_layout = txf_vulkan_set_layout(app->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 1,
        .push_bytes = sizeof(constants),
    };
    return txf_streamer_create(&streamer, &app->streamer) == TXF_OK &&
           host_pipeline_create(&app->gpu, &pipeline, &app->pipeline) && add_materials(app);
}

static void stop(example *app)
{
    host_frames_destroy(&app->frames);
    txf_vulkan_materials_destroy(app->buffer);
    txf_material_table_destroy(app->table);
    txf_streamer_destroy(app->streamer);
    host_swapchain_destroy(&app->chain);
    host_pipeline_destroy(&app->gpu, &app->pipeline);
    host_image_destroy(&app->gpu, &app->colour);
    host_buffer_destroy(&app->gpu, &app->saved);
    txf_vulkan_destroy(app->vulkan);
    host_device_destroy(&app->gpu);
}

static bool resize(example *app, uint32_t width, uint32_t height)
{
    if (app->colour.width == width && app->colour.height == height)
        return true;
    vkDeviceWaitIdle(app->gpu.device);
    host_image_destroy(&app->gpu, &app->colour);
    const host_image_desc colour = {width, height, 1, VK_FORMAT_R8G8B8A8_SRGB,
                                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    return host_image_create(&app->gpu, &colour, &app->colour);
}

// The frame has begun. Materials read only the time that they are given, so holding it stops them and nothing else.
static bool record(example *app, double camera_seconds, double material_seconds)
{
    const txf_frame frame = {app->frames.index, app->frames.retired, app->frames.index * FRAME_NS};
    if (txf_streamer_update(app->streamer, &frame) != TXF_OK)
        return false;
    while (txf_streamer_work(app->streamer))
        continue;
    constants view = {.size = {(float)app->colour.width, (float)app->colour.height},
                      .heading = (float)fmod(0.3 + 0.2 * camera_seconds, 2 * M_PI),
                      .swap_red = app->chain.blue_first};
    txf_material_time(material_seconds, view.time);

    VkCommandBuffer commands = app->frames.commands;
    txf_vulkan_record_uploads(app->vulkan, commands);
    txf_vulkan_materials_record(app->buffer, commands);
    host_begin_rendering(commands, &app->colour, NULL);
    host_pipeline_bind(commands, &app->pipeline, txf_vulkan_set(app->vulkan), &view);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    txf_vulkan_record_feedback(app->vulkan, commands);
    return true;
}

static bool save_view(example *app, const char *path, double seconds)
{
    if (!start(app, &(host_device_desc){0}) || !resize(app, WIDTH, HEIGHT) ||
        !host_buffer_create(&app->gpu, (VkDeviceSize)WIDTH * HEIGHT * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                            HOST_MEMORY_MAPPED, &app->saved))
        return false;
    while (!txf_streamer_ready(app->streamer, 1)) {
        if (!host_frames_begin(&app->frames) || !record(app, 0, seconds))
            return false;
        host_image_read(app->frames.commands, &app->colour, &app->saved);
        if (!host_frames_submit(&app->frames, VK_NULL_HANDLE, VK_NULL_HANDLE) || !host_frames_finish(&app->frames))
            return false;
    }
    png_image png = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, path, 0, app->saved.mapped, 0, NULL))
        return true;
    (void)fprintf(stderr, "materials: cannot write %s: %s\n", path, png.message);
    return false;
}

static VkResult make_surface(void *window, VkInstance instance, VkSurfaceKHR *out)
{
    return glfwCreateWindowSurface(instance, window, NULL, out);
}

static void take_key(GLFWwindow *window, int key, int scancode, int action, int modifiers)
{
    (void)scancode;
    (void)modifiers;
    example *app = glfwGetWindowUserPointer(window);
    app->held ^= key == GLFW_KEY_SPACE && action == GLFW_PRESS;
    if (key == GLFW_KEY_Q)
        glfwSetWindowShouldClose(window, GLFW_TRUE);
}

static bool circle(example *app, GLFWwindow *window)
{
    glfwSetWindowUserPointer(window, app);
    glfwSetKeyCallback(window, take_key);
    double material_seconds = 0;
    double last = glfwGetTime();
    while (!glfwWindowShouldClose(window)) {
        double now = glfwGetTime();
        material_seconds += app->held ? 0 : now - last;
        last = now;
        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(window, &width, &height);
        if (width == 0 || height == 0) {
            glfwWaitEvents();
            continue;
        }
        if (!resize(app, (uint32_t)width, (uint32_t)height) || !host_frames_begin(&app->frames) ||
            !host_swapchain_acquire(&app->chain, &app->frames, (uint32_t)width, (uint32_t)height) ||
            !record(app, now, material_seconds) || !host_swapchain_present(&app->chain, &app->frames, &app->colour))
            return false;
        glfwPollEvents();
    }
    return true;
}

static bool show_in_window(example *app)
{
    GLFWwindow *window = NULL;
    if (glfwInit()) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        window = glfwCreateWindow(WIDTH, HEIGHT, "texflow materials: Space holds the clock", NULL, NULL);
    }
    if (!window) {
        (void)fputs("materials: cannot open a window. `materials OUT.png` needs none.\n", stderr);
        return false;
    }
    host_device_desc device = {.make_surface = make_surface, .user = window};
    device.instance_extensions = glfwGetRequiredInstanceExtensions(&device.instance_extension_count);
    return start(app, &device) && circle(app, window);
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    double seconds = strtod(argc > 2 ? argv[2] : "0", &rest);
    if (argc > 3 || (argc > 1 && argv[1][0] == '-') || *rest || !isfinite(seconds)) {
        (void)fputs("usage: materials [OUT.png [SECONDS]]\n", stderr);
        return 2;
    }
    example app = {0};
    bool done = argc > 1 ? save_view(&app, argv[1], seconds) : show_in_window(&app);
    stop(&app);
    glfwTerminate();
    return done ? 0 : 1;
}
