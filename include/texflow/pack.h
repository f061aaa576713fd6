/// Packs: textures as checksummed tiles that are ready for the GPU. docs/pack-format.md has the layout.
///
/// Every function here may run on any thread. Those that read wait for the file, unless they say otherwise, and log
/// a failure with the file's name. The source never waits.
#ifndef TEXFLOW_PACK_H
#define TEXFLOW_PACK_H

#include <texflow/io.h>
#include <texflow/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The layout that this library writes, and the latest that it reads.
#define TXF_PACK_VERSION 1U
/// Holds any name and its final zero.
#define TXF_PACK_NAME_SIZE 4096U
/// Holds any one plane of a base page.
#define TXF_PACK_BASE_BYTES (TXF_BASE_SIZE * TXF_BASE_SIZE * 4U)
/// The type of a section or an attachment, from four characters.
#define TXF_PACK_TYPE(a, b, c, d) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

typedef struct txf_pack txf_pack;

typedef struct txf_pack_desc {
    uint32_t struct_size; ///< sizeof this struct.
    const char *name;     ///< Required: a path, or whatever the hook of `files` takes.
    txf_files *files;     ///< Must outlive the pack. NULL selects an ordinary file.
    /// The types of section that the host understands. A pack that requires any other is refused.
    const uint32_t *known_sections;
    uint32_t known_section_count;
    txf_allocator allocator;
    txf_log log;
} txf_pack_desc;

typedef struct txf_pack_info {
    uint32_t version;
    uint32_t textures;
    uint64_t tiles;         ///< Before sharing. Each plane counts; base pages, which lie in the index, do not.
    uint64_t unique_tiles;  ///< Those that are stored.
    uint64_t bytes;         ///< The file's size.
    uint64_t ordered_bytes; ///< Of the tiles that a trace has put in order.
    /// The page bytes that each pool would hold with everything resident: weights for `pool_shares`.
    uint64_t pool_bytes[TXF_POOL_COUNT];
} txf_pack_info;

typedef enum txf_pack_role {
    TXF_PACK_COLOUR,
    TXF_PACK_DATA,
    TXF_PACK_NORMAL, ///< Unit vectors. In two channels, the third follows from them.
} txf_pack_role;

/// They change nothing about streaming. Those that this version does not know are kept.
typedef enum txf_pack_hints {
    /// The blocks are those of a KTX2 or DDS file. Baking left nothing out, so a tool has nothing to give back.
    TXF_PACK_AS_AUTHORED = 1,
} txf_pack_hints;

typedef struct txf_pack_texture {
    uint32_t width, height; ///< Of level 0.
    uint32_t flags;         ///< txf_texture_flags.
    uint32_t plane_count;   ///< 0 selects 1.
    txf_plane planes[TXF_MAX_PLANES];
    txf_pack_role role;
    uint32_t hints; ///< txf_pack_hints: 8 bits.
    float cutoff;   ///< The alpha test that its levels were made for, to 16 bits, or 0.
    /// Bytes of the host's that travel with the texture, such as a material's program. Both 0 for none.
    uint32_t attachment_type, attachment_size;
} txf_pack_texture;

/// A hash of all that a texture was baked from: equal recipes give equal tiles. All zero is none.
typedef struct txf_recipe {
    uint8_t bytes[16];
} txf_recipe;

/// One read, whatever the pack holds. TXF_ERROR_TRUNCATED for a cut file, TXF_ERROR_UNSUPPORTED for a foreign one or
/// a later version, TXF_ERROR_CORRUPT for a damaged one. On failure `*out` is NULL.
TXF_API txf_result txf_pack_open(const txf_pack_desc *desc, txf_pack **out);

/// No streamer may still hold one of its textures. NULL is allowed.
TXF_API void txf_pack_close(txf_pack *pack);

TXF_API const txf_pack_info *txf_pack_get_info(const txf_pack *pack);

/// For messages: see txf_file_name.
TXF_API const char *txf_pack_file_name(const txf_pack *pack);

/// Textures are numbered from 0, in the natural order of their names. `*index` is TXF_NONE if none has this one.
TXF_API txf_result txf_pack_find(txf_pack *pack, const char *name, uint32_t *index);

/// The same, for any texture that was baked from `recipe`.
TXF_API txf_result txf_pack_find_recipe(txf_pack *pack, const txf_recipe *recipe, uint32_t *index);

/// A name is any bytes but zero: check it before using it as a path.
TXF_API txf_result txf_pack_name(txf_pack *pack, uint32_t index, char name[TXF_PACK_NAME_SIZE]);

TXF_API txf_result txf_pack_describe(txf_pack *pack, uint32_t index, txf_pack_texture *out);

/// Never waits. Starts to read a texture's name, description and base page, and what follows them. True once
/// asking for those would not wait either.
TXF_API bool txf_pack_prefetch(txf_pack *pack, uint32_t index);

/// The pack as a source. A texture's key is its index. It lives as long as the pack.
TXF_API const txf_source *txf_pack_source(txf_pack *pack);

/// Fills in a description for txf_texture_add.
TXF_API txf_result txf_pack_texture_desc(txf_pack *pack, uint32_t index, txf_texture_desc *out);

/// The first plane's base page, for txf_texture_put_base, with the streamer's `base_size`. `out->data` is `data`.
TXF_API txf_result txf_pack_base(txf_pack *pack, uint32_t index, uint32_t base_size, uint8_t data[TXF_PACK_BASE_BYTES],
                                 txf_base_page *out);

/// Reads a list of pages with no streamer. Set each one's `level`, `tile_x`, `tile_y`, `plane` and `data`; the rest is
/// filled in. Levels below the base page are made from it. Returns the first failure.
TXF_API txf_result txf_pack_read_pages(txf_pack *pack, uint32_t index, txf_page *pages);

/// Reads the `attachment_size` bytes of a texture's attachment.
TXF_API txf_result txf_pack_attachment(txf_pack *pack, uint32_t index, void *data);

/// Whether the pack has a section of this type, and if so its size.
TXF_API bool txf_pack_section(const txf_pack *pack, uint32_t type, uint64_t *size);

/// Reads part of a section. TXF_ERROR_ARGUMENT if there is none, or the range leaves it.
TXF_API txf_result txf_pack_section_read(txf_pack *pack, uint32_t type, uint64_t offset, size_t size, void *data);

/// Reads the whole pack, checks every checksum and table, and every material, and decompresses every tile.
/// Logs each damaged texture.
TXF_API txf_result txf_pack_verify(txf_pack *pack);

/// Counts since the pack was opened.
typedef struct txf_pack_stats {
    uint64_t reads, read_bytes;
    uint64_t seeks;        ///< Reads that did not start where the last one ended.
    uint64_t page_bytes;   ///< Of the tiles that were delivered.
    uint64_t copied_bytes; ///< Those of them that were neither read nor decompressed straight into their page.
} txf_pack_stats;

TXF_API txf_pack_stats txf_pack_get_stats(txf_pack *pack);

#ifdef __cplusplus
}
#endif
#endif
