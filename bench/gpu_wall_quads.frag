#version 450
#extension GL_GOOGLE_include_directive : require

#define TXF_FORMATS (1 << TXF_FORMAT_BC7_SRGB)
#include <texflow/texflow.glsl>

layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint id;
layout(location = 0) out vec4 colour;

void main()
{
    // The work that the wall does for pictures this small.
    txf_request(id, uv, dFdx(uv), dFdy(uv), 0.0);
    colour = txf_mean(id);
}
