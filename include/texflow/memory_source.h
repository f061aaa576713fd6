/// Pixels in memory as a source of textures. It makes their levels, and lets the host change them while they stream.
#ifndef TEXFLOW_MEMORY_SOURCE_H
#define TEXFLOW_MEMORY_SOURCE_H

#include <texflow/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct txf_memory_source txf_memory_source;

typedef struct txf_memory_source_desc {
    uint32_t struct_size; ///< sizeof this struct.
    uint32_t width, height;
    /// R, G, B, A bytes from the top left, with straight alpha. NULL starts with all zeros.
    const void *pixels;
    size_t stride; ///< Bytes from one row to the next. 0 selects 4 * width.
    /// An sRGB format filters in linear light and weights by alpha. The others hold four unrelated channels.
    txf_format format;
    /// txf_texture_flags. TXF_TEXTURE_PREMULTIPLIED says that the pixels are so already.
    uint32_t flags;
    txf_allocator allocator;
} txf_memory_source_desc;

/// Copies the pixels, and takes a third more for levels, which are made as loads need them.
/// TXF_ERROR_LIMIT if a side is 0 or over TXF_MAX_SIZE. On failure `*out` is NULL and nothing stays allocated.
TXF_API txf_result txf_memory_source_create(const txf_memory_source_desc *desc, txf_memory_source **out);

/// Lets go of the source. It is freed once its textures are gone too, so this may come first. NULL is allowed.
TXF_API void txf_memory_source_release(txf_memory_source *source);

/// Sets the source, key, size, flags and plane of `desc`, for one txf_texture_add or txf_texture_replace.
/// `desc` holds the source: if it does not become a texture, call txf_memory_source_release for it.
TXF_API void txf_memory_source_describe(txf_memory_source *source, txf_texture_desc *desc);

/// Replaces the texels of `rect` (NULL: all) with `pixels`, which start at its corner. A `stride` of 0 selects
/// 4 * its width. Then call txf_texture_invalidate with the same `rect`. Any thread, while loads run: no page
/// of level 0 gets half an update. TXF_ERROR_ARGUMENT if `rect` leaves the picture.
TXF_API txf_result txf_memory_source_update(txf_memory_source *source, const txf_rect *rect, const void *pixels,
                                            size_t stride);

#ifdef __cplusplus
}
#endif
#endif
