/// The OpenGL 4.4 back end. It lives in the host's context, which must be current on the streamer's thread.
///
/// Each frame: txf_streamer_update, txf_gl_upload, txf_gl_bind, the host's draws, txf_gl_return_feedback, and a fence.
/// A frame has retired once its fence has signalled. It links no OpenGL library, and only txf_gl_bind changes bindings.
#ifndef TEXFLOW_GL_H
#define TEXFLOW_GL_H

#include <texflow/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct txf_gl txf_gl;

typedef void (*txf_gl_function)(void);

typedef struct txf_gl_desc {
    uint32_t struct_size; ///< sizeof this struct.
    /// Required: eglGetProcAddress, glfwGetProcAddress or the like. It must find the functions of OpenGL 1.1 too.
    txf_gl_function (*get_proc)(const char *name);
    /// The number of each txf_binding, as in the shaders. All 0 selects 0 to 4. The pools take TXF_FORMAT_COUNT
    /// texture units, from theirs on.
    uint32_t bindings[TXF_BINDING_COUNT];
    txf_allocator allocator;
    txf_log log;
} txf_gl_desc;

/// Copies `desc`. On failure `*out` is NULL, nothing stays allocated, and the log says why.
/// Making memory, for the streamer or a whole-level texture, clears the context's error flags.
TXF_API txf_result txf_gl_create(const txf_gl_desc *desc, txf_gl **out);

/// Destroy its streamer first. NULL is allowed.
TXF_API void txf_gl_destroy(txf_gl *gl);

/// For txf_streamer_desc. A back end serves one streamer at a time.
TXF_API txf_backend txf_gl_backend(txf_gl *gl);

/// Carries out the frame's plan.
TXF_API void txf_gl_upload(txf_gl *gl);

/// Binds the include's buffers and textures, and unbinds the samplers of those units. Call it after txf_gl_upload, and
/// again if you have used the same bindings for something else.
TXF_API void txf_gl_bind(const txf_gl *gl);

/// Returns the feedback, after the last draw that requests pages.
TXF_API void txf_gl_return_feedback(txf_gl *gl);

/// The 2D texture to bind for a plane of a whole-level texture. Ask after each txf_streamer_update, and sample it
/// through a sampler object, since the next may be another. 0 for an id that never was one, or if there was no
/// memory even for its mean colour.
TXF_API uint32_t txf_gl_texture(const txf_gl *gl, uint32_t id);

/// The text of texflow.glsl with all that it includes, for glShaderSource: give it after your #version and settings.
TXF_API const char *txf_gl_shader_text(void);

/// The same for material.glsl, which has texflow.glsl in it.
TXF_API const char *txf_gl_material_shader_text(void);

#ifdef __cplusplus
}
#endif
#endif
