#include "wall/layout.h"

#include <math.h>

// The part of a cell's side that a picture's longer side takes.
static const double fill = 0.95;

static wall_layout with_columns(uint32_t count, double columns)
{
    uint32_t across = (uint32_t)fmin(fmax(columns, 1), count);
    return (wall_layout){count, across, (count - 1) / across + 1};
}

static double cell_pixels(wall_layout grid, double width, double height)
{
    return fmin(width / grid.columns, height / grid.rows);
}

wall_layout layout_make(uint32_t count, uint32_t frame_width, uint32_t frame_height)
{
    // Whole rows make a grid taller than the ideal one, so try more columns until the width is what limits it.
    wall_layout best = with_columns(count, sqrt((double)count * frame_width / frame_height));
    for (wall_layout grid = best;
         grid.columns < count && (double)frame_width * grid.rows > (double)frame_height * grid.columns;) {
        grid = with_columns(count, grid.columns + 1);
        if (cell_pixels(grid, frame_width, frame_height) > cell_pixels(best, frame_width, frame_height))
            best = grid;
    }
    return best;
}

rectangle layout_bounds(const wall_layout *grid)
{
    return (rectangle){0, 0, grid->columns, grid->rows};
}

rectangle layout_picture(const wall_layout *grid, uint32_t index, uint32_t width, uint32_t height)
{
    uint32_t column = index % grid->columns;
    uint32_t row = index / grid->columns;
    double texel = fill / fmax(width, height);
    return (rectangle){column + (1 - width * texel) / 2, row + (1 - height * texel) / 2, width * texel, height * texel};
}

uint32_t layout_pick(const wall_layout *grid, point place)
{
    double index = floor(place.y) * grid->columns + floor(place.x);
    return place.x >= 0 && place.x < grid->columns && place.y >= 0 && index < grid->count ? (uint32_t)index : TXF_NONE;
}

static float to_linear(uint32_t byte)
{
    double value = (byte & 0xff) / 255.0;
    return (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
}

wall_view layout_view(const wall_layout *grid, const camera *view, uint32_t background)
{
    point anchor = {floor(view->centre.x), floor(view->centre.y)};
    point at = camera_to_frame(view, (point){anchor.x + 0.5, anchor.y + 0.5});
    return (wall_view){
        .background = {to_linear(background >> 16), to_linear(background >> 8), to_linear(background), 1},
        .anchor = {(int32_t)anchor.x, (int32_t)anchor.y},
        .anchor_at = {(float)at.x, (float)at.y},
        .frame = {(int32_t)view->width, (int32_t)view->height},
        .grid = {(int32_t)grid->columns, (int32_t)grid->rows},
        .count = grid->count,
        .pitch = (float)view->scale,
        .side = (float)(view->scale * fill),
    };
}
