#version 450
#include "gpu_sample.glsl"

layout(early_fragment_tests) in;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    colour = shade(uv);
}
