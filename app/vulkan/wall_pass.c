#include "vulkan/wall_pass.h"

static const uint32_t wall_code[] =
#include "wall.comp.spv.h"
    ;

enum { GROUP_WIDTH = 16, GROUP_HEIGHT = 8 };

// The pitch, in pixels, at which a picture has become one colour. It starts to blur at twice this.
static const float mosaic_pitch = 2.5F;

typedef struct wall_variant {
    VkBool32 mosaic_only;
    float mosaic_pitch;
    VkBool32 draw;
    uint32_t format;
} wall_variant;

static bool create_pipeline(wall_pass *pass, wall_variant variant, host_pipeline *out)
{
    static const VkSpecializationMapEntry entries[] = {
        {0, offsetof(wall_variant, mosaic_only), sizeof(VkBool32)},
        {1, offsetof(wall_variant, mosaic_pitch), sizeof(float)},
        {2, offsetof(wall_variant, draw), sizeof(VkBool32)},
        {3, offsetof(wall_variant, format), sizeof(uint32_t)},
    };
    const host_pipeline_desc desc = {
        .compute = HOST_SHADER(wall_code),
        .shared_layout = txf_vulkan_set_layout(pass->vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE},
        .binding_count = 1,
        .push_bytes = sizeof(wall_view),
        .specialization = &(VkSpecializationInfo){sizeof entries / sizeof *entries, entries, sizeof variant, &variant},
    };
    if (!host_pipeline_create(pass->gpu, &desc, out))
        return false;
    host_pipeline_set_image(pass->gpu, out, 0, &pass->image, VK_NULL_HANDLE);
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

bool wall_pass_record(wall_pass *pass, VkCommandBuffer commands, const wall_view *view, bool draw)
{
    uint32_t width = (uint32_t)view->frame[0];
    uint32_t height = (uint32_t)view->frame[1];
    if ((pass->image.width != width || pass->image.height != height) && !resize(pass, width, height))
        return false;
    bool mosaic = view->pitch <= mosaic_pitch;
    host_pipeline *pipeline = &pass->pipelines[draw][mosaic];
    if (!pipeline->pipeline &&
        !create_pipeline(pass, (wall_variant){mosaic, mosaic_pitch, draw, pass->format}, pipeline))
        return false;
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
}
