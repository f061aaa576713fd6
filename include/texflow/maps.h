/// The maps of a material, and finding them in folders. Part of the texflow-bake library.
///
/// docs/material-folders.md has the rules. <texflow/material_encode.h> makes materials of them.
#ifndef TEXFLOW_MAPS_H
#define TEXFLOW_MAPS_H

#include <texflow/scan.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The most maps in one material.
#define TXF_MAPS_MAX 16U
/// A larger map is refused, with TXF_ERROR_LIMIT, from its header alone.
#define TXF_MAPS_MAX_SIDE 16384U
/// Holds any text of txf_map_roles_text.
#define TXF_MAP_ROLES_TEXT_SIZE 48U

typedef enum txf_map_role {
    /// Nothing is known of the channel. If it holds anything of its own, it is kept as a mask.
    TXF_MAP_NONE,
    // These fill red, green and blue, and are given for red alone.
    TXF_MAP_COLOUR,
    TXF_MAP_EMISSIVE,
    TXF_MAP_SPECULAR,
    TXF_MAP_NORMAL,    ///< In tangent space. Y is up, unless the slopes show that it is down.
    TXF_MAP_NORMAL_GL, ///< Y is up.
    TXF_MAP_NORMAL_DX, ///< Y is down.
    // These fill one channel.
    TXF_MAP_ROUGHNESS,
    TXF_MAP_GLOSS,
    TXF_MAP_METALLIC,
    TXF_MAP_OCCLUSION,
    TXF_MAP_HEIGHT,
    TXF_MAP_OPACITY, ///< So is the alpha of a colour map, if it has no role and no other map has this one.
    TXF_MAP_MASK,    ///< Any other data. Several maps may have this role.
    TXF_MAP_ROLE_COUNT,
} txf_map_role;

/// The part of a material that a role fills, whatever its convention.
static inline txf_map_role txf_map_role_part(txf_map_role role)
{
    if (role == TXF_MAP_NORMAL_GL || role == TXF_MAP_NORMAL_DX)
        return TXF_MAP_NORMAL;
    return role == TXF_MAP_GLOSS ? TXF_MAP_ROUGHNESS : role;
}

typedef enum txf_map_samples {
    TXF_MAP_BYTES,
    TXF_MAP_WORDS,  ///< uint16_t.
    TXF_MAP_FLOATS, ///< Colour is linear light here, and sRGB in the others.
} txf_map_samples;

/// One picture of a material: a file, a file's bytes, or pixels.
typedef struct txf_map {
    /// Required. The file to read, unless `data` is given. Its stem is the map's name.
    const char *path;
    txf_map_role roles[4]; ///< Of red (or grey), green, blue and alpha.

    /// With `components`: pixels, from the top row, with straight alpha. Otherwise a picture file's `size` bytes.
    const void *data;
    size_t size;
    uint32_t width, height;
    uint32_t components; ///< Grey, grey and alpha, RGB or RGBA: 1 to 4.
    txf_map_samples samples;
    size_t stride; ///< Bytes from one row to the next. 0: no gaps.

    /// It is left out unless another map has its size: it might be a preview.
    bool doubtful;
    /// A mesh's material gave the roles, so nothing is guessed. Channels with no role are left out, a normal's Z is
    /// rebuilt, tags are ignored as in txf_images_desc, and a colour's clear texels take that of their neighbours.
    bool of_mesh;
    const char *name; ///< May be NULL. Stands for `path` where the map is named.
} txf_map;

/// Reads one of the words for a map ("albedo", "orm", "normal-dx"), or a role for each channel in turn
/// ("colour+height", "none+roughness+metallic"). False if it is neither.
TXF_API bool txf_map_roles_parse(const char *text, txf_map_role roles[4]);
/// The reverse, in the second form. Returns `text`.
TXF_API const char *txf_map_roles_text(const txf_map_role roles[4], char text[TXF_MAP_ROLES_TEXT_SIZE]);

typedef struct txf_map_skipped {
    const char *path;
    const char *reason; ///< A phrase, such as "a preview".
} txf_map_skipped;

/// The files of one material.
typedef struct txf_map_set {
    /// Its folder's path below the one that was given, or else that folder's own name. Where a folder holds several
    /// materials, the asset's name follows, and it replaces a mere "textures". Never empty; it has no part "..", and no
    /// slash in front.
    const char *name;
    /// TXF_ERROR_ARGUMENT if its names are ambiguous. The log has been told why, and it should not be encoded.
    txf_result result;
    const txf_map *maps;
    uint32_t map_count;
    const txf_map_skipped *skipped;
    uint32_t skipped_count;
} txf_map_set;

typedef struct txf_map_sets txf_map_sets;

typedef struct txf_map_sets_desc {
    uint32_t struct_size; ///< sizeof this struct.
    /// Files, with those that lie directly in one folder, are one material. If those are not maps, or there are
    /// several folders, each folder that holds maps is a material, at any depth.
    txf_words paths;
    txf_words include, exclude; ///< As in txf_scan_desc.
    /// Take every material, at any depth, and several from one folder if their assets' names tell them apart.
    bool tree;
    /// Maps whose roles are settled: only `path` and `roles` are read. Each beats any other file for its roles, and one
    /// with no role is skipped. A path is sought in the material's folder first. They need a single material.
    const txf_map *overrides;
    uint32_t override_count;
    txf_allocator allocator;
    txf_log log;
} txf_map_sets_desc;

/// Reads names, and no file. Fails if a path is missing or there is no material. On failure `*out` is NULL.
TXF_API txf_result txf_map_sets_find(const txf_map_sets_desc *desc, txf_map_sets **out);
/// NULL is allowed.
TXF_API void txf_map_sets_destroy(txf_map_sets *sets);

TXF_API uint32_t txf_map_sets_count(const txf_map_sets *sets);
/// It lives as long as `sets`.
TXF_API const txf_map_set *txf_map_sets_get(const txf_map_sets *sets, uint32_t index);
/// Paths that were missing, and folders that could not be read. The log has been told.
TXF_API uint32_t txf_map_sets_unreadable(const txf_map_sets *sets);

#ifdef __cplusplus
}
#endif
#endif
