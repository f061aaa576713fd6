// The levels of a plane: where they lie, and making the ones that are missing.
#include "material/latent.h"

#include "base/numbers.h"

#include <string.h>
#include <texflow/pixels.h>

// Blocks are coded a strip at a time, on the stack.
enum { STRIP = 512 };

size_t txf_latent_texel_offset(const txf_latent *latent, uint32_t plane, uint32_t level)
{
    size_t texels = 0;
    for (uint32_t finer = latent->planes[plane].scale; finer < level; finer++)
        texels += (size_t)txf_level_size(latent->width, finer) * txf_level_size(latent->height, finer);
    return texels * latent->planes[plane].components * (latent->floats ? sizeof(float) : 1);
}

size_t txf_latent_block_offset(const txf_latent *latent, uint32_t plane, uint32_t level)
{
    size_t bytes = 0;
    for (uint32_t finer = latent->planes[plane].scale; finer < level; finer++)
        bytes += txf_format_bytes(latent->planes[plane].format,
                                  txfi_round_up(txf_level_size(latent->width, finer), TXF_BLOCK_SIZE),
                                  txfi_round_up(txf_level_size(latent->height, finer), TXF_BLOCK_SIZE));
    return bytes;
}

size_t txfi_stored_offset(const txf_latent *latent, uint32_t plane, uint32_t level)
{
    return txfi_plane_compressed(&latent->planes[plane]) ? txf_latent_block_offset(latent, plane, level)
                                                         : txf_latent_texel_offset(latent, plane, level);
}

void txfi_texels_widen(const uint8_t *texels, uint32_t components, size_t count, uint8_t *rgba)
{
    for (size_t i = 0; i < count; i++, texels += components, rgba += 4) {
        rgba[0] = texels[0];
        rgba[1] = components > 1 ? texels[1] : 0;
        rgba[2] = components > 2 ? texels[2] : 0;
        rgba[3] = components > 3 ? texels[3] : UINT8_MAX;
    }
}

void txfi_texels_narrow(const uint8_t *rgba, uint32_t components, size_t count, uint8_t *texels)
{
    for (uint32_t component = 0; component < components; component++) {
        for (size_t i = 0; i < count; i++)
            texels[i * components + component] = rgba[4 * i + component];
    }
}

void txfi_row_halve(const uint8_t *upper, const uint8_t *lower, uint32_t width, uint32_t components, uint8_t *out)
{
    size_t right = width > 1 ? components : 0;
    for (size_t x = 0; x < txf_level_size(width, 1); x++) {
        for (size_t at = 2 * x * components; at < (2 * x + 1) * components; at++)
            *out++ = (uint8_t)((upper[at] + upper[at + right] + lower[at] + lower[at + right] + 2) >> 2);
    }
}

static void float_row_halve(const float *upper, const float *lower, uint32_t width, uint32_t components, float *out)
{
    size_t right = width > 1 ? components : 0;
    for (size_t x = 0; x < txf_level_size(width, 1); x++) {
        for (size_t at = 2 * x * components; at < (2 * x + 1) * components; at++)
            *out++ = (upper[at] + upper[at + right] + lower[at] + lower[at + right]) / 4;
    }
}

typedef struct level_view {
    txf_format format;
    uint32_t width, height, components;
    uint8_t *texels, *blocks;
    size_t row_bytes;
} level_view;

static level_view view_of(const txf_latent *latent, uint32_t plane, uint32_t level)
{
    const txf_latent_plane *from = &latent->planes[plane];
    level_view view = {
        .format = from->format,
        .width = txf_level_size(latent->width, level),
        .height = txf_level_size(latent->height, level),
        .components = from->components,
        .texels = (uint8_t *)txfi_writable(from->texels) + txf_latent_texel_offset(latent, plane, level),
    };
    if (txfi_plane_compressed(from))
        view.blocks = (uint8_t *)txfi_writable(from->blocks) + txf_latent_block_offset(latent, plane, level);
    view.row_bytes = (size_t)view.width * view.components * (latent->floats ? sizeof(float) : 1);
    return view;
}

static void halve_level(const level_view *from, const level_view *to, bool floats)
{
    for (size_t y = 0; y < to->height; y++) {
        const void *upper = from->texels + 2 * y * from->row_bytes;
        const void *lower = from->texels + TXFI_MIN(2 * y + 1, from->height - 1) * from->row_bytes;
        void *out = to->texels + y * to->row_bytes;
        if (floats)
            float_row_halve(upper, lower, from->width, from->components, out);
        else
            txfi_row_halve(upper, lower, from->width, from->components, out);
    }
}

static void code_strip(const level_view *level, uint32_t left, uint32_t top, bool encode, uint8_t *blocks)
{
    uint8_t rgba[TXF_BLOCK_SIZE][4 * STRIP];
    uint32_t count = TXFI_MIN(level->width - left, STRIP);
    uint32_t padded = txfi_round_up(count, TXF_BLOCK_SIZE);
    uint8_t *corner = level->texels + (size_t)left * level->components;
    if (encode) {
        for (uint32_t y = 0; y < TXF_BLOCK_SIZE; y++) {
            txfi_texels_widen(corner + TXFI_MIN(top + y, level->height - 1) * level->row_bytes, level->components,
                              count, rgba[y]);
            for (size_t x = count; x < padded; x++)
                memcpy(&rgba[y][4 * x], &rgba[y][4 * (count - 1)], 4);
        }
        txf_encode(level->format, (const uint8_t *)rgba, sizeof rgba[0], padded, TXF_BLOCK_SIZE, blocks);
    }
    txf_decode(level->format, blocks, padded, TXF_BLOCK_SIZE, (uint8_t *)rgba, sizeof rgba[0]);
    for (uint32_t y = top; y < TXFI_MIN(top + TXF_BLOCK_SIZE, level->height); y++)
        txfi_texels_narrow(rgba[y - top], level->components, count, corner + y * level->row_bytes);
}

// Either way the texels end as the blocks decode.
static void code_level(const level_view *level, bool encode)
{
    uint8_t *blocks = level->blocks;
    for (uint32_t top = 0; blocks && top < level->height; top += TXF_BLOCK_SIZE) {
        for (uint32_t left = 0; left < level->width; left += STRIP) {
            code_strip(level, left, top, encode, blocks);
            blocks += txf_format_bytes(
                level->format, txfi_round_up(TXFI_MIN(level->width - left, STRIP), TXF_BLOCK_SIZE), TXF_BLOCK_SIZE);
        }
    }
}

void txfi_plane_complete(const txf_latent *latent, uint32_t plane, uint32_t given, bool from_texels)
{
    uint32_t scale = latent->planes[plane].scale;
    for (uint32_t level = scale; level < latent->level_count; level++) {
        level_view view = view_of(latent, plane, level);
        if (level >= given) {
            level_view finer = view_of(latent, plane, level - 1);
            halve_level(&finer, &view, latent->floats);
        } else if (!from_texels) {
            code_level(&view, false);
        }
    }
    // Only now, so that each level is made from one that has lost nothing more.
    for (uint32_t level = from_texels ? scale : given; level < latent->level_count; level++) {
        level_view view = view_of(latent, plane, level);
        code_level(&view, true);
    }
}
