// The includes as strings, since OpenGL has no #include.
#include <texflow/gl.h>

const char *txf_gl_shader_text(void)
{
    static const char text[] = {
#include "texflow.glsl.h"
    };
    return text;
}

const char *txf_gl_material_shader_text(void)
{
    static const char text[] = {
#include "material.glsl.h"
    };
    return text;
}
