// Materials that own their data, in one allocation.
#include "base/memory.h"
#include "material/latent.h"

#include <stdalign.h>
#include <string.h>

typedef struct owned {
    txf_material material;
    txf_allocator allocator;
} owned;

// Measures until it has memory.
typedef struct arena {
    uint8_t *memory;
    uint64_t used;
} arena;

// `content` may be NULL. So is the result, if there is no memory or no size.
static void *place(arena *room, const void *content, size_t size)
{
    void *spot = room->memory && size > 0 ? room->memory + room->used : NULL;
    if (spot && content)
        memcpy(spot, content, size);
    room->used += ((uint64_t)size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    return spot;
}

static const char *place_name(arena *room, const char *name)
{
    return name ? place(room, name, strlen(name) + 1) : NULL;
}

static bool has_data(const txf_latent_plane *plane)
{
    return plane->texels || txfi_stored_data(plane);
}

static txf_latent place_image(arena *room, txf_latent image, uint32_t flags)
{
    bool whole = true;
    for (uint32_t i = 0; i < image.plane_count; i++)
        whole &= flags & TXFI_ROOM_EVERYWHERE || has_data(&image.planes[i]);
    if (whole && flags & TXFI_ROOM_ALL_LEVELS)
        image.level_count = txf_full_level_count(image.width, image.height);
    for (uint32_t i = 0; i < image.plane_count; i++) {
        txf_latent_plane *plane = &image.planes[i];
        uint32_t end = flags & TXFI_ROOM_EVERYWHERE || has_data(plane) ? image.level_count : 0;
        plane->texels = place(room, NULL, txf_latent_texel_offset(&image, i, end));
        plane->blocks = place(room, NULL, txfi_plane_compressed(plane) ? txf_latent_block_offset(&image, i, end) : 0);
    }
    return image;
}

static const txf_latent *place_images(arena *room, const txf_latent *images, uint32_t count, uint32_t flags)
{
    txf_latent *copies = place(room, NULL, count * sizeof *images);
    for (uint32_t i = 0; i < count; i++) {
        txf_latent copy = place_image(room, images[i], flags);
        if (copies)
            copies[i] = copy;
    }
    return copies;
}

static txf_material place_parts(arena *room, const txf_material *from, uint32_t flags)
{
    txf_material to = *from;
    txf_program *programs = place(room, from->programs, from->program_count * sizeof *programs);
    for (uint32_t i = 0; i < from->program_count; i++) {
        const txf_node *nodes = place(room, from->programs[i].nodes, from->programs[i].node_count * sizeof *nodes);
        if (programs)
            programs[i].nodes = nodes;
    }
    txf_network *networks = place(room, from->networks, from->network_count * sizeof *networks);
    for (uint32_t i = 0; i < from->network_count; i++) {
        const float *weights =
            place(room, from->networks[i].weights, txf_network_weight_count(&from->networks[i]) * sizeof *weights);
        if (networks)
            networks[i].weights = weights;
    }
    txf_material_map *maps = place(room, from->maps, from->map_count * sizeof *maps);
    for (uint32_t i = 0; i < from->map_count; i++) {
        const char *name = place_name(room, from->maps[i].name);
        if (maps)
            maps[i].name = name;
    }
    to.programs = programs;
    to.networks = networks;
    to.maps = maps;
    to.name = place_name(room, from->name);
    to.constants = place(room, from->constants, from->constant_count * sizeof(float[4]));
    to.latents = place_images(room, from->latents, from->latent_count, flags);
    to.blocks = place_images(room, from->blocks, from->block_count, flags);
    return to;
}

txf_material *txfi_material_clone(const txf_material *material, uint32_t room, const txf_allocator *allocator)
{
    txf_allocator chosen = allocator ? *allocator : (txf_allocator){0};
    arena measure = {0};
    place(&measure, NULL, sizeof(owned));
    place_parts(&measure, material, room);
    arena memory = {.memory = measure.used <= PTRDIFF_MAX ? txfi_allocate(&chosen, 1, (size_t)measure.used) : NULL};
    owned *copy = place(&memory, NULL, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = (owned){place_parts(&memory, material, room), chosen};
    return &copy->material;
}

void txf_material_destroy(txf_material *material)
{
    if (!material)
        return;
    txf_allocator allocator = ((owned *)material)->allocator;
    txfi_release(&allocator, material);
}

static void copy_plane(const txf_latent *from, const txf_latent *to, uint32_t plane)
{
    const uint8_t *stored = txfi_stored_data(&from->planes[plane]);
    if (stored)
        memcpy(txfi_writable(txfi_stored_data(&to->planes[plane])), stored,
               txfi_stored_offset(from, plane, from->level_count));
    else
        memcpy(txfi_writable(to->planes[plane].texels), from->planes[plane].texels,
               txf_latent_texel_offset(from, plane, from->level_count));
    txfi_plane_complete(to, plane, from->level_count, !stored);
}

txf_result txf_material_copy(const txf_material *material, bool all_levels, const txf_allocator *allocator,
                             txf_material **out)
{
    *out = NULL;
    if (txf_material_validate(material, NULL) != TXF_OK)
        return TXF_ERROR_ARGUMENT;
    txf_material *copy =
        txfi_material_clone(material, all_levels ? TXFI_ROOM_ALL_LEVELS : TXFI_ROOM_AS_GIVEN, allocator);
    if (!copy)
        return TXF_ERROR_MEMORY;
    for (uint32_t i = 0; i < txfi_image_count(material); i++) {
        const txf_latent *from = txf_material_image(material, i);
        for (uint32_t plane = 0; plane < from->plane_count; plane++) {
            if (has_data(&from->planes[plane]))
                copy_plane(from, txf_material_image(copy, i), plane);
        }
    }
    *out = copy;
    return TXF_OK;
}
