#include "wall/wall.h"

#include "cli/message.h"
#include "cli/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB (UINT64_C(1) << 20)

// In the order of --backend's choices.
static const renderer_api *const renderers[] = {&vulkan_renderer};

const command_option *const wall_options[] = {
    &option_output,  &option_frame_size, &option_focus,    &option_region, &option_include,
    &option_exclude, &option_background, &option_budget,   &option_hold,   &option_backend,
    &option_device,  &option_stats,      &option_validate, NULL,
};

const char *wall_check_settings(const settings *given)
{
    if (given->paths.count == 0)
        return "name at least one image or folder";
    return given->region.width > 0 && !given->focus ? "--region needs --focus, to say of which image" : NULL;
}

const renderer_api *wall_renderer_api(const settings *given)
{
    return renderers[given->backend - 1];
}

uint64_t wall_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static double elapsed_ms(const wall *scene)
{
    return (double)(wall_clock_ns() - scene->start_ns) * 1e-6;
}

bool wall_open(wall *scene, const settings *given)
{
    *scene = (wall){.given = given, .start_ns = wall_clock_ns()};
    if (!collection_scan(&given->paths, &given->include, &given->exclude, &scene->found))
        return false;
    if (scene->found.count == 0)
        return complain("found no images in %s%s", given->paths.words[0],
                        given->paths.count > 1 ? " or the other paths" : "");
    if (given->output) {
        uint32_t source = collection_find_file(&scene->found, given->output);
        if (source != TXF_NONE)
            return complain(
                "will not write over %s, which is one of the images. Choose another output, or --exclude it",
                scene->found.pictures[source].path);
        if (!output_check(given->output))
            return false;
    }
    if (given->focus) {
        scene->aim = AIM_PICTURE;
        scene->region = given->region;
        scene->focus = collection_find(&scene->found, given->focus);
        if (scene->focus == TXF_NONE)
            return complain("no image is called %s. A name is the path below the folder, such as %s", given->focus,
                            scene->found.pictures[0].name);
    }
    return true;
}

// A frame needs about 6 bytes a pixel at worst, and as much again keeps what was just seen. A picture's record and
// base page take 96 bytes, and base pages may have half of the budget.
static uint64_t default_budget(uint32_t count, frame_size largest)
{
    uint64_t bytes = 24 * MIB + UINT64_C(16) * largest.width * largest.height + UINT64_C(1024) * count;
    return bytes < 224 * MIB ? bytes / MIB * MIB : 224 * MIB;
}

static bool add_pictures(wall *scene)
{
    scene->textures = calloc(scene->found.count, sizeof *scene->textures);
    txf_result result = scene->textures ? TXF_OK : TXF_ERROR_MEMORY;
    for (uint32_t i = 0; result == TXF_OK && i < scene->found.count; i++) {
        txf_texture_desc desc = {.mean = 0xff303030, .planes[0].format = scene->output->format};
        result = txf_images_describe(scene->images, scene->found.pictures[i].path, &desc);
        if (result == TXF_OK)
            result = txf_texture_add(scene->streamer, &desc, &scene->textures[i]);
    }
    return result == TXF_OK ||
           complain("cannot take %" PRIu32 " images: %s", scene->found.count, txf_result_text(result));
}

bool wall_start(wall *scene, struct GLFWwindow *window, frame_size size, frame_size largest, txf_streamer_desc desc)
{
    const settings *given = scene->given;
    scene->output = wall_renderer_api(given)->open(given, window);
    if (!scene->output)
        return false;
    scene->device_ms = elapsed_ms(scene);
    if (size.width > scene->output->largest_frame || size.height > scene->output->largest_frame)
        return complain("a frame on %s is at most %" PRIu32 " pixels a side", scene->output->device,
                        scene->output->largest_frame);
    scene->eye = (camera){.width = size.width, .height = size.height, .scale = 1};
    scene->grid = layout_make(scene->found.count, size.width, size.height);

    txf_result result = txf_images_create(
        &(txf_images_desc){.struct_size = sizeof(txf_images_desc), .log = message_log()}, &scene->images);
    if (result != TXF_OK)
        return complain("cannot start the decoders: %s", txf_result_text(result));
    desc.struct_size = sizeof desc;
    desc.backend = scene->output->backend;
    desc.budget_bytes = given->budget_mib ? given->budget_mib * MIB : default_budget(scene->found.count, largest);
    desc.pool_shares[txf_format_pool(scene->output->format)] = 1;
    desc.max_textures = scene->found.count;
    desc.max_loads = 4096; // Small files finish in thousands while one slow frame runs.
    desc.frames_in_flight = RENDERER_FRAMES_IN_FLIGHT;
    desc.log = message_log();
    result = txf_streamer_create(&desc, &scene->streamer);
    if (result != TXF_OK)
        return complain("cannot stream %" PRIu32 " images with --budget %" PRIu64 ": %s", scene->found.count,
                        desc.budget_bytes / MIB, txf_result_text(result));
    return add_pictures(scene);
}

