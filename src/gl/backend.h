// The OpenGL back end's state.
#ifndef TXFI_GL_BACKEND_H
#define TXFI_GL_BACKEND_H

#include <GL/glcorearb.h>
#include <texflow/gl.h>

#undef MemoryBarrier // Windows has a macro of that name.

// clang-format off
#define TXFI_GL_FUNCTIONS(X) \
    X(BINDBUFFER, BindBuffer) X(BINDBUFFERSRANGE, BindBuffersRange) X(BINDSAMPLERS, BindSamplers) \
    X(BINDTEXTURE, BindTexture) X(BINDTEXTURES, BindTextures) X(BUFFERSTORAGE, BufferStorage) \
    X(BUFFERSUBDATA, BufferSubData) X(CLEARBUFFERSUBDATA, ClearBufferSubData) \
    X(COMPRESSEDTEXSUBIMAGE2D, CompressedTexSubImage2D) X(COMPRESSEDTEXSUBIMAGE3D, CompressedTexSubImage3D) \
    X(COPYBUFFERSUBDATA, CopyBufferSubData) X(COPYIMAGESUBDATA, CopyImageSubData) X(DELETEBUFFERS, DeleteBuffers) \
    X(DELETETEXTURES, DeleteTextures) X(GENBUFFERS, GenBuffers) X(GENTEXTURES, GenTextures) X(GETERROR, GetError) \
    X(GETINTEGER64V, GetInteger64v) X(GETINTEGERV, GetIntegerv) X(GETINTERNALFORMATIV, GetInternalformativ) \
    X(MAPBUFFERRANGE, MapBufferRange) X(MEMORYBARRIER, MemoryBarrier) X(PIXELSTOREI, PixelStorei) \
    X(TEXPARAMETERI, TexParameteri) X(TEXSTORAGE2D, TexStorage2D) X(TEXSTORAGE3D, TexStorage3D) \
    X(TEXSUBIMAGE2D, TexSubImage2D) X(TEXSUBIMAGE3D, TexSubImage3D) X(TEXTUREVIEW, TextureView)
// clang-format on

typedef struct txfi_gl_functions {
#define TXFI_DECLARE_FUNCTION(type, name) PFNGL##type##PROC name;
    TXFI_GL_FUNCTIONS(TXFI_DECLARE_FUNCTION)
#undef TXFI_DECLARE_FUNCTION
} txfi_gl_functions;

typedef enum txfi_gl_buffer {
    TXFI_GL_PARAMS,
    TXFI_GL_TABLES,
    TXFI_GL_FEEDBACK,
    TXFI_GL_STAGING,
    TXFI_GL_READBACKS,
    TXFI_GL_BUFFER_COUNT,
} txfi_gl_buffer;

// A pool's texture is that of its first format. The others are views of it.
typedef struct txfi_gl_pools {
    GLuint textures[TXF_FORMAT_COUNT];
} txfi_gl_pools;

typedef struct txfi_gl_image {
    GLuint texture;
    txf_format format;
    uint32_t width, height;
} txfi_gl_image;

typedef struct txfi_gl_view {
    GLuint shown;
    GLuint flat; // One texel of a colour, until there is an image.
} txfi_gl_view;

enum { TXFI_GL_STRIP_BYTES = 32768 };

struct txf_gl {
    txf_gl_desc desc;
    txfi_gl_functions call;
    txf_backend_limits limits;
    txf_gpu_layout layout;
    GLuint buffers[TXFI_GL_BUFFER_COUNT];
    txfi_gl_pools pools;
    txfi_gl_image *images;
    txfi_gl_view *views;
    const uint8_t *staging;
    txf_plan plan;
    uint8_t strip[TXFI_GL_STRIP_BYTES]; // Base pages that lie side by side, put together.
};

// What we change of the host's state, to put it back.
typedef struct txfi_gl_state {
    GLint buffers[3], textures[2], unpacking[11];
} txfi_gl_state;

// Saves the state, and sets tight unpacking.
txfi_gl_state txfi_gl_borrow(const txf_gl *gl);
void txfi_gl_give_back(const txf_gl *gl, const txfi_gl_state *state);

GLenum txfi_gl_format(txf_format format);
txf_format txfi_gl_pool_format(txf_pool pool);
// Fills part of a buffer with one word. Changes the state.
void txfi_gl_fill(const txf_gl *gl, txfi_gl_buffer buffer, GLintptr offset, GLsizeiptr size, uint32_t word);
// The worst of the context's errors, which it clears.
txf_result txfi_gl_take_errors(const txf_gl *gl);

// A place in the bound pixel buffer, as OpenGL takes it.
static inline const void *txfi_gl_offset(uint32_t bytes)
{
    return (const void *)(uintptr_t)bytes; // NOLINT(performance-no-int-to-ptr): it is never dereferenced.
}

const txf_backend_images *txfi_gl_image_calls(void);
txf_result txfi_gl_images_init(txf_gl *gl);
void txfi_gl_images_free(txf_gl *gl);
// Changes the state.
void txfi_gl_images_upload(const txf_gl *gl);

#endif
