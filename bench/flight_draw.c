#include "flight_draw.h"

#include <math.h>

enum { LATE_WORDS = WORLD_QUADS * WORLD_PAGE_WORDS, LATE_BYTES = LATE_WORDS * sizeof(uint32_t) };

static const uint32_t vertex_code[] =
#include "flight.vert.spv.h"
    ;
static const uint32_t depth_code[] =
#include "flight_depth.frag.spv.h"
    ;
static const uint32_t feedback_code[] =
#include "flight.frag.spv.h"
    ;
static const uint32_t pages_code[] =
#include "flight_pages.frag.spv.h"
    ;
static const uint32_t levels_code[] =
#include "flight_levels.frag.spv.h"
    ;

typedef struct constants {
    float eye[3], bias;
    float scale[2], near_plane, far_plane;
    float forward[2];
} constants;

static bool make_texture_sets(flight_painter *painter)
{
    VkDevice device = painter->rig->gpu.device;
    VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = VK_FILTER_LINEAR,
                                   .minFilter = VK_FILTER_LINEAR,
                                   .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                   .maxLod = VK_LOD_CLAMP_NONE};
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                            VK_SHADER_STAGE_FRAGMENT_BIT, &painter->sampler};
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = WORLD_QUADS,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){binding.descriptorType, WORLD_QUADS}};
    bool made =
        host_check(vkCreateSampler(device, &sampler, NULL, &painter->sampler), "make a sampler") &&
        host_check(vkCreateDescriptorSetLayout(device, &layout, NULL, &painter->texture_layout), "make a set layout") &&
        host_check(vkCreateDescriptorPool(device, &pool, NULL, &painter->pool), "make a descriptor pool");
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, painter->pool, 1,
                                       &painter->texture_layout};
    for (uint32_t id = 0; made && id < WORLD_QUADS; id++)
        made = host_check(vkAllocateDescriptorSets(device, &set, &painter->sets[id]), "make a descriptor set");
    return made;
}

