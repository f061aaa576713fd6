/// KTX2 and DDS files as streaming sources, with no baking. docs/containers.md says which kinds.
///
/// Every function here may run on any thread. Those that read wait for the file, and log a failure with its name.
/// The source never waits.
#ifndef TEXFLOW_CONTAINER_H
#define TEXFLOW_CONTAINER_H

#include <texflow/io.h>
#include <texflow/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The longest side of a container's texture.
#define TXF_CONTAINER_MAX_SIZE 65536U

/// Any number of containers that share one bounded memory.
typedef struct txf_containers txf_containers;
typedef struct txf_container txf_container;

typedef struct txf_containers_desc {
    uint32_t struct_size; ///< sizeof this struct.
    txf_files *files;     ///< Must outlive the set. NULL selects ordinary files.
    /// For zstd levels and made levels, which are kept until their room is needed. A level that needs more fails with
    /// TXF_ERROR_LIMIT. 0 selects 512 MiB, which grows up to 2 GiB if a level needs that.
    uint64_t memory_bytes;
    txf_allocator allocator;
    txf_log log;
} txf_containers_desc;

/// How to take the values of a format that has both an sRGB and a linear form.
typedef enum txf_transfer {
    TXF_TRANSFER_AS_TAGGED, ///< As the file says. A DDS file with a legacy header cannot say, and is taken as sRGB.
    TXF_TRANSFER_SRGB,
    TXF_TRANSFER_LINEAR,
} txf_transfer;

typedef struct txf_container_desc {
    uint32_t struct_size; ///< sizeof this struct.
    const char *name;     ///< Required: a path, or whatever the hook of `files` takes.
    txf_transfer transfer;
    bool keep_orientation; ///< Do not turn the picture upright: for meshes that were mapped to it as it is stored.
} txf_container_desc;

typedef struct txf_container_info {
    const char *kind;       ///< "KTX2" or "DDS".
    uint32_t width, height; ///< Of level 0.
    uint32_t stored_levels; ///< The rest are made, down to
    uint32_t levels;        ///< this many in all: the last is one texel.
    txf_format format;      ///< Of its pages. The streamer needs this format's pool.
    uint32_t flags;         ///< TXF_TEXTURE_PREMULTIPLIED and TXF_TEXTURE_OPAQUE.
    bool zstd;
    uint64_t bytes; ///< The file's size.
} txf_container_info;

/// Whether a file that begins with these bytes is a KTX or DDS file. Four are enough.
TXF_API bool txf_container_recognise(const void *bytes, size_t size);

/// `desc` may be NULL, for the defaults. On failure `*out` is NULL.
TXF_API txf_result txf_containers_create(const txf_containers_desc *desc, txf_containers **out);
/// Close its containers first. NULL is allowed.
TXF_API void txf_containers_destroy(txf_containers *set);

/// Reads the header. TXF_ERROR_TRUNCATED for a cut file, TXF_ERROR_UNSUPPORTED for a foreign one or a kind that is not
/// streamed, TXF_ERROR_CORRUPT for one that contradicts itself. On failure `*out` is NULL.
TXF_API txf_result txf_container_open(txf_containers *set, const txf_container_desc *desc, txf_container **out);
/// No streamer may still hold its texture. NULL is allowed.
TXF_API void txf_container_close(txf_container *container);

TXF_API const txf_container_info *txf_container_get_info(const txf_container *container);

/// For messages: see txf_file_name.
TXF_API const char *txf_container_file_name(const txf_container *container);

/// Sets the source, key, size and plane of a description for txf_texture_add, and adds to its flags.
TXF_API void txf_container_describe(txf_container *container, txf_texture_desc *desc);

/// Reads `rows` rows of a level, stored or made, from row `top` on, as txf_decode gives them, `stride` bytes apart.
/// It may wait for the set's loads, so a thread that they depend on must not call it while they run.
TXF_API txf_result txf_container_read(txf_container *container, uint32_t level, uint32_t top, uint32_t rows,
                                      uint8_t *rgba, size_t stride);

/// Reads and decompresses every stored level, and waits in the same way.
TXF_API txf_result txf_container_verify(txf_container *container);

#ifdef __cplusplus
}
#endif
#endif
