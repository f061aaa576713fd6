// terrain                  flies, in a window, over an island whose texture is 1,048,576 texels a side
// terrain OUT.png [WxH]    flies a short way with no window, waits until the view is sharp, and saves it
//
// Uncompressed, the texture would take 4 TiB. The tiles that the view needs are made as it needs them, in tiles.c.
#include "land.h"
#include "tiles.h"

#include <host.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/texflow.h>
#include <unistd.h>

enum { CELLS = 384, FRAMES_IN_FLIGHT = 2, BUDGET_MIB = 64 };

static const uint32_t vertex_code[] =
#include "terrain.vert.spv.h"
    ;
static const uint32_t fragment_code[] =
#include "terrain.frag.spv.h"
    ;

// As in flight.glsl.
typedef struct flight {
    float eye[3], heading;
    float focal[2], tilt, land_metres;
    uint32_t cells, texture_id, swap_red;
} flight;

typedef struct terrain {
    host_device gpu;
    host_frames frames;
    host_swapchain chain;
    host_pipeline pipeline;
    host_image colour, depth;
    host_buffer heights, saved;
    tile_maker maker;
    txf_vulkan *vulkan;
    txf_streamer *streamer;
    txf_texture texture;
} terrain;

static bool raise_land(terrain *app)
{
    if (!host_buffer_create(&app->gpu, sizeof(float) * (CELLS + 1) * (CELLS + 1), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
                            HOST_MEMORY_MAPPED, &app->heights))
        return false;
    const double cell = LAND_METRES / CELLS;
    float *height = app->heights.mapped;
    for (int row = 0; row <= CELLS; row++) {
        for (int column = 0; column <= CELLS; column++)
            *height++ = fmaxf(land_height(column * cell, row * cell, cell), 0);
    }
    host_pipeline_set_buffer(&app->gpu, &app->pipeline, 0, &app->heights);
    return true;
}

static bool start(terrain *app, const host_device_desc *device)
{
    if (!tile_maker_start(&app->maker) || !host_device_create(&app->gpu, device) ||
        !host_frames_create(&app->gpu, FRAMES_IN_FLIGHT, &app->frames))
        return false;
    app->chain.gpu = &app->gpu;
    const txf_vulkan_desc vulkan = host_vulkan_desc(&app->gpu);
    if (txf_vulkan_create(&vulkan, &app->vulkan) != TXF_OK)
        return false;
    // A CPU decodes a block for every texel that it fetches, so there the pages are left uncompressed.
    bool software = app->gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const uint32_t format = software ? TXF_FORMAT_RGBA8_SRGB : TXF_FORMAT_BC7_SRGB;
    const txf_streamer_desc streamer = {
        .struct_size = sizeof streamer,
        .backend = txf_vulkan_backend(app->vulkan),
        .budget_bytes = BUDGET_MIB << 20,
        .pool_shares = {[TXF_POOL_BC7] = !software, [TXF_POOL_RGBA8] = software},
        .max_textures = 1,
        .max_loads = TILES_MAX_LOADS,
        .frames_in_flight = FRAMES_IN_FLIGHT,
        .threads = TXF_NONE, // The source has its own.
    };
    const txf_texture_desc texture = {
        .source = &app->maker.source, .width = LAND_TEXELS, .height = LAND_TEXELS, .planes[0].format = format};
    const host_pipeline_desc pipeline = {
        .vertex = HOST_SHADER(vertex_code),
        .fragment = HOST_SHADER(fragment_code),
        .colour_format = VK_FORMAT_R8G8B8A8_SRGB,
        .depth_format = VK_FORMAT_D32_SFLOAT,
        .shared_layout = txf_vulkan_set_layout(app->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 1,
        .push_bytes = sizeof(flight),
        .specialization =
            &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, sizeof format}, sizeof format, &format},
    };
    return txf_streamer_create(&streamer, &app->streamer) == TXF_OK &&
           txf_texture_add(app->streamer, &texture, &app->texture) == TXF_OK &&
           host_pipeline_create(&app->gpu, &pipeline, &app->pipeline) && raise_land(app);
}

static void stop(terrain *app)
{
    host_frames_destroy(&app->frames);
    txf_streamer_destroy(app->streamer);
    tile_maker_stop(&app->maker);
    host_swapchain_destroy(&app->chain);
    host_pipeline_destroy(&app->gpu, &app->pipeline);
    host_image_destroy(&app->gpu, &app->colour);
    host_image_destroy(&app->gpu, &app->depth);
    host_buffer_destroy(&app->gpu, &app->heights);
    host_buffer_destroy(&app->gpu, &app->saved);
    txf_vulkan_destroy(app->vulkan);
    host_device_destroy(&app->gpu);
}

