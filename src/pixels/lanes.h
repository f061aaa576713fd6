// Vectors for the block encoders, and the few operations that compilers do not find by themselves.
//
// Each 32-bit lane works on one block. Every operation is exact or correctly rounded, and none mixes lanes, so a
// block's bytes depend neither on the instruction set nor on its neighbours.
#ifndef TXFI_LANES_H
#define TXFI_LANES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__)
#include <immintrin.h>
#define LANES 16
#define X86(operation) _mm512_##operation
typedef __m512i native;
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define X86(operation) _mm256_##operation
typedef __m256i native;
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 4
#define X86(operation) _mm_##operation
typedef __m128i native;
#else
#define LANES 4
#endif

// Channel counts and bit widths must reach the loops as constants, or the vectors stay in memory. TXFI_COMPACT gives
// that up, for a sixth of the size and half the speed.
#if defined(__OPTIMIZE__) && !defined(TXFI_COMPACT)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("GCC unroll 32") for
#else
#define INLINE static inline
#define UNROLLED_FOR for
#endif

typedef int32_t ints __attribute__((vector_size(4 * LANES))); // Comparisons give these too: -1 or 0.
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef float reals __attribute__((vector_size(4 * LANES)));
typedef int16_t pairs __attribute__((vector_size(4 * LANES))); // Two texels in each lane.
typedef uint16_t unsigned_pairs __attribute__((vector_size(4 * LANES)));

INLINE ints all_ints(int32_t value)
{
    return (ints){0} + value;
}

INLINE reals all_reals(float value)
{
    return value - (reals){0};
}

INLINE pairs all_pairs(int value)
{
    return (pairs){0} + (int16_t)value;
}

