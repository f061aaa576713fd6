// Materials on the GPU: how well they agree with the CPU, and the time of a 1080p frame with streaming and feedback.
// A frame must agree with the CPU too, or its time is not reported. A CPU device draws a small frame, and says so.
#include "../tests/material_gpu/prober.h"
#include "../tests/material_gpu/samples.h"
#include "../tests/support/numbers.h"
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MATERIALS = 1000, SQUARE = 32, MAX_RUNS = 101, MAX_SETTLING_FRAMES = 200, CHECKED_PIXELS = 2000, MAPS = 3 };

static const uint32_t compute_code[] =
#include "material_gpu.comp.spv.h"
    ;
static const uint32_t fragment_code[] =
#include "material_gpu.frag.spv.h"
    ;
static const uint32_t three_maps_code[] =
#include "three_maps.comp.spv.h"
    ;

// Texels to a pixel: between levels 0 and 1, and turned a little.
static const float texel_step[2] = {1.35F, 0.4F};

// What the encoder makes of an ordinary material: 22 inputs, and 28.
static const trained_shape at_8_bits = {.planes = 6, .tapped = 3, .hidden = 16, .channels = 8};
static const trained_shape at_4_bits = {.planes = 6, .tapped = 4, .hidden = 16, .channels = 8};

typedef struct constants {
    float along_x[2], along_y[2];
    uint32_t first_id, count, squares_across;
} constants;

typedef struct gallery {
    material_prober prober;
    bool on_cpu;
    host_image target, maps[MAPS];
    VkSampler sampler;
    host_buffer pixels, blocks;
    host_timer timer;
    txf_material *materials[MATERIALS];
    constants view;
} gallery;

