// materials                      circles four cubes in a window. Space holds the materials' clock, and not the camera
// materials OUT.png [SECONDS]    saves the first view with no window, with that clock held at SECONDS
//
// One pipeline draws all five materials. recipes.c makes them.
#include "display.h"
#include "recipes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/vulkan_materials.h>

enum { WIDTH = 800, HEIGHT = 320, FRAME_NS = 16666667 };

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
    display out;
    host_pipeline pipeline;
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
    host_pipeline_set_buffer(&app->out.gpu, &app->pipeline, 0,
                             &(host_buffer){.buffer = txf_vulkan_materials_buffer(app->buffer).buffer});
    return true;
}

static bool start(example *app)
{
    if (!display_open(&app->out))
        return false;
    const txf_vulkan_desc vulkan = host_vulkan_desc(&app->out.gpu);
    if (txf_vulkan_create(&vulkan, &app->vulkan) != TXF_OK)
        return false;
    const txf_streamer_desc streamer = {
        .struct_size = sizeof streamer,
        .backend = txf_vulkan_backend(app->vulkan),
        .budget_bytes = 16 << 20,
        .pool_shares[TXF_POOL_RGBA8] = 1,
        .frames_in_flight = DISPLAY_FRAMES_IN_FLIGHT,
        .fade_ms = app->out.window ? 0 : TXF_NONE,
        .threads = TXF_NONE, // Pages are only copied from memory.
    };
    const host_pipeline_desc pipeline = {
        .fragment = HOST_SHADER(fragment_code),
        .colour_format = DISPLAY_COLOUR_FORMAT,
        .shared_layout = txf_vulkan_set_layout(app->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 1,
        .push_bytes = sizeof(constants),
    };
    return txf_streamer_create(&streamer, &app->streamer) == TXF_OK &&
           host_pipeline_create(&app->out.gpu, &pipeline, &app->pipeline) && add_materials(app);
}

static void stop(example *app)
{
    display_stop(&app->out);
    txf_vulkan_materials_destroy(app->buffer);
    txf_material_table_destroy(app->table);
    txf_streamer_destroy(app->streamer);
    host_pipeline_destroy(&app->out.gpu, &app->pipeline);
    txf_vulkan_destroy(app->vulkan);
    display_close(&app->out);
}

// Materials read only the time that they are given, so holding it stops them and nothing else.
static bool draw(example *app, double camera_seconds, double material_seconds)
{
    if (!display_begin(&app->out))
        return false;
    const txf_frame frame = {app->out.frames.index, app->out.frames.retired, app->out.frames.index * FRAME_NS};
    if (txf_streamer_update(app->streamer, &frame) != TXF_OK)
        return false;
    while (txf_streamer_work(app->streamer))
        continue;
    constants view = {.size = {(float)app->out.colour.width, (float)app->out.colour.height},
                      .heading = (float)fmod(0.3 + 0.2 * camera_seconds, 2 * M_PI),
                      .swap_red = app->out.chain.blue_first};
    txf_material_time(material_seconds, view.time);

    VkCommandBuffer commands = app->out.frames.commands;
    txf_vulkan_record_uploads(app->vulkan, commands);
    txf_vulkan_materials_record(app->buffer, commands);
    host_begin_rendering(commands, &app->out.colour, NULL);
    host_pipeline_bind(commands, &app->pipeline, txf_vulkan_set(app->vulkan), &view);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    txf_vulkan_record_feedback(app->vulkan, commands);
    return display_end(&app->out);
}

static bool save_view(example *app, const char *path, double seconds)
{
    while (!txf_streamer_ready(app->streamer, 1)) {
        if (!draw(app, 0, seconds))
            return false;
    }
    return display_save(&app->out, path);
}

static void take_key(GLFWwindow *window, int key, int scancode, int action, int modifiers)
{
    (void)scancode;
    (void)modifiers;
    example *app = glfwGetWindowUserPointer(window);
    app->held ^= key == GLFW_KEY_SPACE && action == GLFW_PRESS;
}

static bool circle(example *app)
{
    glfwSetWindowUserPointer(app->out.window, app);
    glfwSetKeyCallback(app->out.window, take_key);
    double material_seconds = 0;
    double last = glfwGetTime();
    while (display_stays_open(&app->out)) {
        double now = glfwGetTime();
        material_seconds += app->held ? 0 : now - last;
        last = now;
        if (!draw(app, now, material_seconds))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    double seconds = strtod(argc > 2 ? argv[2] : "0", &rest);
    if (argc > 3 || (argc > 1 && argv[1][0] == '-') || *rest || !isfinite(seconds)) {
        (void)fputs("usage: materials [OUT.png [SECONDS]]\n", stderr);
        return 2;
    }
    example app = {.out = {"materials", argc > 1 ? NULL : "texflow materials: Space holds the clock", .width = WIDTH,
                           .height = HEIGHT}};
    bool done = start(&app) && (argc > 1 ? save_view(&app, argv[1], seconds) : circle(&app));
    stop(&app);
    return done ? 0 : 1;
}