// At any alignment.
INLINE reals load_reals(const void *from)
{
    reals value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store_reals(void *to, reals value)
{
    memcpy(to, &value, sizeof value);
}

INLINE reals to_reals(ints value)
{
    return __builtin_convertvector(value, reals);
}

INLINE ints truncated(reals value)
{
    return __builtin_convertvector(value, ints);
}

// The low 16 bits of each lane, in both of its halves.
INLINE pairs paired(ints value)
{
    return (pairs)((words)value << 16 | ((words)value & 0xffff));
}

INLINE pairs swap_halves(pairs value)
{
    return (pairs)((words)value << 16 | (words)value >> 16);
}

INLINE ints high_half(pairs value)
{
    return (ints)value >> 16;
}

INLINE ints pick(ints mask, ints yes, ints no)
{
    return (yes & mask) | (no & ~mask);
}

INLINE reals pick_reals(ints mask, reals yes, reals no)
{
    return (reals)pick(mask, (ints)yes, (ints)no);
}

INLINE pairs pick_pairs(pairs mask, pairs yes, pairs no)
{
    return (yes & mask) | (no & ~mask);
}

INLINE reals magnitude(reals value)
{
    return (reals)((ints)value & INT32_MAX);
}

INLINE reals with_sign_of(float size, reals value)
{
    return (reals)((ints)all_reals(size) | ((ints)value & INT32_MIN));
}

#ifdef X86

// The sum of each lane's two products.
INLINE ints dot(pairs a, pairs b)
{
    return (ints)X86(madd_epi16)((native)a, (native)b);
}

// Bits 16 and up of the unsigned product.
INLINE pairs high_product(pairs a, pairs b)
{
    return (pairs)X86(mulhi_epu16)((native)a, (native)b);
}

INLINE pairs min_pairs(pairs a, pairs b)
{
    return (pairs)X86(min_epi16)((native)a, (native)b);
}

INLINE pairs max_pairs(pairs a, pairs b)
{
    return (pairs)X86(max_epi16)((native)a, (native)b);
}

INLINE reals min_reals(reals a, reals b)
{
    return X86(min_ps)(a, b);
}

INLINE reals max_reals(reals a, reals b)
{
    return X86(max_ps)(a, b);
}

// One bit for each lane of a comparison.
INLINE uint32_t lane_bits(ints mask)
{
#if LANES == 16
    return _mm512_movepi32_mask((native)mask);
#else
    return (uint32_t)X86(movemask_ps)((reals)mask);
#endif
}

// Within each group of four lanes: a0 b0 a1 b1, and a2 b2 a3 b3.
INLINE words zip_low(words a, words b)
{
    return (words)X86(unpacklo_epi32)((native)a, (native)b);
}

INLINE words zip_high(words a, words b)
{
    return (words)X86(unpackhi_epi32)((native)a, (native)b);
}

// Each RGBA RGBA RGBA RGBA becomes RRRR GGGG BBBB AAAA.
INLINE words group_channels(words texels)
{
#if LANES == 4
    native once = _mm_unpacklo_epi8((native)texels, _mm_srli_si128((native)texels, 8));
    return (words)_mm_unpacklo_epi8(once, _mm_srli_si128(once, 8));
#else
    words order;
    UNROLLED_FOR (uint32_t lane = 0; lane < LANES; lane++)
        order[lane] = 0x0c080400U + lane % 4 * 0x01010101U;
    return (words)X86(shuffle_epi8)((native)texels, (native)order);
#endif
}

#else

typedef int32_t wide_ints __attribute__((vector_size(32)));
typedef uint32_t wide_words __attribute__((vector_size(32)));
typedef uint8_t bytes __attribute__((vector_size(16)));

INLINE ints dot(pairs a, pairs b)
{
    wide_ints each = __builtin_convertvector(a, wide_ints) * __builtin_convertvector(b, wide_ints);
    return __builtin_shufflevector(each, each, 0, 2, 4, 6) + __builtin_shufflevector(each, each, 1, 3, 5, 7);
}

INLINE pairs high_product(pairs a, pairs b)
{
    wide_words each =
        __builtin_convertvector((unsigned_pairs)a, wide_words) * __builtin_convertvector((unsigned_pairs)b, wide_words);
    return __builtin_convertvector(each >> 16, pairs);
}

INLINE pairs min_pairs(pairs a, pairs b)
{
    return pick_pairs(a < b, a, b);
}

INLINE pairs max_pairs(pairs a, pairs b)
{
    return pick_pairs(a > b, a, b);
}

INLINE reals min_reals(reals a, reals b)
{
    return pick_reals(a < b, a, b);
}

INLINE reals max_reals(reals a, reals b)
{
    return pick_reals(a > b, a, b);
}

INLINE uint32_t lane_bits(ints mask)
{
    ints bits = mask & (ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

INLINE words zip_low(words a, words b)
{
    return __builtin_shufflevector(a, b, 0, 4, 1, 5);
}

INLINE words zip_high(words a, words b)
{
    return __builtin_shufflevector(a, b, 2, 6, 3, 7);
}

INLINE words group_channels(words texels)
{
    return (words)__builtin_shufflevector((bytes)texels, (bytes)texels, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7,
                                          11, 15);
}

#endif

// Sixteen bytes from `offset` past each of from[0], from[4], from[8] and from[12], as far as the lanes go.
INLINE words load_quarters(const uint8_t *const *from, size_t offset)
{
#if LANES == 4
    words value;
    memcpy(&value, from[0] + offset, sizeof value);
    return value;
#else
    __m256i low = _mm256_loadu2_m128i((const void *)(from[4] + offset), (const void *)(from[0] + offset));
#if LANES == 8
    return (words)low;
#else
    __m256i high = _mm256_loadu2_m128i((const void *)(from[12] + offset), (const void *)(from[8] + offset));
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#endif
#endif
}

// Turns each four lanes of the four vectors about their diagonal.
INLINE void transpose(words rows[4])
{
    words a = zip_low(rows[0], rows[2]);
    words b = zip_low(rows[1], rows[3]);
    words c = zip_high(rows[0], rows[2]);
    words d = zip_high(rows[1], rows[3]);
    rows[0] = zip_low(a, b);
    rows[1] = zip_high(a, b);
    rows[2] = zip_low(c, d);
    rows[3] = zip_high(c, d);
}

// Halves go to the even neighbour. For magnitudes below 2^22.
INLINE ints rounded(reals value)
{
    const reals shift = all_reals(0x1.8p23F);
    return (ints)(value + shift) - (ints)shift;
}

INLINE reals clamp_reals(reals value, float least, float most)
{
    return min_reals(max_reals(value, all_reals(least)), all_reals(most));
}

#endif
