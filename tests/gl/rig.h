// A streamer in an OpenGL context, with its frame loop. Whatever goes wrong fails the test.
#ifndef GL_RIG_H
#define GL_RIG_H

#include "gl/context.h"

typedef struct gl_rig {
    gl_context context;
    txf_streamer *streamer;
} gl_rig;

// `rig` is zeroed. Fills in what the descriptors require, and starts no threads.
void gl_rig_open(gl_rig *rig, txf_gl_desc gl, txf_streamer_desc streamer);
// Fails the test if the driver has reported an error.
void gl_rig_close(gl_rig *rig);
// Starts a frame 16 ms after the last, uploads and binds.
void gl_rig_begin(gl_rig *rig);
// Returns the feedback, and runs every load.
void gl_rig_end(gl_rig *rig);

#endif
