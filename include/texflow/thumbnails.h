/// Facts about image files, and thumbnails of them, with no streamer, cache or GPU. Part of the texflow-bake library.
///
/// The decoders and filters are those of txf_images. Each call works on the caller's thread until it is done, and
/// any number of threads may share one thumbnailer.
#ifndef TEXFLOW_THUMBNAILS_H
#define TEXFLOW_THUMBNAILS_H

#include <texflow/scan.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXF_THUMBNAIL_MAX_SIZE 16384U

typedef struct txf_thumbnailer txf_thumbnailer;

typedef struct txf_thumbnailer_desc {
    uint32_t struct_size; ///< sizeof this struct.
    /// Memory for the large decoders that run at once. Calls wait for it, and a file that needs more runs alone.
    /// 0 selects 128 MiB for each CPU.
    uint64_t decoder_bytes;
    /// The program that decodes WebP, TIFF and the like. It must stay valid. NULL selects `texflow-decode`, beside the
    /// running program or else on the PATH.
    const char *helper;
    /// That program is ended if it is silent for this long, and a twentieth more for each megapixel. 0 selects 20 s.
    uint32_t helper_patience_ms;
    txf_allocator allocator;
    /// May be NULL. A scan that is done, and outlives this: its paths can then be read where they lie in an archive.
    const txf_scan *scan;
    bool hash; ///< Read each file to its end, for txf_file_info's `hash`.
} txf_thumbnailer_desc;

/// Copies `desc`. On failure `*out` is NULL and nothing stays allocated.
TXF_API txf_result txf_thumbnailer_create(const txf_thumbnailer_desc *desc, txf_thumbnailer **out);
/// Release its thumbnails first. NULL is allowed.
TXF_API void txf_thumbnailer_destroy(txf_thumbnailer *thumbnailer);

typedef struct txf_file_info {
    uint32_t width, height; ///< Upright. 0 if the header could not be read.
    /// "jpeg", "png", "tga", "bmp", "psd", "hdr", "webp", "tiff", "gif", "heic", "avif", "jxl", "exr", "raw",
    /// "ktx2" or "dds", in static memory. Empty if it is none of them.
    const char *format;
    bool alpha;        ///< The file has an alpha channel.
    txf_result damage; ///< Not TXF_OK if the call succeeded, but part of the picture is missing.
    uint64_t hash[2];  ///< If asked for, and the call succeeded: XXH3-128 of the whole file, the high half first.
    char cause[256];   ///< Of the failure or the damage, in words that can follow the file's name. Otherwise empty.
} txf_file_info;

/// Reads only the file's header. Fills `info` whatever the result, as do the calls below.
TXF_API txf_result txf_thumbnailer_probe(txf_thumbnailer *thumbnailer, const char *path, txf_file_info *info);
/// Decodes every pixel at full size, to find damage, and keeps none.
TXF_API txf_result txf_thumbnailer_check(txf_thumbnailer *thumbnailer, const char *path, txf_file_info *info);

typedef struct txf_thumbnail_desc {
    uint32_t size;       ///< The picture is fitted inside a square of this side, and never enlarged.
    bool flatten;        ///< Blend it over `background`, in linear light.
    uint32_t background; ///< 0xRRGGBB.
} txf_thumbnail_desc;

typedef struct txf_thumbnail {
    uint32_t width, height;
    uint8_t *rgba; ///< Upright sRGB with straight alpha, and no padding. NULL after a failure.
    txf_file_info file;
} txf_thumbnail;

TXF_API txf_result txf_thumbnail_make(txf_thumbnailer *thumbnailer, const char *path, const txf_thumbnail_desc *desc,
                                      txf_thumbnail *out);
/// Allowed after a failure too.
TXF_API void txf_thumbnail_release(txf_thumbnailer *thumbnailer, txf_thumbnail *thumbnail);

/// Sets only `out`'s width and height: those of such a picture's thumbnail.
TXF_API void txf_thumbnail_fit(uint32_t width, uint32_t height, uint32_t size, txf_thumbnail *out);
/// Shrinks pixels like a thumbnail's, such as a level of a pack, into `out`, whose size and memory the caller has set.
/// Neither side may grow. `desc->size` is not used. `allocator` may be NULL.
TXF_API txf_result txf_thumbnail_scale(const uint8_t *rgba, uint32_t width, uint32_t height,
                                       const txf_thumbnail_desc *desc, const txf_allocator *allocator,
                                       const txf_thumbnail *out);

#ifdef __cplusplus
}
#endif
#endif
