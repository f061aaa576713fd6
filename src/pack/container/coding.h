// How a level's bytes stand for texels. A unit is a block, or else one texel.
#ifndef TXFI_CODING_H
#define TXFI_CODING_H

#include <texflow/format.h>

typedef struct txfi_coding {
    txf_format format;
    uint32_t unit_size, unit_bytes;
    // Each channel's bits, at most 8 in a run, in a stored texel or in the bytes of a decoded block. A channel with
    // none takes its byte of `fill`. Then `toggle` is flipped, which turns two's complement into bytes.
    uint32_t masks[4];
    uint32_t fill, toggle;
    bool flip_x, flip_y;
} txfi_coding;

// The blocks of a format, or RGBA8's texels.
txfi_coding txfi_coding_plain(txf_format format);
// Texels that become `format`.
txfi_coding txfi_coding_masked(txf_format format, uint32_t bytes, const uint32_t masks[4]);

// Whether the units are just what pages of its format hold.
bool txfi_coding_is_plain(const txfi_coding *coding);

// Applies four of the letters "rgba01". False if no page format can hold the result.
bool txfi_coding_swizzle(txfi_coding *coding, const char letters[4]);

// Takes `count` texels through the masks. For a block format they are decoded ones, and `in` may be `rgba`.
void txfi_coding_expand(const txfi_coding *coding, const uint8_t *in, uint32_t count, uint8_t *rgba);

#endif
