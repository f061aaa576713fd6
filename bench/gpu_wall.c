// A million pictures, all in view at 1080p: the command's own pass, beside instanced quads.
#include "../tests/support/rig.h"
#include "gpu.h"
#include "vulkan/wall_pass.h"

#include <stdio.h>
#include <stdlib.h>
#include <texflow/texflow.h>

enum { PICTURES = 1000000, WIDTH = 1920, HEIGHT = 1080, MAX_RUNS = 101 };
enum { MARK_START, MARK_WALL, MARK_QUADS, MARK_COUNT };

static const uint32_t quads_vertex_code[] =
#include "gpu_wall_quads.vert.spv.h"
    ;
static const uint32_t quads_fragment_code[] =
#include "gpu_wall_quads.frag.spv.h"
    ;

typedef struct wall_rig {
    rig rig;
    host_timer timer;
    host_pipeline quads;
    host_image quads_target;
    host_buffer pixels;
    wall_pass wall;
} wall_rig;

static bool open_rig(wall_rig *test, const char *device)
{
    const txf_streamer_desc streamer = {.budget_bytes = 224 << 20, .max_textures = PICTURES, .fade_ms = TXF_NONE};
    if (!rig_open(&test->rig, (host_device_desc){.choice = device}, (txf_vulkan_desc){0}, streamer))
        return false;
    test->wall = (wall_pass){.gpu = &test->rig.gpu, .vulkan = test->rig.vulkan};
    if (!wall_pass_reserve(&test->wall, PICTURES))
        return false;
    wall_pass_place(&test->wall, 0, PICTURES, NULL);
    const host_image_desc target = {WIDTH, HEIGHT, 1, VK_FORMAT_R8G8B8A8_SRGB,
                                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    const host_pipeline_desc quads = {
        .vertex = HOST_SHADER(quads_vertex_code),
        .fragment = HOST_SHADER(quads_fragment_code),
        .colour_format = target.format,
        .shared_layout = txf_vulkan_set_layout(test->rig.vulkan),
        .push_bytes = sizeof(wall_view),
    };
    return host_timer_create(&test->rig.gpu, MARK_COUNT, &test->timer) &&
           host_image_create(&test->rig.gpu, &target, &test->quads_target) &&
           host_buffer_create(&test->rig.gpu, WIDTH * HEIGHT * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED,
                              &test->pixels) &&
           host_pipeline_create(&test->rig.gpu, &quads, &test->quads);
}

static void close_rig(wall_rig *test)
{
    wall_pass_destroy(&test->wall);
    host_pipeline_destroy(&test->rig.gpu, &test->quads);
    host_buffer_destroy(&test->rig.gpu, &test->pixels);
    host_image_destroy(&test->rig.gpu, &test->quads_target);
    host_timer_destroy(&test->rig.gpu, &test->timer);
    rig_close(&test->rig);
}

// A bright picture, unlike any other, in one of three shapes.
static txf_result put_picture(wall_rig *test, txf_texture texture)
{
    static const uint32_t sizes[][2] = {{4000, 3000}, {3000, 4000}, {6000, 4000}};
    uint32_t texels[TXF_BASE_SIZE * TXF_BASE_SIZE];
    uint32_t bits = texture.id * 0x9e3779b1U;
    uint32_t colour = 0xff606060U + (bits >> 8 & 0x7f7f7fU);
    for (uint32_t i = 0; i < TXF_BASE_SIZE * TXF_BASE_SIZE; i++)
        texels[i] = colour + (bits >> i % 32 & 1) * 0x101010U;
    uint8_t blocks[TXF_BASE_SIZE * TXF_BASE_SIZE];
    txf_encode(TXF_FORMAT_BC7_SRGB, (const uint8_t *)texels, TXF_BASE_SIZE * 4, TXF_BASE_SIZE, TXF_BASE_SIZE, blocks);
    const uint32_t *size = sizes[(bits >> 16) % 3];
    const txf_base_page page = {.width = size[0], .height = size[1], .mean = colour + 0x080808U, .data = blocks};
    return txf_texture_put_base(test->rig.streamer, texture, &page);
}

static bool fill(wall_rig *test)
{
    txf_result result = TXF_OK;
    for (uint32_t i = 0; i < PICTURES && result == TXF_OK; i++) {
        txf_texture texture;
        result =
            txf_texture_add(test->rig.streamer, &(txf_texture_desc){.source = &bench_no_source, .key = i}, &texture);
        while (result == TXF_OK && (result = put_picture(test, texture)) == TXF_ERROR_AGAIN)
            result = rig_begin(&test->rig) && rig_end(&test->rig, true) ? TXF_OK : TXF_ERROR_DEVICE;
    }
    if (result != TXF_OK)
        (void)fprintf(stderr, "texflow-bench: cannot fill the wall: %s\n", txf_result_text(result));
    // The last pages and records go up with the next frames.
    for (int frame = 0; result == TXF_OK && frame < 8; frame++)
        result = rig_begin(&test->rig) && rig_end(&test->rig, true) ? TXF_OK : TXF_ERROR_DEVICE;
    return result == TXF_OK;
}

static bool draw_both(wall_rig *test, const wall_view *view)
{
    if (!rig_begin(&test->rig))
        return false;
    VkCommandBuffer commands = test->rig.frames.commands;
    host_timer_reset(commands, &test->timer);
    host_barrier(commands);
    host_timer_mark(commands, &test->timer, MARK_START);
    if (!wall_pass_record(&test->wall, commands, view, true))
        return false;
    host_timer_mark(commands, &test->timer, MARK_WALL);
    host_barrier(commands);
    host_begin_rendering(commands, &test->quads_target, NULL);
    host_pipeline_bind(commands, &test->quads, txf_vulkan_set(test->rig.vulkan), view);
    vkCmdDraw(commands, 4, PICTURES, 0, 0);
    vkCmdEndRendering(commands);
    host_timer_mark(commands, &test->timer, MARK_QUADS);
    return rig_end(&test->rig, true);
}

// The pictures cover about two thirds of the frame, and their mean is far from both black and a blank's grey.
static bool shows_pictures(wall_rig *test, const host_image *image)
{
    if (!rig_begin(&test->rig))
        return false;
    host_image_read(test->rig.frames.commands, image, &test->pixels);
    if (!rig_end(&test->rig, true))
        return false;
    const uint8_t *pixels = test->pixels.mapped;
    uint32_t coloured = 0;
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT * 4; i += 4)
        coloured += pixels[i + 1] > 60 && pixels[i] != pixels[i + 1];
    txf_stats stats;
    txf_streamer_stats(test->rig.streamer, &stats);
    if (coloured > WIDTH * HEIGHT / 2 && stats.blank == 0 && stats.loads == 0)
        return true;
    (void)fputs("texflow-bench: the wall does not show its pictures\n", stderr);
    return false;
}

