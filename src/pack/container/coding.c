#include "pack/container/coding.h"

#include <string.h>

#define OPAQUE_BLACK 0xff000000U

static const uint32_t byte_masks[4] = {0xff, 0xff00, 0xff0000, 0xff000000};

txfi_coding txfi_coding_masked(txf_format format, uint32_t bytes, const uint32_t masks[4])
{
    return (txfi_coding){
        .format = format,
        .unit_size = 1,
        .unit_bytes = bytes,
        .masks = {masks[0], masks[1], masks[2], masks[3]},
        .fill = OPAQUE_BLACK,
        .toggle = txf_format_is_signed(format) ? 0x808080 : 0,
    };
}

txfi_coding txfi_coding_plain(txf_format format)
{
    txfi_coding coding = txfi_coding_masked(format, 4, byte_masks);
    if (txf_format_pool(format) != TXF_POOL_RGBA8) {
        coding.unit_size = TXF_BLOCK_SIZE;
        coding.unit_bytes = txf_pool_block_bytes(txf_format_pool(format));
        coding.toggle = 0;
    }
    return coding;
}

bool txfi_coding_is_plain(const txfi_coding *coding)
{
    return memcmp(coding->masks, byte_masks, sizeof byte_masks) == 0;
}

bool txfi_coding_swizzle(txfi_coding *coding, const char letters[4])
{
    static const char names[] = "rgba01";
    txf_pool pool = txf_format_pool(coding->format);
    uint32_t channels = pool == TXF_POOL_BC4 ? 1 : pool == TXF_POOL_BC5 ? 2 : pool == TXF_POOL_BC6H ? 3 : 4;
    txfi_coding swizzled = *coding;
    swizzled.fill = 0;
    bool same = true;
    for (uint32_t c = 0; c < 4; c++) {
        const char *letter = memchr(names, letters[c], sizeof names - 1);
        if (!letter)
            return false;
        uint32_t from = (uint32_t)(letter - names);
        bool is_one = *letter == '1' || *letter == 'a';
        swizzled.masks[c] = from < channels ? coding->masks[from] : 0;
        swizzled.fill |= is_one ? byte_masks[c] : 0;
        uint32_t before = c < channels ? coding->masks[c] : 0;
        same &= swizzled.masks[c] == before && (before != 0 || is_one == (c == 3));
    }
    if (same)
        return true;
    *coding = swizzled;
    return !txf_format_is_signed(coding->format) && pool != TXF_POOL_BC6H;
}

static inline void expand_run(const txfi_coding *coding, size_t bytes, const uint8_t *in, uint32_t count, uint8_t *rgba)
{
    uint32_t shifts[4], tops[4], scales[4];
    uint32_t fill = 0, toggle = coding->toggle;
    for (uint32_t c = 0; c < 4; c++) {
        uint32_t mask = coding->masks[c];
        shifts[c] = mask ? (uint32_t)__builtin_ctz(mask) : 0;
        tops[c] = mask >> shifts[c];
        scales[c] = tops[c] ? (255U << 16) / tops[c] : 0;
        fill |= mask ? 0 : coding->fill & byte_masks[c];
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t stored = 0, texel = fill;
        memcpy(&stored, in + i * bytes, bytes);
        for (uint32_t c = 0; c < 4; c++)
            texel |= ((stored >> shifts[c] & tops[c]) * scales[c] + 0x8000) >> 16 << 8 * c;
        texel ^= toggle;
        memcpy(rgba + 4 * i, &texel, sizeof texel);
    }
}

void txfi_coding_expand(const txfi_coding *coding, const uint8_t *in, uint32_t count, uint8_t *rgba)
{
    if (txfi_coding_is_plain(coding)) {
        memmove(rgba, in, (size_t)4 * count);
        return;
    }
    // A loop for each size.
    switch (coding->unit_size == 1 ? coding->unit_bytes : 4) {
    case 1: expand_run(coding, 1, in, count, rgba); break;
    case 2: expand_run(coding, 2, in, count, rgba); break;
    case 3: expand_run(coding, 3, in, count, rgba); break;
    default: expand_run(coding, 4, in, count, rgba);
    }
}
