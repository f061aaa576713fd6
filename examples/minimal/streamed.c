#include "renderer.h"

#include <texflow/images.h>
#include <texflow/vulkan.h>

static const uint32_t shader[] =
#include "picture.spv.h"
    ;

int main(int argc, char **argv)
{
    check(argc == 3, "the arguments must be IMAGE OUT.png");
    VkPhysicalDeviceFeatures features = {0};
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    v13.dynamicRendering = VK_TRUE;
    txf_vulkan_require_features(&features, &v13);
    renderer vk = {0};
    renderer_open(&vk, &features, &v13);

    // A back end on your device, and a streamer with 16 MiB of it.
    txf_vulkan *vulkan = NULL;
    txf_streamer *streamer = NULL;
    txf_vulkan_desc device = {.struct_size = sizeof device, vkGetInstanceProcAddr, vk.instance, vk.physical, vk.device};
    CHECK(txf_vulkan_create(&device, &vulkan));
    txf_streamer_desc settings = {.struct_size = sizeof settings, txf_vulkan_backend(vulkan), .budget_bytes = 16 << 20};
    CHECK(txf_streamer_create(&settings, &streamer));

    // A file of any size. Nothing is read until a shader asks for it.
    txf_images *images = NULL;
    txf_texture_desc file = {0};
    txf_texture picture = {0};
    CHECK(txf_images_create(&(txf_images_desc){.struct_size = sizeof(txf_images_desc)}, &images));
    CHECK(txf_images_describe(images, argv[1], &file));
    CHECK(txf_texture_add(streamer, &file, &picture));
    renderer_make_pipeline(&vk, shader, sizeof shader, txf_vulkan_set_layout(vulkan));

    for (uint64_t frame = 1; !txf_streamer_ready(streamer, 1); frame++) {
        renderer_begin(&vk);
        CHECK(txf_streamer_update(streamer, &(txf_frame){.index = frame, .retired = frame - 1, .time_ns = clock_ns()}));
        txf_vulkan_record_uploads(vulkan, vk.commands);
        renderer_draw(&vk, txf_vulkan_set(vulkan), picture.id);
        txf_vulkan_record_feedback(vulkan, vk.commands);
        renderer_end(&vk);
    }
    txf_texture_status status;
    check(txf_texture_query(streamer, picture, &status) == TXF_OK && status.error == TXF_OK, argv[1]);
    renderer_save(&vk, argv[2]);

    txf_streamer_destroy(streamer);
    txf_images_destroy(images);
    txf_vulkan_destroy(vulkan);
    renderer_close(&vk);
}