static bool measure(wall_rig *test, bench *run)
{
    wall_layout grid = layout_make(PICTURES, WIDTH, HEIGHT);
    camera eye = {.width = WIDTH, .height = HEIGHT};
    camera_fit(&eye, layout_bounds(&grid));
    const wall_view view = layout_view(&grid, &eye, 0);

    bool software = test->rig.gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    int runs = software ? (run->quick ? 1 : 5) : MAX_RUNS;
    double wall_ms[MAX_RUNS];
    double quads_ms[MAX_RUNS];
    // The first frames compile shaders, and raise a GPU's clock.
    for (int i = software ? -1 : -MAX_RUNS; i < runs; i++) {
        if (!draw_both(test, &view))
            return false;
        wall_ms[i > 0 ? i : 0] = host_timer_ms(&test->rig.gpu, &test->timer, MARK_START, MARK_WALL);
        quads_ms[i > 0 ? i : 0] = host_timer_ms(&test->rig.gpu, &test->timer, MARK_WALL, MARK_QUADS);
    }
    if (!shows_pictures(test, &test->wall.image) || !shows_pictures(test, &test->quads_target))
        return false;
    bench_report(run, (bench_row){"gpu.wall_ms", bench_quantile(wall_ms, (size_t)runs, 0.5), "ms", "instanced quads",
                                  bench_quantile(quads_ms, (size_t)runs, 0.5)});
    return true;
}

bool bench_gpu_wall(bench *run)
{
    wall_rig test = {0};
    bool measured = open_rig(&test, run->device) && fill(&test) && measure(&test, run);
    close_rig(&test);
    return measured;
}
