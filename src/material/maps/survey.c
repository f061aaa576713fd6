#include "material/maps/survey.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { SAMPLED_ROWS = 128 };

// A JPEG file of a grey picture strays about this far on average.
#define GREY_MEAN_ERROR (2 / 255.0)
// Two exports of one channel differ by less, even where one is a JPEG file's colour.
#define SKETCH_MEAN_ERROR 0.03F
// The root of the mean square. Exported normals that were shrunk or blended, and never renormalised, come to 0.075.
#define MOST_Z_ERROR 0.1
// Real maps give 0.2 to 0.9 of either sign, and unrelated channels next to none.
#define LEAST_CORRELATION 0.2

static uint32_t row_step(uint32_t height)
{
    return height / SAMPLED_ROWS | 1;
}

static void sketch(txfi_plane plane, float *means)
{
    for (uint32_t cell = 0; cell < TXFI_SKETCH_SIDE * TXFI_SKETCH_SIDE; cell++) {
        uint32_t column = cell % TXFI_SKETCH_SIDE, row = cell / TXFI_SKETCH_SIDE;
        uint32_t left = column * plane.width / TXFI_SKETCH_SIDE, top = row * plane.height / TXFI_SKETCH_SIDE;
        uint32_t right = TXFI_MAX((column + 1) * plane.width / TXFI_SKETCH_SIDE, left + 1);
        uint32_t bottom = TXFI_MAX((row + 1) * plane.height / TXFI_SKETCH_SIDE, top + 1);
        uint64_t sum = 0;
        for (size_t y = top; y < bottom; y++) {
            uint32_t along = 0;
            for (size_t x = left; x < right; x++)
                along += plane.values[y * plane.width + x];
            sum += along;
        }
        means[cell] = (float)sum / (TXFI_PLANE_MAX * (float)((right - left) * (bottom - top)));
    }
}

// On the whole, and in every row, so that a small mark in colour is not taken for noise.
static bool is_like(const uint16_t *values, const uint16_t *red, uint32_t width, uint32_t height)
{
    const int most_error = 48 * 257;
    uint64_t sum = 0, allowed = (uint64_t)(GREY_MEAN_ERROR * 65535 * width * height);
    int most = 0;
    for (size_t y = 0; y < height && sum <= allowed && most <= most_error; y++) {
        uint32_t along = 0;
        for (size_t at = y * width; at < (y + 1) * width; at++) {
            int error = abs(values[at] - red[at]);
            along += (uint32_t)error;
            most = TXFI_MAX(most, error);
        }
        sum += along;
    }
    return sum <= allowed && most <= most_error;
}

void txfi_survey_plane(const txfi_map_pixels *pixels, uint32_t plane, txfi_plane_survey *out)
{
    const uint16_t *values = pixels->planes[plane];
    size_t same = 0, count = (size_t)pixels->width * pixels->height;
    while (same < count && values[same] == values[0])
        same++;
    out->constant = same == count;
    out->first = values[0];
    out->like_red = (plane == 1 || plane == 2) && is_like(values, pixels->planes[0], pixels->width, pixels->height);
    sketch((txfi_plane){pixels->planes[plane], pixels->width, pixels->height}, out->sketch);
}

bool txfi_surveys_agree(const txfi_plane_survey *a, const txfi_plane_survey *b, bool inverted)
{
    float sum = 0;
    for (size_t i = 0; i < TXFI_COUNT(a->sketch); i++)
        sum += fabsf(a->sketch[i] - (inverted ? 1 - b->sketch[i] : b->sketch[i]));
    return sum <= SKETCH_MEAN_ERROR * TXFI_SKETCH_SIDE * TXFI_SKETCH_SIDE;
}

bool txfi_normals_give_z(const txfi_map_pixels *pixels)
{
    uint16_t *const *planes = pixels->planes;
    double squares = 0, count = 0;
    for (size_t y = 0; y < pixels->height; y += row_step(pixels->height)) {
        for (size_t at = y * pixels->width; at < (y + 1) * pixels->width; at++) {
            double error = (double)(txfi_normal_z(txfi_plane_unit(planes[0][at]), txfi_plane_unit(planes[1][at])) -
                                    txfi_plane_unit(planes[2][at]));
            squares += error * error;
        }
        count += pixels->width;
    }
    return squares <= MOST_Z_ERROR * MOST_Z_ERROR * count;
}

// Slopes of a surface have no curl: x changes down the picture as y changes across it, if y points down too.
bool txfi_normals_are_y_down(const txfi_map_pixels *pixels)
{
    size_t width = pixels->width;
    int64_t product = 0, x_squares = 0, y_squares = 0;
    for (size_t row = 1; row + 1 < pixels->height; row += row_step(pixels->height)) {
        for (size_t at = row * width + 1; at + 1 < (row + 1) * width; at++) {
            int64_t x_down = pixels->planes[0][at + width] - pixels->planes[0][at - width];
            int64_t y_across = pixels->planes[1][at + 1] - pixels->planes[1][at - 1];
            product += x_down * y_across;
            x_squares += x_down * x_down;
            y_squares += y_across * y_across;
        }
    }
    return (double)product > LEAST_CORRELATION * sqrt((double)x_squares * (double)y_squares);
}

bool txfi_opacity_is_cut_out(txfi_plane opacity)
{
    const uint16_t margin = UINT16_MAX / 10;
    size_t count = (size_t)opacity.width * opacity.height, clear = 0, opaque = 0;
    for (size_t i = 0; i < count; i++) {
        clear += opacity.values[i] < margin;
        opaque += opacity.values[i] > UINT16_MAX - margin;
    }
    size_t between = count - clear - opaque;
    return between < TXFI_MIN(clear, opaque) && between <= count / 5;
}
