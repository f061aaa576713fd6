// terrain                  flies, in a window, over an island whose texture is 1,048,576 texels a side
// terrain OUT.png [WxH]    flies a short way with no window, waits until the view is sharp, and saves it
//
// Uncompressed, the texture would take 4 TiB. The tiles that the view needs are made as it needs them, in tiles.c.
#include "display.h"
#include "land.h"
#include "tiles.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/texflow.h>
#include <unistd.h>

enum { CELLS = 384, BUDGET_MIB = 64 };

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
    display out;
    host_pipeline pipeline;
    host_buffer heights;
    tile_maker maker;
    txf_vulkan *vulkan;
    txf_streamer *streamer;
    txf_texture texture;
} terrain;

static bool raise_land(terrain *app)
{
    if (!host_buffer_create(&app->out.gpu, sizeof(float) * (CELLS + 1) * (CELLS + 1),
                            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, HOST_MEMORY_MAPPED, &app->heights))
        return false;
    const double cell = LAND_METRES / CELLS;
    float *height = app->heights.mapped;
    for (int row = 0; row <= CELLS; row++) {
        for (int column = 0; column <= CELLS; column++)
            *height++ = fmaxf(land_height(column * cell, row * cell, cell), 0);
    }
    host_pipeline_set_buffer(&app->out.gpu, &app->pipeline, 0, &app->heights);
    return true;
}

static bool start(terrain *app)
{
    if (!tile_maker_start(&app->maker) || !display_open(&app->out))
        return false;
    const txf_vulkan_desc vulkan = host_vulkan_desc(&app->out.gpu);
    if (txf_vulkan_create(&vulkan, &app->vulkan) != TXF_OK)
        return false;
    // A CPU decodes a block for every texel that it fetches, so there the pages are left uncompressed.
    bool software = app->out.gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const uint32_t format = software ? TXF_FORMAT_RGBA8_SRGB : TXF_FORMAT_BC7_SRGB;
    const txf_streamer_desc streamer = {
        .struct_size = sizeof streamer,
        .backend = txf_vulkan_backend(app->vulkan),
        .budget_bytes = BUDGET_MIB << 20,
        .pool_shares = {[TXF_POOL_BC7] = !software, [TXF_POOL_RGBA8] = software},
        .max_textures = 1,
        .max_loads = TILES_MAX_LOADS,
        .frames_in_flight = DISPLAY_FRAMES_IN_FLIGHT,
        .threads = TXF_NONE, // The source has its own.
    };
    const txf_texture_desc texture = {
        .source = &app->maker.source, .width = LAND_TEXELS, .height = LAND_TEXELS, .planes[0].format = format};
    const host_pipeline_desc pipeline = {
        .vertex = HOST_SHADER(vertex_code),
        .fragment = HOST_SHADER(fragment_code),
        .colour_format = DISPLAY_COLOUR_FORMAT,
        .depth_format = DISPLAY_DEPTH_FORMAT,
        .shared_layout = txf_vulkan_set_layout(app->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 1,
        .push_bytes = sizeof(flight),
        .specialization =
            &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, sizeof format}, sizeof format, &format},
    };
    return txf_streamer_create(&streamer, &app->streamer) == TXF_OK &&
           txf_texture_add(app->streamer, &texture, &app->texture) == TXF_OK &&
           host_pipeline_create(&app->out.gpu, &pipeline, &app->pipeline) && raise_land(app);
}

static void stop(terrain *app)
{
    display_stop(&app->out);
    txf_streamer_destroy(app->streamer);
    tile_maker_stop(&app->maker);
    host_pipeline_destroy(&app->out.gpu, &app->pipeline);
    host_buffer_destroy(&app->out.gpu, &app->heights);
    txf_vulkan_destroy(app->vulkan);
    display_close(&app->out);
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
        .focal = {1.7F * (float)app->out.colour.height / (float)app->out.colour.width, 1.7F},
        .tilt = 0.2F,
        .land_metres = (float)LAND_METRES,
        .cells = CELLS,
        .texture_id = app->texture.id,
        .swap_red = app->out.chain.blue_first,
    };
}

// `seconds` is the streamer's clock, and `flown` is the camera's.
static bool draw(terrain *app, double seconds, double flown)
{
    if (!display_begin(&app->out))
        return false;
    // Steps only hand loads over and take them back, so they can all run here: before the update, so that it
    // finds the finished ones, and after it, so that the new ones start.
    while (txf_streamer_work(app->streamer))
        continue;
    const txf_frame frame = {app->out.frames.index, app->out.frames.retired, (uint64_t)(seconds * 1e9)};
    if (txf_streamer_update(app->streamer, &frame) != TXF_OK)
        return false;
    while (txf_streamer_work(app->streamer))
        continue;

    VkCommandBuffer commands = app->out.frames.commands;
    const flight view = fly(app, flown);
    txf_vulkan_record_uploads(app->vulkan, commands);
    host_begin_rendering(commands, &app->out.colour, &app->out.depth);
    host_pipeline_bind(commands, &app->pipeline, txf_vulkan_set(app->vulkan), &view);
    vkCmdDraw(commands, 2 * (CELLS + 1), CELLS, 0, 1);
    vkCmdDraw(commands, 4, 1, 0, 0);
    vkCmdEndRendering(commands);
    txf_vulkan_record_feedback(app->vulkan, commands);
    return display_end(&app->out);
}

static bool save_view(terrain *app, const char *path)
{
    enum { FLYING_FRAMES = 10 };
    const double frame_seconds = 0.1;
    for (uint64_t frame = 1; !txf_streamer_ready(app->streamer, FLYING_FRAMES); frame++) {
        double seconds = (double)frame * frame_seconds;
        if (!draw(app, seconds, fmin(seconds, FLYING_FRAMES * frame_seconds)))
            return false;
        usleep(5000); // There is no display to set the pace.
    }
    return display_save(&app->out, path);
}

static bool fly_in_window(terrain *app)
{
    while (display_stays_open(&app->out)) {
        double seconds = glfwGetTime();
        if (!draw(app, seconds, seconds))
            return false;
    }
    return true;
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
    terrain app = {
        .out = {"terrain", argc > 1 ? NULL : "texflow terrain", .width = (uint32_t)width, .height = (uint32_t)height}};
    bool done = start(&app) && (argc > 1 ? save_view(&app, argv[1]) : fly_in_window(&app));
    txf_stats stats = {0};
    if (done)
        txf_streamer_stats(app.streamer, &stats);
    stop(&app);
    if (done)
        printf("%" PRIu64 " loads made and %" PRIu64 " abandoned; %.1f MiB of pages resident, in %" PRIu32 " levels\n",
               app.maker.made, app.maker.abandoned, (double)stats.resident_bytes / (1 << 20), stats.tier_count);
    return done ? 0 : 1;
}
