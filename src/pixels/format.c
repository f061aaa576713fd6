#include "base/numbers.h"

#include <texflow/format.h>

txf_rect txf_page_rect(uint32_t width, uint32_t height, uint32_t level, uint32_t tile_x, uint32_t tile_y)
{
    uint32_t level_width = txf_level_size(width, level);
    uint32_t level_height = txf_level_size(height, level);
    uint32_t border = level_width > TXF_TILE_SIZE || level_height > TXF_TILE_SIZE ? TXF_TILE_BORDER : 0;
    uint32_t left = tile_x * TXF_TILE_SIZE;
    uint32_t top = tile_y * TXF_TILE_SIZE;
    return (txf_rect){
        .x = (int32_t)left - (int32_t)border,
        .y = (int32_t)top - (int32_t)border,
        .width = txfi_round_up(TXFI_MIN(level_width - left, TXF_TILE_SIZE), TXF_BLOCK_SIZE) + 2 * border,
        .height = txfi_round_up(TXFI_MIN(level_height - top, TXF_TILE_SIZE), TXF_BLOCK_SIZE) + 2 * border,
    };
}

const char *txf_format_name(txf_format format)
{
    static const char names[TXF_FORMAT_COUNT][12] = {
        "BC7_SRGB", "BC7", "BC4",      "BC5", "RGBA8_SRGB", "RGBA8",      "BC1_SRGB", "BC1",
        "BC2_SRGB", "BC2", "BC3_SRGB", "BC3", "BC4_SIGNED", "BC5_SIGNED", "BC6H",     "BC6H_SIGNED",
    };
    return (uint32_t)format < TXF_FORMAT_COUNT ? names[format] : "unknown";
}