static bool resize(terrain *app, uint32_t width, uint32_t height)
{
    if (app->colour.width == width && app->colour.height == height)
        return true;
    vkDeviceWaitIdle(app->gpu.device);
    host_image_destroy(&app->gpu, &app->colour);
    host_image_destroy(&app->gpu, &app->depth);
    const host_image_desc colour = {width, height, 1, VK_FORMAT_R8G8B8A8_SRGB,
                                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    const host_image_desc depth = {width, height, 1, VK_FORMAT_D32_SFLOAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    return host_image_create(&app->gpu, &colour, &app->colour) && host_image_create(&app->gpu, &depth, &app->depth);
}

// Round the island, rising and swooping.
static flight fly(const terrain *app, double seconds)
{
    double angle = 0.9 + seconds * 0.02;
    double x = LAND_METRES * (0.5 + 0.25 * cos(angle));
    double y = LAND_METRES * (0.5 + 0.25 * sin(angle));
    double clearance = 170 - 130 * sin(seconds * 0.15);
    return (flight){
        .eye = {(float)x, (float)y, fmaxf(land_height(x, y, 120), 0) + (float)clearance},
        .heading = (float)(angle + 2.1),
        .focal = {1.7F * (float)app->colour.height / (float)app->colour.width, 1.7F},
        .tilt = 0.2F,
        .land_metres = (float)LAND_METRES,
        .cells = CELLS,
        .texture_id = app->texture.id,
        .swap_red = app->chain.blue_first,
    };
}

// The frame has begun. `seconds` is the streamer's clock, and `flown` is the camera's.
static bool record(terrain *app, double seconds, double flown)
{
    // Steps only hand loads over and take them back, so they can all run here: before the update, so that it
    // finds the finished ones, and after it, so that the new ones start.
    while (txf_streamer_work(app->streamer))
        continue;
    const txf_frame frame = {app->frames.index, app->frames.retired, (uint64_t)(seconds * 1e9)};
    if (txf_streamer_update(app->streamer, &frame) != TXF_OK)
        return false;
    while (txf_streamer_work(app->streamer))
        continue;

    VkCommandBuffer commands = app->frames.commands;
    const flight view = fly(app, flown);
    txf_vulkan_record_uploads(app->vulkan, commands);
    host_begin_rendering(commands, &app->colour, &app->depth);
    host_pipeline_bind(commands, &app->pipeline, txf_vulkan_set(app->vulkan), &view);
    vkCmdDraw(commands, 2 * (CELLS + 1), CELLS, 0, 1);
    vkCmdDraw(commands, 4, 1, 0, 0);
    vkCmdEndRendering(commands);
    txf_vulkan_record_feedback(app->vulkan, commands);
    return true;
}

static bool save_view(terrain *app, const char *path, uint32_t width, uint32_t height)
{
    enum { FLYING_FRAMES = 10 };
    const double frame_seconds = 0.1;
    if (!start(app, &(host_device_desc){0}) || !resize(app, width, height) ||
        !host_buffer_create(&app->gpu, (VkDeviceSize)width * height * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                            HOST_MEMORY_MAPPED, &app->saved))
        return false;
    for (uint64_t frame = 1; !txf_streamer_ready(app->streamer, FLYING_FRAMES); frame++) {
        double seconds = (double)frame * frame_seconds;
        if (!host_frames_begin(&app->frames) || !record(app, seconds, fmin(seconds, FLYING_FRAMES * frame_seconds)))
            return false;
        host_image_read(app->frames.commands, &app->colour, &app->saved);
        if (!host_frames_submit(&app->frames, VK_NULL_HANDLE, VK_NULL_HANDLE) || !host_frames_finish(&app->frames))
            return false;
        usleep(5000); // There is no display to set the pace.
    }
    png_image png = {.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, path, 0, app->saved.mapped, 0, NULL))
        return true;
    (void)fprintf(stderr, "terrain: cannot write %s: %s\n", path, png.message);
    return false;
}

static VkResult make_surface(void *window, VkInstance instance, VkSurfaceKHR *out)
{
    return glfwCreateWindowSurface(instance, window, NULL, out);
}

static bool show_frame(terrain *app, uint32_t width, uint32_t height)
{
    double seconds = glfwGetTime();
    if (!resize(app, width, height) || !host_frames_begin(&app->frames) ||
        !host_swapchain_acquire(&app->chain, &app->frames, width, height) || !record(app, seconds, seconds))
        return false;
    return host_swapchain_present(&app->chain, &app->frames, &app->colour);
}

static bool fly_in_window(terrain *app)
{
    GLFWwindow *window = NULL;
    if (glfwInit()) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        window = glfwCreateWindow(1280, 720, "texflow terrain", NULL, NULL);
    }
    host_device_desc device = {.make_surface = make_surface, .user = window};
    if (!window)
        (void)fputs("terrain: cannot open a window. `terrain OUT.png` needs none.\n", stderr);
    else
        device.instance_extensions = glfwGetRequiredInstanceExtensions(&device.instance_extension_count);
    bool sound = window && start(app, &device);
    while (sound && !glfwWindowShouldClose(window) && glfwGetKey(window, GLFW_KEY_Q) != GLFW_PRESS) {
        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(window, &width, &height);
        if (width > 0 && height > 0) {
            sound = show_frame(app, (uint32_t)width, (uint32_t)height);
            glfwPollEvents();
        } else {
            glfwWaitEvents();
        }
    }
    return sound;
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    unsigned long width = strtoul(argc > 2 ? argv[2] : "1280x720", &rest, 10);
    unsigned long height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    if (argc > 3 || (argc > 1 && argv[1][0] == '-') || *rest || width - 1 >= 4096 || height - 1 >= 4096) {
        (void)fputs("usage: terrain [OUT.png [WxH]]   Each side is from 1 to 4096.\n", stderr);
        return 2;
    }
    terrain app = {0};
    bool done = argc > 1 ? save_view(&app, argv[1], (uint32_t)width, (uint32_t)height) : fly_in_window(&app);
    txf_stats stats = {0};
    if (done)
        txf_streamer_stats(app.streamer, &stats);
    stop(&app);
    glfwTerminate();
    if (done)
        printf("%" PRIu64 " loads made and %" PRIu64 " abandoned; %.1f MiB of pages resident, in %" PRIu32 " levels\n",
               app.maker.made, app.maker.abandoned, (double)stats.resident_bytes / (1 << 20), stats.tier_count);
    return done ? 0 : 1;
}
