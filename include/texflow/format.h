/// Texel formats, and how a texture divides into levels and pages.
///
/// Level 0 is the finest. Level L measures max(1, size >> L) and spans the whole picture, as on a GPU.
/// A level that fits in one tile is a single page with no border. A larger one is cut into tiles, each
/// with a border on all four sides. The coarsest level that is kept is the base page.
#ifndef TEXFLOW_FORMAT_H
#define TEXFLOW_FORMAT_H

#include <texflow/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXF_TILE_SIZE 128U
#define TXF_TILE_BORDER 4U
/// The longest side of a page as it is stored.
#define TXF_PAGE_SIZE (TXF_TILE_SIZE + 2 * TXF_TILE_BORDER)
/// The longest side of a base page.
#define TXF_BASE_SIZE 8U
/// Pages are stored in blocks of this many texels a side, whatever their format.
#define TXF_BLOCK_SIZE 4U
/// The longest side of a texture.
#define TXF_MAX_SIZE (1U << 22)
#define TXF_MAX_LEVELS 21U
#define TXF_MAX_PLANES 8U

typedef enum txf_format {
    TXF_FORMAT_BC7_SRGB,   ///< Colour and alpha, 8 bits a texel.
    TXF_FORMAT_BC7,        ///< Up to four channels of data, 8 bits a texel.
    TXF_FORMAT_BC4,        ///< Red only, 4 bits a texel.
    TXF_FORMAT_BC5,        ///< Red and green, 8 bits a texel.
    TXF_FORMAT_RGBA8_SRGB, ///< Exact colour and alpha, 32 bits a texel.
    TXF_FORMAT_RGBA8,      ///< Exact data, 32 bits a texel.
    // The rest are those of other tools' files.
    TXF_FORMAT_BC1_SRGB, ///< Colour and an alpha of 0 or 1, 4 bits a texel.
    TXF_FORMAT_BC1,
    TXF_FORMAT_BC2_SRGB, ///< Colour and 4-bit alpha, 8 bits a texel.
    TXF_FORMAT_BC2,
    TXF_FORMAT_BC3_SRGB, ///< Colour and smooth alpha, 8 bits a texel.
    TXF_FORMAT_BC3,
    TXF_FORMAT_BC4_SIGNED, ///< From -1 to 1. As bytes, those are 1 and 255, and 128 is 0.
    TXF_FORMAT_BC5_SIGNED,
    TXF_FORMAT_BC6H, ///< Colour in half floats, 8 bits a texel. Bytes hold only the part from 0 to 1, with no curve.
    TXF_FORMAT_BC6H_SIGNED,
    TXF_FORMAT_COUNT,
} txf_format;

/// Formats that differ only in their transfer curve or sign share a pool: one array image on the GPU.
typedef enum txf_pool {
    TXF_POOL_BC7,
    TXF_POOL_BC4,
    TXF_POOL_BC5,
    TXF_POOL_RGBA8,
    TXF_POOL_BC1,
    TXF_POOL_BC2,
    TXF_POOL_BC3,
    TXF_POOL_BC6H,
    TXF_POOL_COUNT,
} txf_pool;

/// Texels. The corner is negative where a border reaches outside its level.
typedef struct txf_rect {
    int32_t x, y;
    uint32_t width, height;
} txf_rect;

static inline txf_pool txf_format_pool(txf_format format)
{
    switch (format) {
    case TXF_FORMAT_BC4:
    case TXF_FORMAT_BC4_SIGNED: return TXF_POOL_BC4;
    case TXF_FORMAT_BC5:
    case TXF_FORMAT_BC5_SIGNED: return TXF_POOL_BC5;
    case TXF_FORMAT_RGBA8_SRGB:
    case TXF_FORMAT_RGBA8: return TXF_POOL_RGBA8;
    case TXF_FORMAT_BC1_SRGB:
    case TXF_FORMAT_BC1: return TXF_POOL_BC1;
    case TXF_FORMAT_BC2_SRGB:
    case TXF_FORMAT_BC2: return TXF_POOL_BC2;
    case TXF_FORMAT_BC3_SRGB:
    case TXF_FORMAT_BC3: return TXF_POOL_BC3;
    case TXF_FORMAT_BC6H:
    case TXF_FORMAT_BC6H_SIGNED: return TXF_POOL_BC6H;
    default: return TXF_POOL_BC7;
    }
}

static inline bool txf_format_is_srgb(txf_format format)
{
    return format == TXF_FORMAT_BC7_SRGB || format == TXF_FORMAT_RGBA8_SRGB || format == TXF_FORMAT_BC1_SRGB ||
           format == TXF_FORMAT_BC2_SRGB || format == TXF_FORMAT_BC3_SRGB;
}

static inline bool txf_format_is_signed(txf_format format)
{
    return format == TXF_FORMAT_BC4_SIGNED || format == TXF_FORMAT_BC5_SIGNED || format == TXF_FORMAT_BC6H_SIGNED;
}

/// Such as "BC7_SRGB". Never NULL.
TXF_API const char *txf_format_name(txf_format format);

/// The bytes that 4x4 texels take.
static inline uint32_t txf_pool_block_bytes(txf_pool pool)
{
    switch (pool) {
    case TXF_POOL_BC1:
    case TXF_POOL_BC4: return 8;
    case TXF_POOL_RGBA8: return 64;
    default: return 16;
    }
}

/// The bytes of a picture whose sides are multiples of TXF_BLOCK_SIZE. Compressed formats are rows of
/// blocks and RGBA8 is rows of texels, both with no padding.
static inline size_t txf_format_bytes(txf_format format, uint32_t width, uint32_t height)
{
    return (size_t)(width / TXF_BLOCK_SIZE) * (height / TXF_BLOCK_SIZE) * txf_pool_block_bytes(txf_format_pool(format));
}

/// One side of a level.
static inline uint32_t txf_level_size(uint32_t size, uint32_t level)
{
    return size >> level > 0 ? size >> level : 1;
}

/// The pages along one side of a level.
static inline uint32_t txf_level_tiles(uint32_t size, uint32_t level)
{
    return (txf_level_size(size, level) + TXF_TILE_SIZE - 1) / TXF_TILE_SIZE;
}

/// The first level that fits in `box` by `box` texels. With TXF_BASE_SIZE, that is the base page.
static inline uint32_t txf_level_fitting(uint32_t width, uint32_t height, uint32_t box)
{
    uint32_t level = 0;
    while ((width | height) >> level > 1 && (width >> level > box || height >> level > box))
        level++;
    return level;
}

/// The texels of its level that a page stores: the tile, its border if the level has several tiles, and
/// padding to whole blocks on the right and below. Texels outside the level repeat its edge, or come from
/// the far side along an axis that wraps. In a page with no border the padding is never sampled.
TXF_API txf_rect txf_page_rect(uint32_t width, uint32_t height, uint32_t level, uint32_t tile_x, uint32_t tile_y);

#ifdef __cplusplus
}
#endif
#endif
