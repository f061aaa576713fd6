#version 450
#extension GL_GOOGLE_include_directive : require

#define TXF_FORMATS (1 << TXF_FORMAT_BC7_SRGB) // Compiles only the formats that are used.
#include <texflow/texflow.glsl>

layout(push_constant) uniform Push { uint texture_id; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    // Samples the best that is resident, and asks for what this pixel needs.
    colour = txf_texture(texture_id, uv);
}
