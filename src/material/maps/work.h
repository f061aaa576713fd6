// What the steps between maps and materials share: threads, curves and planes of 16-bit values.
#ifndef TXFI_MAP_WORK_H
#define TXFI_MAP_WORK_H

#include <math.h>
#include <texflow/material_encode.h>

#define TXFI_PLANE_MAX 65535.0F
#define TXFI_CURVE_STEPS 2048

typedef struct txfi_workshop {
    txf_allocator allocator;
    txf_log log;
    uint32_t threads; // As in the public descriptions.
} txfi_workshop;

// Calls `work` for each number below `count`, in threads, until one fails. Returns a failure if any did.
txf_result txfi_for_each(const txfi_workshop *shop, uint32_t count, txf_result (*work)(void *user, uint32_t number),
                         void *user);

// NaN is 0.
static inline float txfi_unit(float value)
{
    value = value > 0 ? value : 0;
    return value < 1 ? value : 1;
}

static inline uint16_t txfi_plane_value(float value)
{
    return (uint16_t)(int32_t)(txfi_unit(value) * TXFI_PLANE_MAX +
                               0.5F); // NOLINT(bugprone-incorrect-roundings): not negative.
}

static inline float txfi_plane_unit(uint16_t value)
{
    return (float)value / TXFI_PLANE_MAX;
}

static inline uint8_t txfi_plane_byte(uint16_t value)
{
    return (uint8_t)((value + 128U) / 257);
}

// Both are biased into 0 to 1, as is the result.
static inline float txfi_normal_z(float x, float y)
{
    float square = 0.25F - (x - 0.5F) * (x - 0.5F) - (y - 0.5F) * (y - 0.5F);
    return 0.5F + sqrtf(square > 0 ? square : 0);
}

// The sRGB curve as tables, to within a 16-bit step. Light is looked up by its square root, where the curve is gentle.
typedef struct txfi_curve_tables {
    float to_light[TXFI_CURVE_STEPS + 2], from_light[TXFI_CURVE_STEPS + 2];
} txfi_curve_tables;

void txfi_curve_tables_fill(txfi_curve_tables *tables);

static inline float txfi_curve_look_up(const float *table, float unit)
{
    float place = unit * TXFI_CURVE_STEPS;
    int32_t step = (int32_t)place;
    return table[step] + (table[step + 1] - table[step]) * (place - (float)step);
}

static inline float txfi_curve_to_light(const txfi_curve_tables *tables, uint16_t value)
{
    return txfi_curve_look_up(tables->to_light, txfi_plane_unit(value));
}

static inline float txfi_curve_from_light(const txfi_curve_tables *tables, float light)
{
    return txfi_curve_look_up(tables->from_light, sqrtf(txfi_unit(light)));
}

// Takes `count` values of a channel, `step` floats apart, back to how they were authored.
void txfi_channel_restore(const txfi_curve_tables *tables, txf_channel channel, const float *values, size_t step,
                          size_t count, uint16_t *out);

typedef struct txfi_plane {
    uint16_t *values; // Rows with no gaps.
    uint32_t width, height;
} txfi_plane;

// Each new texel is the mean over its share of the picture, so shrinking undoes enlarging. NULL if memory runs out.
uint16_t *txfi_plane_resize(const txf_allocator *allocator, txfi_plane from, uint32_t width, uint32_t height);

#endif
