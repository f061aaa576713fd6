// The levels and pages of a material's images, and materials that own them.
#ifndef TXFI_MATERIAL_LATENT_H
#define TXFI_MATERIAL_LATENT_H

#include <texflow/material.h>

static inline uint32_t txfi_image_count(const txf_material *material)
{
    return material->latent_count + material->block_count;
}

static inline bool txfi_counts_fit(const txf_material *material)
{
    return material->program_count <= TXF_MAX_PROGRAMS && material->channel_count <= TXF_MAX_CHANNELS &&
           material->map_count <= TXF_MAX_CHANNELS && material->latent_count <= TXF_MAX_SLOTS &&
           material->block_count <= TXF_MAX_SLOTS && material->network_count <= TXF_MAX_SLOTS &&
           material->constant_count <= TXF_MAX_SLOTS;
}

static inline bool txfi_plane_compressed(const txf_latent_plane *plane)
{
    return plane->format != TXF_FORMAT_RGBA8;
}

// A plane as files keep it: its blocks if it is compressed, and otherwise its texels.
static inline const uint8_t *txfi_stored_data(const txf_latent_plane *plane)
{
    return txfi_plane_compressed(plane) ? plane->blocks : plane->texels;
}

size_t txfi_stored_offset(const txf_latent *latent, uint32_t plane, uint32_t level);

// For filling in a material that this library allocated.
static inline void *txfi_writable(const void *owned)
{
    union {
        const void *constant;
        void *writable;
    } pointer = {owned};
    return pointer.writable;
}

typedef enum txfi_room {
    TXFI_ROOM_AS_GIVEN = 0,   // For the planes that have texels or blocks.
    TXFI_ROOM_EVERYWHERE = 1, // For every plane.
    TXFI_ROOM_ALL_LEVELS = 2, // Images that get room get all their levels.
} txfi_room;

// Copies all of a valid material but its texels and blocks, for which it leaves room. NULL if memory runs out.
txf_material *txfi_material_clone(const txf_material *material, uint32_t room, const txf_allocator *allocator);

// Completes an owned plane whose stored data, or else its texels, are there for the levels below `given`.
void txfi_plane_complete(const txf_latent *latent, uint32_t plane, uint32_t given, bool from_texels);

// One row of the next level, from two rows of `width` texels.
void txfi_row_halve(const uint8_t *upper, const uint8_t *lower, uint32_t width, uint32_t components, uint8_t *out);

// Between texels of 1 to 4 components and RGBA, whose absent components read as on a GPU.
void txfi_texels_widen(const uint8_t *texels, uint32_t components, size_t count, uint8_t *rgba);
void txfi_texels_narrow(const uint8_t *rgba, uint32_t components, size_t count, uint8_t *texels);

// The txf_texture_flags that an image streams with.
uint32_t txfi_image_flags(const txf_material *material, uint32_t image);
// Whether pages can be made of every level that a streamer asks for.
bool txfi_latent_pageable(const txf_latent *latent);
// Fills `data` and `mean` of a page whose `level`, `plane` and `rect` are set.
void txfi_latent_page(const txf_latent *latent, uint32_t flags, txf_page *page);
// Whether the image has the size of a load's texture, and all its pages.
bool txfi_load_fits(const txf_load *load, const txf_latent *latent);
// Makes a page of a load. False if its budget has no time for that.
bool txfi_load_page(txf_load *load, const txf_latent *latent, txf_page *page);

#endif
