#version 450
// The depth of cut-outs. It asks for no pages, since its depth test comes too late to keep hidden ones out.
#extension GL_GOOGLE_include_directive : require
#define TXF_NO_FEEDBACK
#include "surface.glsl"

void main()
{
    if (fetch_surface().alpha == 0.0)
        discard;
}
