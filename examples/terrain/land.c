#include "land.h"

#include "noise.h"

static float octaves(double largest, double detail)
{
    return log2f((float)(largest / detail)) - 0.5F;
}

static float height_with(double x, double y, float octave_count)
{
    float east = (float)(x / LAND_METRES) - 0.5F;
    float south = (float)(y / LAND_METRES) - 0.5F;
    float inland = 1 - ramp(0.05F, 0.5F, sqrtf(east * east + south * south));
    float relief = fractal_noise(x / 2600, y / 2600, octave_count, 0.47F, 11);
    return (relief + 0.42F) * blend(350, 1350, inland * inland) - 380 * (1 - inland);
}

float land_height(double x, double y, double detail)
{
    return height_with(x, y, octaves(2600, detail));
}

static colour ground(float height, float slope_x, float slope_y, float patches)
{
    if (height < 0)
        return blend_colours((colour){0.36F, 0.66F, 0.66F}, (colour){0.07F, 0.25F, 0.42F}, ramp(-25, 60, -height));
    float steepness = sqrtf(slope_x * slope_x + slope_y * slope_y);
    colour cover =
        blend_colours((colour){0.2F, 0.36F, 0.16F}, (colour){0.52F, 0.57F, 0.27F}, ramp(-0.5F, 0.5F, patches));
    colour rock = scale_colour((colour){0.53F, 0.49F, 0.45F}, 1 + 0.25F * patches);
    cover = blend_colours(cover, rock, ramp(0.75F, 1.05F, steepness * 0.6F + height / 1100 + 0.2F * patches));
    cover = blend_colours(cover, (colour){0.95F, 0.96F, 1}, ramp(720, 780, height + 160 * patches - 120 * steepness));
    cover = blend_colours((colour){0.85F, 0.78F, 0.6F}, cover, ramp(4, 12, height + 8 * patches));
    float sun = (0.55F * slope_x + 0.45F * slope_y + 0.7F) / sqrtf(1 + steepness * steepness);
    return scale_colour(cover, 0.42F + 0.68F * ramp(-0.2F, 1.1F, sun));
}

bool land_paint(const txf_load *load, const txf_page *page, uint8_t *rgba)
{
    double texel = LAND_METRES / txf_level_size(LAND_TEXELS, page->level);
    float relief_octaves = octaves(2600, texel);
    float patch_octaves = octaves(300, texel);
    // Slopes come from the row above and the column to the left.
    float heights[2][TXF_PAGE_SIZE + 1];
    for (uint32_t row = 0; row <= page->rect.height; row++) {
        if (txf_load_cancelled(load))
            return false;
        float *here = heights[row % 2];
        const float *above = heights[1 - row % 2];
        double y = (page->rect.y + (double)row - 0.5) * texel;
        for (uint32_t column = 0; column <= page->rect.width; column++) {
            double x = (page->rect.x + (double)column - 0.5) * texel;
            here[column] = height_with(x, y, relief_octaves);
            if (row == 0 || column == 0)
                continue;
            uint8_t *out = rgba + 4 * ((size_t)(row - 1) * TXF_PAGE_SIZE + column - 1);
            store_colour(ground(here[column], (here[column] - here[column - 1]) / (float)texel,
                                (here[column] - above[column]) / (float)texel,
                                fractal_noise(x / 300, y / 300, patch_octaves, 0.82F, 77)),
                         out);
            out[3] = 255;
        }
    }
    return true;
}
