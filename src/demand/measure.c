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

// One copy serves every array, which keeps the kernel small. Lanes from `count` on are 0.
__attribute__((noinline)) static reals load_strided(const uint8_t *items, size_t stride, uint32_t count)
{
    if (count < LANES) {
        reals last = {0};
        for (uint32_t lane = 0; lane < count; lane++)
            memcpy((uint8_t *)&last + lane * sizeof(float), items + lane * stride, sizeof(float));
        return last;
    }
    reals value = {0};
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES; lane++) {
        float item = 0;
        memcpy(&item, items + lane * stride, sizeof item);
        value[lane] = item;
    }
    return value;
}

INLINE reals load_any(txf_array array, size_t first, uint32_t count)
{
    if (array.stride == sizeof(float) && count == LANES)
        return load_column(array, first);
    return load_strided(txfi_array_at(array, first), array.stride, count);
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

// Returns a bit for each lane that is seen.
INLINE uint32_t measure_lanes(const txfi_lens *lens, const txf_drawables *from, size_t first, uint32_t count,
                              layout shape, float *widths)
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
    memcpy(widths, &width, sizeof width);
    return lane_bits(seen & (width > 0));
}

INLINE uint64_t measure_word(const txfi_lens *lens, const txf_drawables *from, size_t first, layout shape,
                             float *widths)
{
    uint64_t seen = 0;
    for (uint32_t i = 0; i < 64; i += LANES)
        seen |= (uint64_t)measure_lanes(lens, from, first + i, LANES, shape, widths + i) << i;
    return seen;
}

// For up to 64 drawables in any layout.
static uint64_t measure_any(const txfi_lens *lens, const txf_drawables *from, size_t first, uint32_t count,
                            float *widths)
{
    uint64_t seen = 0;
    for (uint32_t i = 0; i < count; i += LANES)
        seen |= (uint64_t)measure_lanes(lens, from, first + i, TXFI_MIN(count - i, LANES), ANY, widths + i) << i;
    return seen;
}

static uint64_t flagged(txf_array visibility, size_t first, uint32_t count, uint8_t mask)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (uint32_t i = count; i-- > 0;)
        bits = 2 * bits + ((*txfi_array_at(visibility, first + i) & mask) != 0);
    return bits;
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
                    txfi_measures *out)
{
    // Copies, which the stores below cannot alias.
    const txfi_lens lens = *shared_lens;
    const txf_drawables from = *drawables;
    layout shape = layout_of(&from);
    memset(out->seen, 0, sizeof out->seen);
    for (uint32_t i = 0; i < count; i += 64) {
        size_t at = (size_t)first + i;
        uint32_t left = TXFI_MIN(count - i, 64);
        uint64_t seen = lens.visibility_mask ? flagged(from.visibility, at, left, lens.visibility_mask) : UINT64_MAX;
        if (seen == 0)
            continue;
        if (left < 64 || shape == ANY)
            seen &= measure_any(shared_lens, drawables, at, left, out->widths + i);
        else if (shape == COLUMNS)
            seen &= measure_word(&lens, &from, at, COLUMNS, out->widths + i);
        else
            seen &= measure_word(&lens, &from, at, SPHERES, out->widths + i);
        out->seen[i / 64] = seen;
    }
}

const txfi_measure_kernels TXFI_KERNEL_NAME(txfi_measure) = {measure};
