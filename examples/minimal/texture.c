#include "texture.h"

#include <png.h>

static image upload(const renderer *vk, const char *path)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    check(png_image_begin_read_from_file(&png, path), path);
    png.format = PNG_FORMAT_RGBA;
    buffer staging = renderer_make_buffer(vk, (VkDeviceSize)png.width * png.height * 4);
    check(png_image_finish_read(&png, NULL, staging.bytes, 0, NULL), path);

    image texels =
        renderer_make_image(vk, png.width, png.height, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {png.width, png.height, 1}};
    renderer_begin(vk);
    renderer_barrier(vk, texels.handle, VK_IMAGE_LAYOUT_UNDEFINED);
    vkCmdCopyBufferToImage(vk->commands, staging.handle, texels.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    renderer_barrier(vk, texels.handle, VK_IMAGE_LAYOUT_GENERAL);
    renderer_end(vk);
    renderer_free_buffer(vk, staging);
    return texels;
}

texture texture_load(const renderer *vk, const char *path)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    texture made = {.texels = upload(vk, path)};
    const VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                         .magFilter = VK_FILTER_LINEAR,
                                         .minFilter = VK_FILTER_LINEAR,
                                         .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                         .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    CHECK(vkCreateSampler(vk->device, &sampler, NULL, &made.sampler));
    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
                                                    &binding};
    CHECK(vkCreateDescriptorSetLayout(vk->device, &layout, NULL, &made.layout));
    const VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &(VkDescriptorPoolSize){type, 1}};
    CHECK(vkCreateDescriptorPool(vk->device, &pool, NULL, &made.pool));
    const VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, made.pool, 1,
                                             &made.layout};
    CHECK(vkAllocateDescriptorSets(vk->device, &set, &made.set));
    const VkDescriptorImageInfo bound = {made.sampler, made.texels.view, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = made.set,
                                        .descriptorCount = 1,
                                        .descriptorType = type,
                                        .pImageInfo = &bound};
    vkUpdateDescriptorSets(vk->device, 1, &write, 0, NULL);
    return made;
}

void texture_free(const renderer *vk, texture old)
{
    vkDestroyDescriptorPool(vk->device, old.pool, NULL);
    vkDestroyDescriptorSetLayout(vk->device, old.layout, NULL);
    vkDestroySampler(vk->device, old.sampler, NULL);
    renderer_free_image(vk, old.texels);
}
