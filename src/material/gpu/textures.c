#include "material/gpu/textures.h"

#include "base/memory.h"
#include "material/latent.h"

// A copy of a material, which lasts until the streamer has let go of all its images.
typedef struct keeper {
    txf_source source;
    const txf_source *from_memory;
    txf_material *copy;
    txf_allocator allocator;
    uint32_t holders;
} keeper;

static txf_step step(void *user, txf_load *load)
{
    const txf_source *source = ((const keeper *)user)->from_memory;
    return source->step(source->user, load);
}

static void release(void *user, uint64_t key)
{
    (void)key;
    keeper *kept = user;
    if (--kept->holders > 0)
        return;
    txf_allocator allocator = kept->allocator;
    txf_material_destroy(kept->copy);
    txfi_release(&allocator, kept);
}

static txf_result describe(const txf_material *material, uint32_t image, const txf_allocator *allocator, keeper **kept,
                           txf_texture_desc *desc)
{
    if (txf_material_image(material, image)->source)
        return txf_material_texture_desc(material, image, desc);
    if (!*kept) {
        *kept = txfi_allocate(allocator, 1, sizeof **kept);
        if (!*kept)
            return TXF_ERROR_MEMORY;
        **kept = (keeper){{.step = step, .release = release, .user = *kept}, .allocator = *allocator, .holders = 1};
        txf_result result = txf_material_copy(material, true, allocator, &(*kept)->copy);
        if (result != TXF_OK)
            return result;
    }
    txf_result result = txf_material_texture_desc((*kept)->copy, image, desc);
    if (!(*kept)->from_memory)
        (*kept)->from_memory = desc->source;
    desc->source = &(*kept)->source;
    return result;
}

txf_result txfi_material_add_textures(txf_streamer *streamer, const txf_material *material,
                                      const txf_allocator *allocator, txf_texture *textures, uint32_t *added,
                                      uint32_t *formats)
{
    keeper *kept = NULL;
    txf_result result = TXF_OK;
    for (*added = 0; *added < txfi_image_count(material); ++*added) {
        txf_texture_desc desc;
        result = describe(material, *added, allocator, &kept, &desc);
        if (result == TXF_OK)
            result = txf_texture_add(streamer, &desc, &textures[*added]);
        if (result != TXF_OK)
            break;
        if (kept && desc.source == &kept->source)
            kept->holders++;
        for (uint32_t plane = 0; plane < desc.plane_count; plane++)
            *formats |= 1U << desc.planes[plane].format;
    }
    if (kept)
        release(kept, 0);
    return result;
}