bool wall_close(wall *scene)
{
    bool sound = !scene->output || scene->output->api->finish(scene->output);
    txf_streamer_destroy(scene->streamer);
    txf_images_destroy(scene->images);
    if (scene->output)
        sound &= scene->output->api->close(scene->output);
    free(scene->textures);
    collection_free(&scene->found);
    return sound;
}

frame_size wall_picture_size(const wall *scene, uint32_t index)
{
    txf_texture_status status = {0};
    (void)txf_texture_query(scene->streamer, scene->textures[index], &status);
    return (frame_size){status.width, status.height};
}

static void aim_at_picture(wall *scene)
{
    camera *eye = &scene->eye;
    frame_size size = wall_picture_size(scene, scene->focus);
    if (size.width == 0) {
        // Until its shape is known it fills the frame, so that no neighbour is decoded for nothing.
        rectangle square = layout_picture(&scene->grid, scene->focus, 1, 1);
        camera_fit(eye, square);
        eye->scale = fmax(eye->width, eye->height) / square.width;
        return;
    }
    rectangle shown = layout_picture(&scene->grid, scene->focus, size.width, size.height);
    const txf_rect *region = &scene->region;
    double texel = shown.width / size.width;
    if (region->width > 0)
        shown = (rectangle){shown.x + region->x * texel, shown.y + region->y * texel, region->width * texel,
                            region->height * texel};
    camera_fit(eye, shown);
}

static wall_view present_view(wall *scene)
{
    if (scene->aim == AIM_WHOLE) {
        scene->grid = layout_make(scene->found.count, scene->eye.width, scene->eye.height);
        camera_fit(&scene->eye, layout_bounds(&scene->grid));
    } else if (scene->aim == AIM_PICTURE) {
        aim_at_picture(scene);
    }
    return layout_view(&scene->grid, &scene->eye, scene->given->background);
}

static bool was_drawn(const wall *scene, const wall_view *view)
{
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): the shader gets these bits.
    return memcmp(view, &scene->drawn, sizeof *view) == 0;
}

bool wall_frame(wall *scene, frame_kind kind, uint64_t time_ns)
{
    renderer *output = scene->output;
    txf_frame frame = {.time_ns = time_ns};
    if (!output->api->begin(output, &frame))
        return false;
    txf_result result = txf_streamer_update(scene->streamer, &frame);
    if (result != TXF_OK)
        return complain("cannot go on streaming: %s", txf_result_text(result));
    txf_streamer_stats(scene->streamer, &scene->stats);

    wall_view view = present_view(scene);
    if (!was_drawn(scene, &view))
        scene->still = frame.index;
    scene->drawn = view;
    if (!output->api->draw(output, view, kind, &scene->again))
        return false;
    if (scene->frames++ > 0)
        return true;
    bool finished = output->api->finish(output);
    scene->first_frame_ms = elapsed_ms(scene);
    return finished;
}

bool wall_moved(wall *scene)
{
    wall_view view = present_view(scene);
    return !was_drawn(scene, &view) || scene->again;
}

bool wall_ready(wall *scene)
{
    if (wall_moved(scene) || !txf_streamer_ready(scene->streamer, scene->still))
        return false;
    if (scene->ready_ms == 0)
        scene->ready_ms = elapsed_ms(scene);
    return true;
}

bool wall_work(wall *scene, uint64_t budget_ns)
{
    uint64_t end = wall_clock_ns() + budget_ns;
    while (txf_streamer_work(scene->streamer)) {
        if (wall_clock_ns() >= end)
            return true;
    }
    return false;
}
