/// Sources: where pages come from. The built-in sources use only this interface, and so can a host.
///
/// A load asks a source for some pages of one texture. Their places in GPU memory and in staging are
/// already reserved. The source's `step` does a bounded amount of the work and says how to go on.
#ifndef TEXFLOW_SOURCE_H
#define TEXFLOW_SOURCE_H

#include <texflow/budget.h>
#include <texflow/format.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum txf_texture_flags {
    TXF_TEXTURE_WRAP_U = 1, ///< Repeat across. Otherwise the edge is clamped.
    TXF_TEXTURE_WRAP_V = 2, ///< Repeat down.
    TXF_TEXTURE_WRAP = 3,
    /// Stored colour is multiplied by alpha, in linear light. Shaders get straight alpha either way.
    TXF_TEXTURE_PREMULTIPLIED = 4,
    TXF_TEXTURE_OPAQUE = 8, ///< Shaders get an alpha of 1 and the stored colour, whatever alpha is stored.
} txf_texture_flags;

/// One plane of one page that a load asks for.
typedef struct txf_page {
    struct txf_page *next; ///< NULL after the last. A page comes after its coarser levels.
    uint32_t level, tile_x, tile_y, plane;
    txf_format format;
    txf_rect rect; ///< The texels to make: see txf_page_rect. Empty until the texture's size is known.
    void *data;    ///< Staging, aligned to 16: write txf_format_bytes(format, rect.width, rect.height) bytes.

    /// Set by the source, for a base page: the plane's mean, as 0xAABBGGRR in the encoding of its texels.
    /// For BC6H, the top byte may scale the others: see docs/formats.md.
    uint32_t mean;
    /// Set by the source: show this for now, and ask again. Honoured only if the load has `allow_provisional`.
    bool provisional;
    /// Set by the source, to fail this page alone. Its coarser level is shown in its place.
    txf_result result;
} txf_page;

#define TXF_LOAD_MESSAGE_SIZE 512

/// Belongs to the source from the first `step` until one returns TXF_STEP_DONE.
typedef struct txf_load {
    uint64_t key;           ///< The texture's, from txf_texture_desc.
    uint32_t width, height; ///< Of level 0. When 0, the load is for the base page: call txf_load_set_size.
    uint32_t flags;         ///< txf_texture_flags.
    /// A hint: the longest side of the finest level that is wanted so far, or 0 when nothing is looking.
    uint32_t wanted_size;
    bool allow_provisional; ///< Nothing is shown yet, so a quick likeness is welcome.
    txf_page *pages;
    /// Set for each step: size the step with txf_budget_ask, and return TXF_STEP_MORE if it grants nothing.
    /// NULL unless the step runs in txf_streamer_work_for.
    txf_budget *budget;

    void *state; ///< The source's own. NULL at the first step.
    /// Set through txf_load_fail. TXF_ERROR_CHANGED makes the streamer forget the size and start afresh.
    txf_result result;
    /// For the log: name the file and the cause. If the load succeeds, this is logged as TXF_MESSAGE_DAMAGED.
    char message[TXF_LOAD_MESSAGE_SIZE];
} txf_load;

typedef enum txf_step {
    TXF_STEP_DONE, ///< Finished, failed or cancelled. `state` is released and nothing writes to the pages.
    TXF_STEP_MORE, ///< Call again soon.
    TXF_STEP_WAIT, ///< Call again after txf_load_wake, or when the load is cancelled.
    /// The same, or after a pause: a frame, or a millisecond on a thread. For what cannot wake a load, such as a pipe.
    TXF_STEP_POLL,
} txf_step;

/// The streamer keeps a pointer to this: it must stay as it is until the last of its textures is released.
typedef struct txf_source {
    /// Runs on any working thread: for several loads at once, but never twice at once for one load.
    /// Once it has begun a load it is called until it returns TXF_STEP_DONE, even if the load is cancelled.
    /// It may be called when there is nothing new to do.
    txf_step (*step)(void *user, txf_load *load);
    /// May be NULL. The texture is gone, and no load of it is left. Runs on the streamer's thread.
    void (*release)(void *user, uint64_t key);
    void *user;
    /// The most pages in one load; all planes of a page count as one. 0 selects 16.
    uint32_t pages_per_load;
    /// For data that is read from start to end. A texture then has one load at a time, with as many of the
    /// wanted pages as staging allows, and `pages_per_load` is ignored.
    bool in_order;
} txf_source;

/// Gives a texture that was added with no size its size, and fills in the pages' `level` and `rect`.
/// `flags` may add TXF_TEXTURE_PREMULTIPLIED. Returns TXF_ERROR_LIMIT if a side is 0 or over TXF_MAX_SIZE,
/// and TXF_ERROR_CHANGED if the load already has another size.
TXF_API txf_result txf_load_set_size(txf_load *load, uint32_t width, uint32_t height, uint32_t flags);

/// Records a failure of the whole load, with a printf-style message. Returns TXF_STEP_DONE.
#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
TXF_API txf_step
txf_load_fail(txf_load *load, txf_result result, const char *format, ...);

/// True once nobody wants the pages: stop as soon as that is safe. Any thread.
TXF_API bool txf_load_cancelled(const txf_load *load);

/// Has `step` called again. Any thread, at any moment until the streamer is destroyed: a wake that comes
/// before TXF_STEP_WAIT is not lost, and one that comes after TXF_STEP_DONE is harmless.
TXF_API void txf_load_wake(txf_load *load);

#ifdef __cplusplus
}
#endif
#endif