static bool make_pass(flight_painter *painter, host_shader fragment, host_pipeline *out)
{
    const host_device *gpu = &painter->rig->gpu;
    host_pipeline_desc desc = {
        .vertex = HOST_SHADER(vertex_code),
        .fragment = fragment,
        .colour_format = VK_FORMAT_R8G8B8A8_SRGB,
        .depth_format = VK_FORMAT_D32_SFLOAT,
        .keeps_colour = out == &painter->depth_pass,
        .keeps_depth = out == &painter->colour_pass,
        .shared_layout = painter->pool ? painter->texture_layout : txf_vulkan_set_layout(painter->rig->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 2,
        .push_bytes = sizeof(constants),
    };
    if (!host_pipeline_create(gpu, &desc, out))
        return false;
    host_pipeline_set_buffer(gpu, out, 0, &painter->quads);
    host_pipeline_set_buffer(gpu, out, 1, &painter->late);
    return true;
}

bool flight_painter_open(flight_painter *painter, const rig *on, flight_sampling sampling, uint32_t width,
                         uint32_t height)
{
    const host_device *gpu = &on->gpu;
    const host_shader shaders[] = {HOST_SHADER(feedback_code), HOST_SHADER(pages_code), HOST_SHADER(levels_code)};
    host_image_desc colour = {width, height, 1, VK_FORMAT_R8G8B8A8_SRGB,
                              VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    host_image_desc depth = {width, height, 1, VK_FORMAT_D32_SFLOAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    painter->rig = on;
    return host_image_create(gpu, &colour, &painter->colour) && host_image_create(gpu, &depth, &painter->depth) &&
           host_buffer_create(gpu, WORLD_QUADS * sizeof(world_quad), usage, HOST_MEMORY_MAPPED, &painter->quads) &&
           host_buffer_create(gpu, LATE_BYTES, usage, HOST_MEMORY_DEVICE, &painter->late) &&
           host_buffer_create(gpu, LATE_BYTES, usage, HOST_MEMORY_MAPPED, &painter->late_copy) &&
           host_buffer_create(gpu, (size_t)width * height * 4, usage, HOST_MEMORY_MAPPED, &painter->pixels) &&
           (sampling != FLIGHT_LEVELS || make_texture_sets(painter)) &&
           make_pass(painter, HOST_SHADER(depth_code), &painter->depth_pass) &&
           make_pass(painter, shaders[sampling], &painter->colour_pass);
}

void flight_painter_close(flight_painter *painter)
{
    if (!painter->rig)
        return;
    const host_device *gpu = &painter->rig->gpu;
    host_pipeline_destroy(gpu, &painter->depth_pass);
    host_pipeline_destroy(gpu, &painter->colour_pass);
    vkDestroyDescriptorPool(gpu->device, painter->pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, painter->texture_layout, NULL);
    vkDestroySampler(gpu->device, painter->sampler, NULL);
    host_buffer_destroy(gpu, &painter->quads);
    host_buffer_destroy(gpu, &painter->late);
    host_buffer_destroy(gpu, &painter->late_copy);
    host_buffer_destroy(gpu, &painter->pixels);
    host_image_destroy(gpu, &painter->colour);
    host_image_destroy(gpu, &painter->depth);
}

void flight_painter_bind_changes(const flight_painter *painter)
{
    uint32_t count = 0;
    const uint32_t *ids = txf_streamer_changed_views(painter->rig->streamer, &count);
    for (const uint32_t *id = ids; count > 0; id++, count--) {
        if (*id >= WORLD_QUADS)
            continue;
        VkDescriptorImageInfo image = {.imageView = txf_vulkan_view(painter->rig->vulkan, *id),
                                       .imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = painter->sets[*id],
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                      .pImageInfo = &image};
        vkUpdateDescriptorSets(painter->rig->gpu.device, 1, &write, 0, NULL);
    }
}

// Depth comes first, so that a hidden surface neither requests pages nor counts them as late.
void flight_painter_draw(const flight_painter *painter, const world *scene, const txf_view *view, float bias)
{
    VkCommandBuffer commands = painter->rig->frames.commands;
    world_quad *quads = painter->quads.mapped;
    uint32_t count = world_cull(scene, view, quads);
    float scale = 1 / tanf(view->fov_y / 2);
    constants push = {{view->eye[0], view->eye[1], view->eye[2]},
                      bias,
                      {scale * (float)view->height / (float)view->width, scale},
                      view->near_plane,
                      view->far_plane,
                      {view->forward[0], view->forward[2]}};
    VkDescriptorSet shared = painter->pool ? painter->sets[0] : txf_vulkan_set(painter->rig->vulkan);
    vkCmdFillBuffer(commands, painter->late.buffer, 0, LATE_BYTES, 0);
    host_image_reset(commands, &painter->colour);
    host_image_reset(commands, &painter->depth);
    host_barrier(commands);
    host_begin_rendering(commands, &painter->colour, &painter->depth);
    host_pipeline_bind(commands, &painter->depth_pass, shared, &push);
    vkCmdDraw(commands, 4, count, 0, 0);
    host_pipeline_bind(commands, &painter->colour_pass, shared, &push);
    if (!painter->pool)
        vkCmdDraw(commands, 4, count, 0, 0);
    for (uint32_t i = 0; painter->pool && i < count; i++) {
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, painter->colour_pass.layout, 0, 1,
                                &painter->sets[quads[i].id], 0, NULL);
        vkCmdDraw(commands, 4, 1, 0, i);
    }
    vkCmdEndRendering(commands);
    host_barrier(commands);
    vkCmdCopyBuffer(commands, painter->late.buffer, painter->late_copy.buffer, 1, &(VkBufferCopy){0, 0, LATE_BYTES});
    host_image_read(commands, &painter->colour, &painter->pixels);
    host_barrier(commands);
}

uint32_t flight_painter_late_pages(const flight_painter *painter)
{
    const uint32_t *words = painter->late_copy.mapped;
    uint32_t count = 0;
    for (uint32_t i = 0; i < LATE_WORDS; i++)
        count += words[i] ? (uint32_t)__builtin_popcount(words[i]) : 0;
    return count;
}
