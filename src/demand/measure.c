#include "demand/measure.h"

#include "base/numbers.h"
#include "pixels/lanes.h"

#include <math.h>

#define LEAST_DISTANCE 1e-4F
// An eighth of a level, for surfaces that perspective stretches away from the middle of the view.
#define DENSITY_MARGIN 1.0905077F

typedef enum layout {
    COLUMNS, // Four plain arrays.
    SPHERES, // x, y, z and radius side by side.
    ANY,
} layout;

typedef struct spheres {
    reals centre[3], radius;
} spheres;

INLINE reals root(reals value)
{
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES; lane++)
        value[lane] = sqrtf(value[lane]);
    return value;
#endif
}

INLINE reals load_column(txf_array array, size_t first)
{
    reals value;
    memcpy(&value, (const uint8_t *)array.data + first * sizeof(float), sizeof value);
    return value;
}

// Lanes from `count` on repeat the last.
INLINE reals load_any(txf_array array, size_t first, uint32_t count)
{
    if (array.stride == sizeof(float) && count == LANES)
        return load_column(array, first);
    reals value = {0};
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES; lane++) {
        float item = 0;
        memcpy(&item, txfi_array_at(array, first + TXFI_MIN(lane, count - 1)), sizeof item);
        value[lane] = item;
    }
    return value;
}

INLINE spheres load_spheres(const txf_drawables *from, size_t first, uint32_t count, layout shape)
{
    if (shape == COLUMNS)
        return (spheres){{load_column(from->x, first), load_column(from->y, first), load_column(from->z, first)},
                         load_column(from->radius, first)};
    if (shape == ANY)
        return (spheres){
            {load_any(from->x, first, count), load_any(from->y, first, count), load_any(from->z, first, count)},
            load_any(from->radius, first, count)};
    const uint8_t *items[LANES];
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES; lane += 4)
        items[lane] = txfi_array_at(from->x, first + lane);
    words rows[4];
    UNROLLED_FOR (uint32_t row = 0; row < 4; row++)
        rows[row] = load_quarters(items, row * from->x.stride);
    transpose(rows);
    return (spheres){{(reals)rows[0], (reals)rows[1], (reals)rows[2]}, (reals)rows[3]};
}

INLINE reals along(const reals offset[3], const float axis[3])
{
    return offset[0] * axis[0] + offset[1] * axis[1] + offset[2] * axis[2];
}

// How far the centre is outside the plane of the frustum that it is furthest outside.
INLINE reals outside(const txfi_lens *lens, const reals offset[3], reals depth)
{
    reals most = max_reals(lens->near_plane - depth, depth - lens->far_plane);
    UNROLLED_FOR (uint32_t axis = 0; axis < 2; axis++) {
        reals beyond = magnitude(along(offset, lens->axes[axis])) * lens->side[axis] - depth * lens->slope[axis];
        most = max_reals(most, beyond - lens->reach[axis]);
    }
    return most;
}

INLINE reals measure_lanes(const txfi_lens *lens, const txf_drawables *from, size_t first, uint32_t count, layout shape)
{
    spheres bounds = load_spheres(from, first, count, shape);
    reals offset[3];
    UNROLLED_FOR (uint32_t axis = 0; axis < 3; axis++)
        offset[axis] = bounds.centre[axis] - lens->eye[axis];
    reals depth = along(offset, lens->forward);
    reals squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    ints seen = (bounds.radius > 0) & (squared < INFINITY);
    if (!lens->visibility_mask)
        seen &= outside(lens, offset, depth) <= bounds.radius;

    reals size = bounds.radius;
    reals distance = root(squared);
    if (from->uv_density.data) {
        reals density = load_any(from->uv_density, first, count);
        size = pick_reals(density > 0, density * (DENSITY_MARGIN / 2), size);
        distance = pick_reals(density > 0, max_reals(depth - bounds.radius, all_reals(lens->near_plane)), distance);
    }
    distance = lens->orthographic ? all_reals(1) : max_reals(distance, all_reals(LEAST_DISTANCE));
    reals width = size * lens->scale * lens->height / distance;
    return (reals)((ints)width & seen & (width > 0));
}

INLINE void measure_whole_vectors(const txfi_lens *lens, const txf_drawables *from, size_t first, uint32_t count,
                                  float *widths, layout shape)
{
    for (uint32_t i = 0; i < count; i += LANES) {
        reals width = measure_lanes(lens, from, first + i, LANES, shape);
        memcpy(widths + i, &width, sizeof width);
    }
}

static layout layout_of(const txf_drawables *from)
{
    const txf_array parts[] = {from->x, from->y, from->z, from->radius};
    bool columns = true;
    bool adjacent = true;
    for (uint32_t i = 0; i < TXFI_COUNT(parts); i++) {
        columns &= parts[i].stride == sizeof(float);
        adjacent &= parts[i].stride == from->x.stride &&
                    (uintptr_t)parts[i].data == (uintptr_t)from->x.data + i * sizeof(float);
    }
    if (columns)
        return COLUMNS;
    return adjacent ? SPHERES : ANY;
}

static void measure(const txfi_lens *shared_lens, const txf_drawables *drawables, uint32_t first, uint32_t count,
                    float *widths)
{
    // Copies, which the stores below cannot alias.
    const txfi_lens lens = *shared_lens;
    const txf_drawables from = *drawables;
    uint32_t whole = count / LANES * LANES;
    switch (layout_of(&from)) {
    case COLUMNS: measure_whole_vectors(&lens, &from, first, whole, widths, COLUMNS); break;
    case SPHERES: measure_whole_vectors(&lens, &from, first, whole, widths, SPHERES); break;
    case ANY: measure_whole_vectors(&lens, &from, first, whole, widths, ANY); break;
    }
    if (whole < count) {
        reals width = measure_lanes(&lens, &from, (size_t)first + whole, count - whole, ANY);
        memcpy(widths + whole, &width, sizeof width);
    }
    for (uint32_t i = 0; lens.visibility_mask && i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &widths[i], sizeof bits);
        bits &= -(uint32_t)((*txfi_array_at(from.visibility, (size_t)first + i) & lens.visibility_mask) != 0);
        memcpy(&widths[i], &bits, sizeof bits);
    }
}

const txfi_measure_kernels TXFI_KERNEL_NAME(txfi_measure) = {measure};
