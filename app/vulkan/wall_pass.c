#include "vulkan/wall_pass.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t wall_code[] =
#include "wall.comp.spv.h"
    ;

enum { GROUP_WIDTH = 16, GROUP_HEIGHT = 8, IDS_PER_UPDATE = 65536 / sizeof(uint32_t) };

// The pitch, in pixels, at which a picture has become one colour. It starts to blur at twice this.
static const float mosaic_pitch = 2.5F;

typedef struct wall_variant {
    VkBool32 mosaic_only;
    float mosaic_pitch;
    VkBool32 draw;
    uint32_t formats;
    VkBool32 exact;
    VkBool32 looks;
} wall_variant;

static bool create_pipeline(wall_pass *pass, wall_variant variant, host_pipeline *out)
{
    static const VkSpecializationMapEntry entries[] = {
        {0, offsetof(wall_variant, mosaic_only), sizeof(VkBool32)},
        {1, offsetof(wall_variant, mosaic_pitch), sizeof(float)},
        {2, offsetof(wall_variant, draw), sizeof(VkBool32)},
        {3, offsetof(wall_variant, formats), sizeof(uint32_t)},
        {4, offsetof(wall_variant, exact), sizeof(VkBool32)},
        {5, offsetof(wall_variant, looks), sizeof(VkBool32)},
    };
    const host_pipeline_desc desc = {
        .compute = HOST_SHADER(wall_code),
        .shared_layout = txf_vulkan_set_layout(pass->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 2,
        .push_bytes = sizeof(wall_view),
        .specialization = &(VkSpecializationInfo){sizeof entries / sizeof *entries, entries, sizeof variant, &variant},
    };
    if (!host_pipeline_create(pass->gpu, &desc, out))
        return false;
    host_pipeline_set_image(pass->gpu, out, 0, &pass->image, VK_NULL_HANDLE);
    host_pipeline_set_buffer(pass->gpu, out, 1, &pass->table);
    return true;
}

static bool resize(wall_pass *pass, uint32_t width, uint32_t height)
{
    if (pass->image.image)
        vkDeviceWaitIdle(pass->gpu->device);
    host_image_destroy(pass->gpu, &pass->image);
    const host_image_desc desc = {
        .width = width,
        .height = height,
        .format = VK_FORMAT_R8G8B8A8_UNORM,
        .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
    };
    if (!host_image_create(pass->gpu, &desc, &pass->image))
        return false;
    for (int i = 0; i < 4; i++) {
        if (pass->pipelines[i / 2][i % 2].pipeline)
            host_pipeline_set_image(pass->gpu, &pass->pipelines[i / 2][i % 2], 0, &pass->image, VK_NULL_HANDLE);
    }
    return true;
}

bool wall_pass_reserve(wall_pass *pass, uint32_t places)
{
    if (pass->table.buffer)
        vkDeviceWaitIdle(pass->gpu->device);
    host_buffer_destroy(pass->gpu, &pass->table);
    free(pass->ids);
    size_t bytes = places * sizeof *pass->ids;
    pass->ids = malloc(bytes);
    pass->changed_from = 0;
    pass->changed_to = pass->places = pass->ids ? places : 0;
    if (!pass->ids)
        return host_check(VK_ERROR_OUT_OF_HOST_MEMORY, "make the wall's table");
    memset(pass->ids, 0xff, bytes);
    if (!host_buffer_create(pass->gpu, bytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                            HOST_MEMORY_DEVICE, &pass->table))
        return false;
    for (int i = 0; i < 4; i++) {
        if (pass->pipelines[i / 2][i % 2].pipeline)
            host_pipeline_set_buffer(pass->gpu, &pass->pipelines[i / 2][i % 2], 1, &pass->table);
    }
    return true;
}

void wall_pass_place(wall_pass *pass, uint32_t first, uint32_t count, const uint32_t *ids)
{
    for (uint32_t place = first; place - first < count && place < pass->places; place++) {
        pass->ids[place] = ids ? ids[place - first] : place;
        pass->changed_from = place < pass->changed_from ? place : pass->changed_from;
        pass->changed_to = place < pass->changed_to ? pass->changed_to : place + 1;
    }
}

static void record_table(wall_pass *pass, VkCommandBuffer commands)
{
    if (pass->changed_from >= pass->changed_to)
        return;
    host_barrier(commands);
    for (uint32_t first = pass->changed_from; first < pass->changed_to; first += IDS_PER_UPDATE) {
        uint32_t count = pass->changed_to - first < IDS_PER_UPDATE ? pass->changed_to - first : IDS_PER_UPDATE;
        vkCmdUpdateBuffer(commands, pass->table.buffer, first * sizeof *pass->ids, count * sizeof *pass->ids,
                          pass->ids + first);
    }
    host_barrier(commands);
    pass->changed_from = UINT32_MAX;
    pass->changed_to = 0;
}

bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_view *view, bool draw)
{
    uint32_t width = (uint32_t)view->frame[0];
    uint32_t height = (uint32_t)view->frame[1];
    if ((pass->image.width != width || pass->image.height != height) && !resize(pass, width, height))
        return false;
    bool mosaic = view->pitch <= mosaic_pitch;
    host_pipeline *pipeline = &pass->pipelines[draw][mosaic];
    if (!pipeline->pipeline &&
        !create_pipeline(pass,
                         (wall_variant){mosaic, mosaic_pitch, draw, pass->formats ? pass->formats : 1U << pass->format,
                                        pass->exact, pass->looks},
                         pipeline))
        return false;
    record_table(pass, commands);
    host_image_reset(commands, &pass->image);
    host_pipeline_bind(commands, pipeline, txf_vulkan_set(pass->vulkan), view);
    vkCmdDispatch(commands, (width + GROUP_WIDTH - 1) / GROUP_WIDTH, (height + GROUP_HEIGHT - 1) / GROUP_HEIGHT, 1);
    return true;
}

void wall_pass_destroy(wall_pass *pass)
{
    for (int i = 0; i < 4; i++)
        host_pipeline_destroy(pass->gpu, &pass->pipelines[i / 2][i % 2]);
    host_image_destroy(pass->gpu, &pass->image);
    host_buffer_destroy(pass->gpu, &pass->table);
    free(pass->ids);
}