static bool open_gallery(gallery *shown, bench *run, const char *note)
{
    const host_device *gpu = &shown->prober.rig.gpu;
    if (!material_prober_open(&shown->prober, (host_device_desc){.choice = run->device}, PROBE_NO_SHADER))
        return false;
    shown->on_cpu = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const host_image_desc target = {shown->on_cpu ? 256 : 1920, shown->on_cpu ? 128 : 1080, 1, VK_FORMAT_R8G8B8A8_UNORM,
                                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                        VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    char text[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE + 32];
    (void)snprintf(text, sizeof text, "%ux%u on %s", target.width, target.height, gpu->properties.deviceName);
    bench_note(run, note, text);
    shown->view.squares_across = target.width / SQUARE;
    return host_image_create(gpu, &target, &shown->target) && host_timer_create(gpu, 2, &shown->timer) &&
           host_buffer_create(gpu, (VkDeviceSize)target.width * target.height * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                              HOST_MEMORY_MAPPED, &shown->pixels);
}

static void close_gallery(gallery *shown)
{
    const host_device *gpu = &shown->prober.rig.gpu;
    host_frames_destroy(&shown->prober.rig.frames);
    host_image_destroy(gpu, &shown->target);
    for (int i = 0; i < MAPS; i++)
        host_image_destroy(gpu, &shown->maps[i]);
    if (shown->sampler)
        vkDestroySampler(gpu->device, shown->sampler, NULL);
    host_buffer_destroy(gpu, &shown->pixels);
    host_buffer_destroy(gpu, &shown->blocks);
    host_timer_destroy(gpu, &shown->timer);
    material_prober_close(&shown->prober);
    for (int i = 0; i < MATERIALS; i++)
        txf_material_destroy(shown->materials[i]);
}

// Its id is `index`.
static bool add_material(gallery *shown, uint32_t index, txf_material *material)
{
    txf_gpu_material added;
    shown->materials[index] = material;
    return material &&
           txf_material_table_add(shown->prober.table, material, TXF_IMAGES_STREAMED, &added, NULL) == TXF_OK;
}

static void show(gallery *shown, uint32_t first_id, uint32_t count, uint32_t size)
{
    float along = texel_step[0] / (float)size;
    float across = texel_step[1] / (float)size;
    shown->view = (constants){{along, across}, {-across, along}, first_id, count, shown->view.squares_across};
}

// The time of the pass alone, or NaN.
static double draw(gallery *shown, const host_pipeline *pipeline, bool read)
{
    rig *frame = &shown->prober.rig;
    if (!rig_begin(frame))
        return (double)NAN;
    VkCommandBuffer commands = frame->frames.commands;
    bool compute = pipeline->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE;
    txf_vulkan_materials_record(shown->prober.materials, commands);
    host_timer_reset(commands, &shown->timer);
    host_image_reset(commands, &shown->target);
    host_barrier(commands);
    if (!compute)
        host_begin_rendering(commands, &shown->target, NULL);
    host_timer_mark(commands, &shown->timer, 0);
    host_pipeline_bind(commands, pipeline, txf_vulkan_set(frame->vulkan), &shown->view);
    if (compute) {
        vkCmdDispatch(commands, shown->target.width / 8, shown->target.height / 8, 1);
    } else {
        vkCmdDraw(commands, 3, 1, 0, 0);
        vkCmdEndRendering(commands);
    }
    host_timer_mark(commands, &shown->timer, 1);
    if (read)
        host_image_read(commands, &shown->target, &shown->pixels);
    return rig_end(frame, true) ? host_timer_ms(&frame->gpu, &shown->timer, 0, 1) : (double)NAN;
}

// The mean difference of some pixels from the CPU's, in 255ths.
static double disagreement(const gallery *shown)
{
    const constants *view = &shown->view;
    uint64_t random = 1;
    double sum = 0;
    for (int i = 0; i < CHECKED_PIXELS; i++) {
        uint32_t x = test_below(&random, shown->target.width);
        uint32_t y = test_below(&random, shown->target.height);
        const txf_point at = {x * (double)view->along_x[0] + y * (double)view->along_y[0],
                              x * (double)view->along_x[1] + y * (double)view->along_y[1], 3.25,
                              log2(hypot((double)texel_step[0], (double)texel_step[1]))};
        uint32_t id = view->first_id + (x / SQUARE + y / SQUARE * view->squares_across) % view->count;
        txf_surface s = txf_material_surface(shown->materials[id], &at);
        const float orm[3] = {s.occlusion, s.roughness, s.metallic};
        const uint8_t *pixel = (const uint8_t *)shown->pixels.mapped + ((size_t)y * shown->target.width + x) * 4;
        for (int c = 0; c < 3; c++) {
            double expected = 0.25 * (double)(s.base_colour[c] + s.normal[c] + orm[c] + s.emissive[c]);
            sum += fabs(255 * fmin(fmax(expected, 0), 1) - pixel[c]);
        }
    }
    return sum / (3 * CHECKED_PIXELS);
}

static double median_ms(gallery *shown, const host_pipeline *pipeline)
{
    const rig *frame = &shown->prober.rig;
    uint64_t since = frame->frames.index + 1;
    for (int i = 0; i < MAX_SETTLING_FRAMES && (i == 0 || !txf_streamer_ready(frame->streamer, since)); i++)
        draw(shown, pipeline, false);
    int runs = shown->on_cpu ? 1 : MAX_RUNS;
    double times[MAX_RUNS];
    // The first frames raise a GPU's clock.
    for (int i = shown->on_cpu ? 0 : -runs; i < runs; i++)
        times[i > 0 ? i : 0] = draw(shown, pipeline, i == runs - 1);
    return bench_quantile(times, (size_t)runs, 0.5);
}

// NaN if it could not be measured.
static double time_shader(gallery *shown, host_pipeline_desc desc, bool of_maps)
{
    const host_device *gpu = &shown->prober.rig.gpu;
    uint32_t formats = txf_material_table_measure(shown->prober.table).formats;
    const VkSpecializationMapEntry entry = {.size = sizeof formats};
    const VkSpecializationInfo constant = {1, &entry, sizeof formats, &formats};
    desc.specialization = &constant;
    desc.colour_format = VK_FORMAT_R8G8B8A8_UNORM;
    desc.shared_layout = txf_vulkan_set_layout(shown->prober.rig.vulkan);
    desc.push_bytes = sizeof(constants);
    desc.bindings[desc.binding_count++] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    desc.bindings[desc.binding_count++] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    for (int i = 0; of_maps && i < MAPS; i++)
        desc.bindings[desc.binding_count++] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    host_pipeline pipeline;
    if (!host_pipeline_create(gpu, &desc, &pipeline))
        return (double)NAN;
    host_buffer table = material_prober_table(&shown->prober);
    host_pipeline_set_buffer(gpu, &pipeline, 0, &table);
    host_pipeline_set_image(gpu, &pipeline, 1, &shown->target, VK_NULL_HANDLE);
    for (uint32_t i = 0; of_maps && i < MAPS; i++)
        host_pipeline_set_image(gpu, &pipeline, 2 + i, &shown->maps[i], shown->sampler);
    double time = median_ms(shown, &pipeline);
    host_pipeline_destroy(gpu, &pipeline);
    double error = of_maps ? 0 : disagreement(shown);
    if (error < 1)
        return time;
    (void)fprintf(stderr, "texflow-bench: a frame of materials is %.1f/255 from the CPU's on average\n", error);
    return (double)NAN;
}

static bool report(bench *run, bench_row row)
{
    if (!isfinite(row.value) || !isfinite(row.baseline)) {
        (void)fprintf(stderr, "texflow-bench: %s could not be measured\n", row.name);
        return false;
    }
    bench_report(run, row);
    return true;
}

// `row` has the name and the baseline. On a CPU device a quick run has no time to compile `fragment_name`'s shader.
static bool report_times(gallery *shown, bench *run, bench_row row, const char *fragment_name)
{
    row.unit = "ms";
    row.value = time_shader(shown, (host_pipeline_desc){.compute = HOST_SHADER(compute_code)}, false);
    if (!report(run, row))
        return false;
    if (!fragment_name || (shown->on_cpu && run->quick))
        return true;
    double time = time_shader(shown, (host_pipeline_desc){.fragment = HOST_SHADER(fragment_code)}, false);
    return report(run, (bench_row){.name = fragment_name, .value = time, .unit = "ms"});
}

static bool report_errors(bench *run)
{
    const host_device_desc device = {.choice = run->device};
    material_prober prober;
    bool measured = material_prober_open(&prober, device, PROBE_TABLE_PROGRAMS) &&
                    report(run, (bench_row){.name = "material.parity_error",
                                            .value = material_parity_error(&prober, 1, MATERIALS),
                                            .unit = "relative"});
    material_prober_close(&prober);
    bool opened = material_prober_open(&prober, device, PROBE_STREAMED_PROGRAMS);
    // The second adds the device's own way of decoding the values between a block's end points.
    const char *const names[] = {"material.filter_error", "material.block_error"};
    for (int i = 0; i < 2; i++)
        measured &= opened && report(run, (bench_row){.name = names[i],
                                                      .value = 255 * material_filter_error(&prober, 1, i == 0),
                                                      .unit = "255ths"});
    material_prober_close(&prober);
    return measured;
}

bool bench_material_gpu(bench *run)
{
    enum { SIZE = 64 };
    bool measured = report_errors(run);
    gallery shown = {0};
    uint64_t random = 1;
    bool made = open_gallery(&shown, run, "material.gpu_frame");
    for (uint32_t i = 0; made && i < MATERIALS; i++)
        made = add_material(&shown, i, sample_scene_material(&random, i, SIZE));
    show(&shown, 0, MATERIALS, SIZE);
    measured &= made && report_times(&shown, run, (bench_row){.name = "material.gpu_ms"}, "material.gpu_fragment_ms");
    close_gallery(&shown);
    return measured;
}

// BC1, BC5 and BC1, with all their levels. Any bytes are valid blocks.
static bool make_maps(gallery *shown, uint32_t size)
{
    static const VkFormat formats[MAPS] = {VK_FORMAT_BC1_RGB_SRGB_BLOCK, VK_FORMAT_BC5_UNORM_BLOCK,
                                           VK_FORMAT_BC1_RGB_UNORM_BLOCK};
    const VkSamplerCreateInfo trilinear = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = VK_FILTER_LINEAR,
        .minFilter = VK_FILTER_LINEAR,
        .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
        .maxLod = VK_LOD_CLAMP_NONE,
    };
    rig *frame = &shown->prober.rig;
    size_t bytes = (size_t)size * size;
    if (!host_check(vkCreateSampler(frame->gpu.device, &trilinear, NULL, &shown->sampler), "make a sampler") ||
        !host_buffer_create(&frame->gpu, bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, HOST_MEMORY_MAPPED, &shown->blocks) ||
        !rig_begin(frame))
        return false;
    uint64_t random = 1;
    for (size_t i = 0; i < bytes / sizeof random; i++)
        ((uint64_t *)shown->blocks.mapped)[i] = test_random(&random);
    for (int i = 0; i < MAPS; i++) {
        const host_image_desc desc = {size, size, txf_full_level_count(size, size), formats[i],
                                      VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        if (!host_image_create(&frame->gpu, &desc, &shown->maps[i]))
            return false;
        host_image_reset(frame->frames.commands, &shown->maps[i]);
        for (uint32_t level = 0; level < desc.levels; level++) {
            const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                                              .imageExtent = {size >> level, size >> level, 1}};
            vkCmdCopyBufferToImage(frame->frames.commands, shown->blocks.buffer, shown->maps[i].image,
                                   VK_IMAGE_LAYOUT_GENERAL, 1, &region);
        }
    }
    return rig_end(frame, true);
}

bool bench_encode_gpu(bench *run)
{
    gallery shown = {0};
    uint64_t random = 1;
    bool measured = open_gallery(&shown, run, "encode.decode_frame");
    uint32_t size = shown.on_cpu ? 256 : 2048;
    show(&shown, 0, 1, size);
    measured = measured && make_maps(&shown, size) &&
               add_material(&shown, 0, sample_trained_material(&random, size, at_8_bits));
    bench_row row = {.name = "encode.decode_ms", .baseline_name = "three BC textures"};
    if (measured)
        row.baseline = time_shader(&shown, (host_pipeline_desc){.compute = HOST_SHADER(three_maps_code)}, true);
    measured = measured && report_times(&shown, run, row, "encode.decode_fragment_ms");
    if (measured && !shown.on_cpu) {
        show(&shown, 1, 1, size);
        row.name = "encode.decode_4_bits_ms";
        measured = add_material(&shown, 1, sample_trained_material(&random, size, at_4_bits)) &&
                   report_times(&shown, run, row, NULL);
    }
    close_gallery(&shown);
    return measured;
}
