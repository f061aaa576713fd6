#include "renderer.h"
#include "texture.h"

static const uint32_t shader[] =
#include "picture.spv.h"
    ;

int main(int argc, char **argv)
{
    check(argc == 3, "the arguments must be IMAGE OUT.png");
    VkPhysicalDeviceFeatures features = {0};
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    v13.dynamicRendering = VK_TRUE;
    renderer vk = {0};
    renderer_open(&vk, &features, &v13);

    texture picture = texture_load(&vk, argv[1]);
    renderer_make_pipeline(&vk, shader, sizeof shader, picture.layout);

    for (uint64_t frame = 1; frame <= 3; frame++) {
        renderer_begin(&vk);
        renderer_draw(&vk, picture.set, 0);
        renderer_end(&vk);
    }
    renderer_save(&vk, argv[2]);

    texture_free(&vk, picture);
    renderer_close(&vk);
}
