#version 450
#include <texflow/texflow.glsl>

layout(push_constant) uniform constants { uint picture; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    colour = txf_texture(picture, uv);
}
