// Streaming a material's image as a streamer would.
#ifndef TEST_MATERIAL_STREAMED_H
#define TEST_MATERIAL_STREAMED_H

#include "checks.h"
#include "sources/loads.h"

// Every level of the first plane of `streamed`'s image, borders included, is that of `whole`'s.
static inline void assert_streams_as(const txf_material *streamed, const txf_material *whole, uint32_t number)
{
    test_texture texture = {0};
    assert_int_equal(txf_material_texture_desc(streamed, number, &texture.desc), TXF_OK);
    const txf_latent *image = txf_material_image(whole, number);
    uint32_t components = image->planes[0].components;
    for (uint32_t left = txf_level_fitting(image->width, image->height, TXF_BASE_SIZE) + 1; left > 0; left--) {
        test_image level = test_texture_level(&texture, left - 1);
        const uint8_t *texels = (const uint8_t *)image->planes[0].texels + txf_latent_texel_offset(image, 0, left - 1);
        uint32_t wrong = 0;
        for (size_t i = 0; i < (size_t)4 * level.width * level.height; i++) {
            uint8_t absent = i % 4 == 3 ? UINT8_MAX : 0;
            wrong += level.rgba[i] != (i % 4 < components ? texels[i / 4 * components + i % 4] : absent);
        }
        assert_int_equal(wrong, 0);
        free(level.rgba);
    }
    if (texture.desc.source->release)
        texture.desc.source->release(texture.desc.source->user, texture.desc.key);
}

#endif
