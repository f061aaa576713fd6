// Small arithmetic that every module needs.
#ifndef TXFI_NUMBERS_H
#define TXFI_NUMBERS_H

#include <stdint.h>
#include <string.h>

#define TXFI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TXFI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TXFI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define TXFI_KIB (UINT64_C(1) << 10)
#define TXFI_MIB (UINT64_C(1) << 20)

static inline uint32_t txfi_divide_up(uint32_t value, uint32_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint32_t txfi_round_up(uint32_t value, uint32_t multiple)
{
    return txfi_divide_up(value, multiple) * multiple;
}

static inline uint32_t txfi_clamp(uint64_t value, uint32_t least, uint32_t most)
{
    if (value < least)
        return least;
    return value > most ? most : (uint32_t)value;
}

// Rounded down. `value` is above 0.
static inline uint32_t txfi_log2(uint32_t value)
{
    return 31U - (uint32_t)__builtin_clz(value);
}

// A float's top bits are its logarithm, near enough.
static inline int32_t txfi_eighths_of_log2(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int32_t)(bits >> 20) - 127 * 8;
}

// The least power of two that is at least `value`, which is at most 2^31.
static inline uint32_t txfi_power_of_two(uint32_t value)
{
    return value > 1 ? 2U << txfi_log2(value - 1) : 1;
}

#endif
