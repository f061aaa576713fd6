// Each OpenGL call that allocates fails in turn: it does nothing, and raises an error.
#include "device.h"
#include "gl/context.h"
#include "inputs.h"

#include <EGL/egl.h>
#include <string.h>

static test_sweep sweep;
static GLenum failure; // GL_NO_ERROR: the host's allocations fail instead.
static GLenum raised;
static int objects;
static txf_gl *backend;

static bool strikes(void)
{
    if (failure == GL_NO_ERROR || !test_sweep_strikes(&sweep))
        return false;
    raised = failure;
    return true;
}

// What follows from a failure is not an error of its own.
static GLenum GetError(void)
{
    GLenum error = raised;
    while (raised && glGetError())
        continue;
    raised = GL_NO_ERROR;
    return error ? error : glGetError();
}

static void BufferStorage(GLenum target, GLsizeiptr size, const void *data, GLbitfield flags)
{
    if (!strikes())
        glBufferStorage(target, size, data, flags);
}

static void *MapBufferRange(GLenum target, GLintptr offset, GLsizeiptr size, GLbitfield access)
{
    return strikes() ? NULL : glMapBufferRange(target, offset, size, access);
}

static void TexStorage2D(GLenum target, GLsizei levels, GLenum format, GLsizei width, GLsizei height)
{
    if (!strikes())
        glTexStorage2D(target, levels, format, width, height);
}

static void TexStorage3D(GLenum target, GLsizei levels, GLenum format, GLsizei width, GLsizei height, GLsizei depth)
{
    if (!strikes())
        glTexStorage3D(target, levels, format, width, height, depth);
}

static void TextureView(GLuint view, GLenum target, GLuint of, GLenum format, GLuint level, GLuint levels, GLuint layer,
                        GLuint layers)
{
    if (!strikes())
        glTextureView(view, target, of, format, level, levels, layer, layers);
}

#define COUNTED(name, qualifier, change)                                                                               \
    static void name(GLsizei count, qualifier GLuint names[])                                                          \
    {                                                                                                                  \
        gl##name(count, names);                                                                                        \
        for (GLsizei i = 0; i < count; i++)                                                                            \
            objects += names[i] ? (change) : 0;                                                                        \
    }
COUNTED(GenBuffers, , 1)
COUNTED(GenTextures, , 1)
COUNTED(DeleteBuffers, const, -1)
COUNTED(DeleteTextures, const, -1)

static txf_gl_function get_proc(const char *asked)
{
#define ENTRY(name)                                                                                                    \
    {                                                                                                                  \
        "gl" #name, (txf_gl_function)(name)                                                                            \
    }
    const struct {
        const char *name;
        txf_gl_function function;
    } stand_ins[] = {ENTRY(GetError),      ENTRY(BufferStorage), ENTRY(MapBufferRange), ENTRY(TexStorage2D),
                     ENTRY(TexStorage3D),  ENTRY(TextureView),   ENTRY(GenBuffers),     ENTRY(GenTextures),
                     ENTRY(DeleteBuffers), ENTRY(DeleteTextures)};
    for (size_t i = 0; i < sizeof stand_ins / sizeof *stand_ins; i++) {
        if (strcmp(asked, stand_ins[i].name) == 0)
            return stand_ins[i].function;
    }
    return eglGetProcAddress(asked);
}

static void draw(uint32_t whole_id)
{
    txf_gl_upload(backend);
    txf_gl_bind(backend);
    txf_gl_return_feedback(backend);
    glFinish();
    GLuint texture = txf_gl_texture(backend, whole_id);
    GLint has_storage = GL_FALSE;
    glBindTexture(GL_TEXTURE_2D, texture);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_IMMUTABLE_FORMAT, &has_storage);
    glBindTexture(GL_TEXTURE_2D, 0);
    test_sweep_check(&sweep, texture ? has_storage : sweep.failed);
    test_sweep_check(&sweep, GetError() == GL_NO_ERROR); // None is left for the host to find.
}

static void recovers(void **state)
{
    (void)state;
    gl_context context = {0};
    assert_true(gl_context_open(&context, (txf_gl_desc){0}, false));
    const GLenum failures[] = {GL_OUT_OF_MEMORY, GL_CONTEXT_LOST, GL_NO_ERROR};
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        failure = failures[i];
        for (sweep = (test_sweep){0}; test_sweep_next(&sweep);) {
            faulty_device device = {&sweep, failure == GL_CONTEXT_LOST ? TXF_ERROR_DEVICE : TXF_ERROR_MEMORY,
                                    .draw = draw};
            device.allocator = failure ? test_allocator(&sweep.heap) : test_sweep_allocator(&sweep);
            txf_gl_desc desc = {sizeof desc, get_proc, .allocator = device.allocator, .log = quiet_log()};
            test_sweep_retry(&sweep, txf_gl_create(&desc, &backend), device.error);
            device.backend = txf_gl_backend(backend);
            live_on(&device);
            txf_gl_destroy(backend);
            test_sweep_check(&sweep, objects == 0);
        }
    }
    gl_context_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(recovers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
