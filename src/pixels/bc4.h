// One channel in 64 bits: a BC4 block, half of a BC5 block, or the alpha of a BC3 block.
#ifndef TXFI_BC4_H
#define TXFI_BC4_H

#include "pixels/line.h"

INLINE end_points channel_ends(const plane *values, bool is_signed)
{
    segment line = fit_channel(values, 3);
    end_points points;
    UNROLLED_FOR (int e = 0; e < 2; e++)
        points.end[e][0] = rounded(clamp_reals(line.end[e][0], is_signed ? 1 : 0, 255));
    return points;
}

// Writes 64 bits. The greater end comes first, which selects eight steps; if both are equal, every index names one.
INLINE void put_channel(code *bits, int *position, const plane *values, const end_points *points, bool is_signed)
{
    plane indices = choose_indices(values, 1, points, 3);
    // From the least step to the greatest, the indices run 1 7 6 5 4 3 2 0.
    UNROLLED_FOR (int i = 0; i < PAIRS; i++) {
        pairs index = -indices.pair[i] & 7;
        indices.pair[i] = index ^ ((index < 2) & 1);
    }
    put_bits(bits, position, 8, points->end[1][0] ^ is_signed * 128);
    put_bits(bits, position, 8, points->end[0][0] ^ is_signed * 128);
    put_bits(bits, position, 24, (ints)pack_indices(&indices, 3, 0));
    put_bits(bits, position, 24, (ints)pack_indices(&indices, 3, 1));
}

#endif
