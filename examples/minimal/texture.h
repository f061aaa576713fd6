// An ordinary texture: a whole PNG file, loaded at once.
#ifndef TEXTURE_H
#define TEXTURE_H

#include "renderer.h"

typedef struct texture {
    image texels;
    VkSampler sampler;
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
} texture;

texture texture_load(const renderer *vk, const char *path);
void texture_free(const renderer *vk, texture old);

#endif
