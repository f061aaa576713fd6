#include "stage/stage.h"

#define MIB (UINT64_C(1) << 20)
enum { SHARE_UNITS = 1024, LEAST_SHARE = 64, USUAL_MIB = 224 };

// Allowing for borders, and for pages that fill their slots badly.
void stage_need_plane(stage_needs *needs, frame_size size, txf_format format, uint32_t scale)
{
    double pages = 2;
    for (uint32_t level = scale; level < txf_level_fitting(size.width, size.height, TXF_TILE_SIZE); level++)
        pages += (double)txf_level_tiles(size.width, level) * txf_level_tiles(size.height, level);
    needs->bytes[txf_format_pool(format)] += pages * (double)txf_format_bytes(format, TXF_PAGE_SIZE, TXF_PAGE_SIZE);
    needs->planes++;
    needs->formats |= 1U << format;
}

void stage_need_material(stage_needs *needs, const txf_material *material)
{
    for (uint32_t number = 0; number < material->latent_count + material->block_count; number++) {
        const txf_latent *image = txf_material_image(material, number);
        for (const txf_latent_plane *plane = image->planes; plane < image->planes + image->plane_count; plane++)
            stage_need_plane(needs, (frame_size){image->width, image->height}, plane->format, plane->scale);
    }
}

txf_streamer_desc stage_plan(const stage_needs *needs, bool whole)
{
    txf_streamer_desc desc = {.max_textures = needs->planes + 1};
    double total = 0;
    for (int pool = 0; pool < TXF_POOL_COUNT; pool++)
        total += needs->bytes[pool];
    for (int pool = 0; pool < TXF_POOL_COUNT; pool++)
        desc.pool_shares[pool] =
            needs->bytes[pool] > 0 ? LEAST_SHARE + (uint32_t)(needs->bytes[pool] / total * SHARE_UNITS) : 0;
    // The rest is for tables, staging, and pools that get more than their part.
    desc.budget_bytes = 16 * MIB + (uint64_t)(1.6 * total);
    if (!whole && desc.budget_bytes > USUAL_MIB * MIB)
        desc.budget_bytes = USUAL_MIB * MIB;
    return desc;
}
