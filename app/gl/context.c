#include "gl/context.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>
#include <string.h>

static bool fail(const char *text)
{
    (void)fprintf(stderr, "texflow: %s\n", text);
    return false;
}

static bool try_device(gl_context *context, EGLDeviceEXT device, bool debug)
{
    const EGLint attributes[] = {
        EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 4, EGL_CONTEXT_OPENGL_DEBUG, debug, EGL_NONE};
    context->display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (eglInitialize(context->display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API))
        context->headless = eglCreateContext(context->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (context->headless && eglMakeCurrent(context->display, EGL_NO_SURFACE, EGL_NO_SURFACE, context->headless))
        return true;
    eglTerminate(context->display);
    context->display = context->headless = NULL;
    return false;
}

// Drivers list their software device last.
static bool open_headless(gl_context *context, bool debug)
{
    PFNEGLQUERYDEVICESEXTPROC query_devices = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    if (query_devices)
        query_devices(sizeof devices / sizeof *devices, devices, &count);
    for (EGLint i = 0; i < count; i++)
        if (try_device(context, devices[i], debug))
            return true;
    return fail("no device offers OpenGL 4.4 through EGL. Install your GPU's driver, or for software rendering the "
                "packages libegl-mesa0 and libgl1-mesa-dri");
}

static void APIENTRY report(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length, const GLchar *text,
                            const void *user)
{
    (void)source, (void)id, (void)severity, (void)length;
    if (type != GL_DEBUG_TYPE_ERROR && type != GL_DEBUG_TYPE_UNDEFINED_BEHAVIOR)
        return;
    gl_context *context = NULL;
    memcpy(&context, &user, sizeof user);
    context->errors++;
    fail(text);
}

bool gl_context_open(gl_context *context, txf_gl_desc desc, bool debug)
{
    if (!desc.get_proc && !open_headless(context, debug))
        return false;
    desc.struct_size = sizeof desc;
    desc.get_proc = desc.get_proc ? desc.get_proc : eglGetProcAddress;
    if (debug) {
        glEnable(GL_DEBUG_OUTPUT);
        glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
        glDebugMessageCallback(report, context);
    }
    return txf_gl_create(&desc, &context->backend) == TXF_OK;
}

void gl_context_close(gl_context *context)
{
    gl_frames_finish(context);
    txf_gl_destroy(context->backend);
    if (!context->display)
        return;
    eglMakeCurrent(context->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(context->display, context->headless);
    eglTerminate(context->display);
}

// Retires the frames that have finished, and waits for those up to `needed`.
static bool retire(gl_context *context, uint64_t needed)
{
    while (context->retired < context->index) {
        GLsync *fence = &context->fences[(context->retired + 1) % GL_FRAMES_IN_FLIGHT];
        bool waits = context->retired < needed;
        GLenum state =
            *fence ? glClientWaitSync(*fence, GL_SYNC_FLUSH_COMMANDS_BIT, waits ? 1000000000 : 0) : GL_ALREADY_SIGNALED;
        if (state == GL_WAIT_FAILED)
            return fail("the OpenGL context was lost");
        if (state == GL_TIMEOUT_EXPIRED && !waits)
            break;
        if (state == GL_TIMEOUT_EXPIRED)
            continue;
        glDeleteSync(*fence);
        *fence = NULL;
        context->retired++;
    }
    return true;
}

bool gl_frame_begin(gl_context *context, txf_frame *frame)
{
    if (!retire(context, context->index < GL_FRAMES_IN_FLIGHT ? 0 : context->index + 1 - GL_FRAMES_IN_FLIGHT))
        return false;
    frame->index = ++context->index;
    frame->retired = context->retired;
    return true;
}

void gl_frame_end(gl_context *context)
{
    context->fences[context->index % GL_FRAMES_IN_FLIGHT] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
}

bool gl_frames_finish(gl_context *context)
{
    return retire(context, context->index);
}

GLuint gl_compute_program(const char *settings, const char *text)
{
    const char *parts[] = {"#version 440 core\n", settings, strchr(text, '\n')};
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, sizeof parts / sizeof *parts, parts);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked)
        return program;
    char log[2048] = "";
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    (void)fprintf(stderr, "texflow: the OpenGL driver cannot compile a shader: %s\n", log);
    glDeleteProgram(program);
    return 0;
}
