/// Hints: what a host can tell the streamer that shaders cannot, or not in time. docs/demand.md is the manual.
///
/// Call these on the streamer's thread, before the txf_streamer_update that is to hear them.
#ifndef TEXFLOW_HINTS_H
#define TEXFLOW_HINTS_H

#include <texflow/streamer.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Texture coordinates, which may lie outside 0 to 1: they wrap or clamp as the texture does. The ends of an axis may
/// come in either order. Zeroed selects the whole texture, and a NaN the whole of its axis.
typedef struct txf_uv_rect {
    float u0, v0, u1, v1;
} txf_uv_rect;

/// Where and when. Zeroed, or NULL in its place: the whole texture, in this frame.
typedef struct txf_hint {
    txf_uv_rect rect;
    /// Above 0 makes it a prediction, which takes only the room and the loads that the view leaves over. The
    /// sooner goes first.
    uint32_t frames_ahead;
    uint32_t hold_ms; ///< It stands for this long, as if repeated in every frame. Otherwise, repeat it.
} txf_hint;

/// Wants the coarsest level whose longer side has `width` texels or more. That is how many pixels the whole texture
/// would span on screen; 0 wants the base page. The texture's size need not be known yet.
/// TXF_ERROR_LIMIT past 4,194,304 wants for one frame.
TXF_API txf_result txf_texture_want_width(txf_streamer *streamer, txf_texture texture, float width,
                                          const txf_hint *hint);

/// The same, by level. One past the base page's wants the base page.
TXF_API txf_result txf_texture_want_level(txf_streamer *streamer, txf_texture texture, uint32_t level,
                                          const txf_hint *hint);

/// Says that this frame samples the texture at an unknown size. Unless a survey or a want gives it a size in the
/// same frame, it wants to be complete.
TXF_API txf_result txf_texture_mark_sampled(txf_streamer *streamer, txf_texture texture);

/// Withdraws every want that `hold_ms` holds, such as the prefetch for a cut that will not come.
TXF_API void txf_streamer_drop_held(txf_streamer *streamer);

/// Loads all of `level` and the coarser ones, and keeps them whatever else is wanted. 0 pins the whole texture. A
/// second pin replaces the first. TXF_ERROR_LIMIT, with a message and no change, if the pins and the base pages
/// would not fit the budget.
///
/// A pin is judged again when its texture's size arrives or changes, and when the budget does. If it does not fit
/// then, it is dropped with a message. Earlier pins have the first claim.
TXF_API txf_result txf_texture_pin(txf_streamer *streamer, txf_texture texture, uint32_t level);

/// Its pages stay until their room is needed. Removing a texture unpins it too.
TXF_API txf_result txf_texture_unpin(txf_streamer *streamer, txf_texture texture);

/// The level that is pinned, or TXF_NONE: also for a pin that was dropped, and for a stale handle.
TXF_API uint32_t txf_texture_pinned_level(const txf_streamer *streamer, txf_texture texture);

/// Adds `bias` to every level that shaders sample or request, and that surveys and wants ask for: 1 halves the
/// detail. Pins are exempt. From -16 to 16; it starts at 0.
TXF_API txf_result txf_streamer_set_bias(txf_streamer *streamer, float bias);

#ifdef __cplusplus
}
#endif
#endif
