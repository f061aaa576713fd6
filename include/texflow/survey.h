/// The survey: demand worked out on the CPU from views and bounding spheres, with no help from shaders.
/// docs/demand.md is the manual.
///
/// Call these on the streamer's thread. Arrays are read during a call, and not kept.
#ifndef TEXFLOW_SURVEY_H
#define TEXFLOW_SURVEY_H

#include <texflow/hints.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct txf_survey txf_survey;

/// A column of the host's data: a plain array, or a field in an array of structs. It needs no alignment.
typedef struct txf_array {
    const void *data; ///< The first item.
    size_t stride;    ///< Bytes from one item to the next. 0 selects the item's size.
} txf_array;

/// A camera with square pixels. One with no height, or with neither `fov_y` nor `ortho_height`, sizes nothing.
typedef struct txf_view {
    float eye[3];
    float forward[3], up[3]; ///< Of any length. `up` need only not lie along `forward`.
    float fov_y;             ///< The vertical field, in radians.
    float ortho_height;      ///< Above 0 for an orthographic view: the world units that it spans.
    float near_plane;
    float far_plane;        ///< 0: none.
    uint32_t width, height; ///< Pixels. A width of 0 culls nothing to the left or right.
    uint32_t frames_ahead;  ///< Above 0 for a predicted view: see txf_hint.
    /// 0 culls by the frustum. Otherwise the host has culled, and the view sees the drawables whose `visibility` has
    /// one of these bits. It then needs `forward` only for drawables with a `uv_density`.
    uint8_t visibility_mask;
} txf_view;

typedef struct txf_drawables {
    uint32_t count;
    txf_array x, y, z, radius; ///< float: a bounding sphere in the world. A radius of 0 hides it.
    txf_array material;        ///< An index into txf_materials. 0 means none, as does one past the last.
    uint32_t material_bytes;   ///< Of an index: 2 or 4. 0 selects 4.
    txf_array visibility;      ///< uint8_t. Needed only by views with a `visibility_mask`.
    /// Optional. float: the world units that one unit of UV spans, where that is most. It is then sized at its nearest
    /// point. Without it, or at 0, its UVs are taken to span its diameter, at its centre.
    txf_array uv_density;
    txf_array uv_rect; ///< Optional. txf_uv_rect: the bounds of its UVs. Only the tiles under them are wanted.
} txf_drawables;

typedef struct txf_materials {
    uint32_t count;     ///< Material 0, which is never read, included.
    uint32_t slots;     ///< Handles in a row for each material. Null and stale ones are passed over.
    txf_array textures; ///< txf_texture[slots].
} txf_materials;

typedef struct txf_scene {
    const txf_view *views;
    uint32_t view_count;
    const txf_drawables *batches; ///< Each may have its own layout.
    uint32_t batch_count;
    txf_materials materials;
} txf_scene;

/// It uses the streamer's allocator. Destroy it before the streamer. On failure `*out` is NULL.
TXF_API txf_result txf_survey_create(txf_streamer *streamer, txf_survey **out);

/// NULL is allowed.
TXF_API void txf_survey_destroy(txf_survey *survey);

/// How far past a power of two a width must go before the texture's rung moves, as a fraction. It starts at 0.125.
TXF_API void txf_survey_set_hysteresis(txf_survey *survey, float fraction);

/// Sizes each material by its largest drawable in any view, and wants its textures at that size. Call it in every
/// frame, before txf_streamer_update. It allocates only when the scene has grown.
TXF_API txf_result txf_survey_update(txf_survey *survey, const txf_scene *scene);

/// For a camera cut: takes every view as predicted, at least one frame ahead, and holds its wants for `hold_ms`.
/// Call it once. Rungs and counts stay as they are.
TXF_API txf_result txf_survey_prefetch(txf_survey *survey, const txf_scene *scene, uint32_t hold_ms);

/// The power of two that the last update asked for. False, and 0, if no present view sized the texture.
TXF_API bool txf_survey_width(const txf_survey *survey, txf_texture texture, uint32_t *width);

typedef struct txf_survey_stats {
    uint32_t sized;                 ///< Textures that the last update gave a width.
    uint64_t promotions, demotions; ///< Moves of a rung since creation. Entering or leaving the view is neither.
} txf_survey_stats;

TXF_API txf_survey_stats txf_survey_get_stats(const txf_survey *survey);

/// The view `frames` after `now`, if the camera goes on moving, turning and zooming as it has in the one frame since
/// `before`. Its `frames_ahead` is set, and it culls by its frustum.
TXF_API txf_view txf_view_extrapolate(const txf_view *before, const txf_view *now, uint32_t frames);

#ifdef __cplusplus
}
#endif
#endif
