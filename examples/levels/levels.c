// levels OUT.png IMAGE...: walks down a corridor of 64 pictures through 16 MiB, with shaders that know nothing of
// texflow. The survey says how large each picture is on screen, and each is an ordinary mipmapped image.
#include "host.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <texflow/images.h>
#include <texflow/survey.h>
#include <texflow/texflow.h>
#include <time.h>

enum { WIDTH = 640, HEIGHT = 360, PICTURES = 64, STEPS = 48 };

static const uint32_t vertex_code[] =
#include "picture.vert.spv.h"
    ;
static const uint32_t fragment_code[] =
#include "picture.frag.spv.h"
    ;

// The host's own layout. The survey reads it in place.
typedef struct picture {
    float x, y, z, radius, uv_density;
    uint32_t material;
    VkDescriptorSet set;
} picture;

typedef struct corridor {
    host_device gpu;
    host_frames frames;
    host_image target;
    host_buffer readback;
    host_pipeline pipeline;
    VkSampler sampler;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool sets;

    txf_vulkan *vulkan;
    txf_streamer *streamer;
    txf_images *images;
    txf_survey *survey;
    picture pictures[PICTURES];          // By texture id.
    txf_texture materials[1 + PICTURES]; // One texture each. Material 0 means none.
} corridor;

static bool start_streaming(corridor *c, char **paths, uint32_t path_count)
{
    txf_vulkan_desc vulkan = host_vulkan_desc(&c->gpu);
    if (txf_vulkan_create(&vulkan, &c->vulkan) != TXF_OK)
        return false;
    // With only a level_share there are no pools, and no feedback to record.
    txf_streamer_desc streamer = {.struct_size = sizeof streamer,
                                  .backend = txf_vulkan_backend(c->vulkan),
                                  .budget_bytes = 16 << 20,
                                  .level_share = 1};
    if (txf_streamer_create(&streamer, &c->streamer) != TXF_OK ||
        txf_survey_create(c->streamer, &c->survey) != TXF_OK ||
        txf_images_create(&(txf_images_desc){.struct_size = sizeof(txf_images_desc)}, &c->images) != TXF_OK)
        return false;
    for (uint32_t i = 0; i < PICTURES; i++) {
        txf_texture_desc texture = {.kind = TXF_WHOLE_LEVELS};
        if (txf_images_describe(c->images, paths[i % path_count], &texture) != TXF_OK ||
            txf_texture_add(c->streamer, &texture, &c->materials[1 + i]) != TXF_OK)
            return false;
        c->pictures[i] = (picture){i % 2 ? 1.5F : -1.5F, 0, 1.25F * (float)i, sqrtf(2), 2, .material = 1 + i};
    }
    return true;
}

static bool survey(corridor *c, float eye_z)
{
    const picture *first = c->pictures;
    txf_view view = {.eye = {0, 0, eye_z},
                     .forward = {0, 0, 1},
                     .up = {0, 1, 0},
                     .fov_y = (float)M_PI / 2,
                     .width = WIDTH,
                     .height = HEIGHT};
    txf_drawables drawables = {.count = PICTURES,
                               .x = {&first->x, sizeof *first},
                               .y = {&first->y, sizeof *first},
                               .z = {&first->z, sizeof *first},
                               .radius = {&first->radius, sizeof *first},
                               .material = {&first->material, sizeof *first},
                               .uv_density = {&first->uv_density, sizeof *first}};
    txf_scene scene = {&view, 1, &drawables, 1, {.count = 1 + PICTURES, .slots = 1, .textures = {c->materials, 0}}};
    return txf_survey_update(c->survey, &scene) == TXF_OK;
}

// This host has one frame in flight. With more, keep a set for each, and write each when its turn comes.
static void bind_changed_views(const corridor *c)
{
    uint32_t count = 0;
    const uint32_t *ids = txf_streamer_changed_views(c->streamer, &count);
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorImageInfo image = {c->sampler, txf_vulkan_view(c->vulkan, ids[i]),
                                       VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = c->pictures[ids[i]].set,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                      .pImageInfo = &image};
        vkUpdateDescriptorSets(c->gpu.device, 1, &write, 0, NULL);
    }
}

