#version 450
#include "material_gpu.glsl"

layout(early_fragment_tests) in;
layout(location = 0) out vec4 colour;

void main()
{
    colour = shade(uvec2(gl_FragCoord.xy));
}
