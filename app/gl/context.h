// An OpenGL 4.4 context and its frames, for the command and the tests. Functions that return false have said why.
#ifndef GL_CONTEXT_H
#define GL_CONTEXT_H

#include <texflow/gl.h>
#include <texflow/streamer.h>

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

enum { GL_FRAMES_IN_FLIGHT = 2 };

typedef struct gl_context {
    void *display, *headless; // EGL's. NULL if the context is a window's.
    GLsync fences[GL_FRAMES_IN_FLIGHT];
    uint64_t index, retired;
    unsigned errors; // That the driver has reported.
    txf_gl *backend;
} gl_context;

// `context` is zeroed, and must stay in its place. With `get_proc` it takes the current context, and without it makes
// one through EGL that needs no display. Call gl_context_close even if it fails.
bool gl_context_open(gl_context *context, txf_gl_desc desc, bool debug);
// Destroy the streamer first.
void gl_context_close(gl_context *context);

// Waits until there is room for a frame in flight, and sets its `index` and `retired`.
bool gl_frame_begin(gl_context *context, txf_frame *frame);
void gl_frame_end(gl_context *context);
// Waits for every frame.
bool gl_frames_finish(gl_context *context);

// Compiles `text`, with `settings` in place of its first line, which is its #version. Returns 0 on failure.
GLuint gl_compute_program(const char *settings, const char *text);

#endif