static void draw(const corridor *c, float eye_z)
{
    VkCommandBuffer commands = c->frames.commands;
    host_image_reset(commands, &c->target);
    host_begin_rendering(commands, &c->target, NULL);
    for (const picture *each = c->pictures; each < c->pictures + PICTURES; each++) {
        float push[] = {each->x, each->y, each->z - eye_z, (float)WIDTH / HEIGHT};
        host_pipeline_bind(commands, &c->pipeline, each->set, push);
        vkCmdDraw(commands, 4, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
    host_image_read(commands, &c->target, &c->readback);
}

// Walks for STEPS frames, and then stands until the view is sharp.
static bool walk(corridor *c)
{
    host_frames *frames = &c->frames;
    while (frames->index < STEPS || !txf_streamer_ready(c->streamer, STEPS)) {
        if (!host_frames_begin(frames))
            return false;
        float eye_z = 0.4F * (float)(frames->index < STEPS ? frames->index : STEPS);
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        txf_frame frame = {frames->index, frames->retired, (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec};
        if (!survey(c, eye_z) || txf_streamer_update(c->streamer, &frame) != TXF_OK)
            return false;
        bind_changed_views(c);
        txf_vulkan_record_uploads(c->vulkan, frames->commands);
        draw(c, eye_z);
        if (!host_frames_submit(frames, VK_NULL_HANDLE, VK_NULL_HANDLE))
            return false;
    }
    return host_frames_finish(frames);
}

// From here on, all is what any renderer has.
static bool make_sets(corridor *c)
{
    VkDevice device = c->gpu.device;
    VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = VK_FILTER_LINEAR,
                                   .minFilter = VK_FILTER_LINEAR,
                                   .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .maxLod = VK_LOD_CLAMP_NONE};
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                            VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
                                              &binding};
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, PICTURES};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, PICTURES, 1, &size};
    bool made = host_check(vkCreateSampler(device, &sampler, NULL, &c->sampler), "make a sampler") &&
                host_check(vkCreateDescriptorSetLayout(device, &layout, NULL, &c->set_layout), "make a set layout") &&
                host_check(vkCreateDescriptorPool(device, &pool, NULL, &c->sets), "make a descriptor pool");
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, c->sets, 1,
                                       &c->set_layout};
    for (uint32_t i = 0; made && i < PICTURES; i++)
        made = host_check(vkAllocateDescriptorSets(device, &set, &c->pictures[i].set), "make a descriptor set");
    return made;
}

static bool make_renderer(corridor *c)
{
    host_image_desc target = {WIDTH, HEIGHT, 1, VK_FORMAT_R8G8B8A8_SRGB,
                              VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    if (!make_sets(c))
        return false;
    host_pipeline_desc pipeline = {.vertex = HOST_SHADER(vertex_code),
                                   .fragment = HOST_SHADER(fragment_code),
                                   .colour_format = target.format,
                                   .shared_layout = c->set_layout,
                                   .push_bytes = 4 * sizeof(float)};
    return host_frames_create(&c->gpu, 1, &c->frames) && host_image_create(&c->gpu, &target, &c->target) &&
           host_buffer_create(&c->gpu, WIDTH * HEIGHT * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED,
                              &c->readback) &&
           host_pipeline_create(&c->gpu, &pipeline, &c->pipeline);
}

static bool save(const corridor *c, const char *path)
{
    txf_stats stats;
    txf_streamer_stats(c->streamer, &stats);
    if (stats.failed > 0) // The streamer has said why.
        return false;
    png_image png = {.version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&png, path, 0, c->readback.mapped, 0, NULL))
        return true;
    (void)fprintf(stderr, "levels: %s: %s\n", path, png.message);
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: levels OUT.png IMAGE...\n", stderr);
        return 2;
    }
    corridor c = {0};
    if (!host_device_create(&c.gpu, &(host_device_desc){0}))
        return 1;
    bool ok = start_streaming(&c, argv + 2, (uint32_t)argc - 2) && make_renderer(&c) && walk(&c) && save(&c, argv[1]);

    host_frames_destroy(&c.frames);
    txf_survey_destroy(c.survey);
    txf_streamer_destroy(c.streamer);
    txf_images_destroy(c.images);
    txf_vulkan_destroy(c.vulkan);
    host_pipeline_destroy(&c.gpu, &c.pipeline);
    host_buffer_destroy(&c.gpu, &c.readback);
    host_image_destroy(&c.gpu, &c.target);
    vkDestroyDescriptorPool(c.gpu.device, c.sets, NULL);
    vkDestroyDescriptorSetLayout(c.gpu.device, c.set_layout, NULL);
    vkDestroySampler(c.gpu.device, c.sampler, NULL);
    host_device_destroy(&c.gpu);
    return ok ? 0 : 1;
}
