#version 450
// The top row shows the vertex shader's answers instead.
#include "layers.glsl"

layout(early_fragment_tests) in;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint id;
layout(location = 2) flat in vec3 answers;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 texel = txf_texture(id, uv);
    colour = gl_FragCoord.y < 1.0 ? vec4(answers, 1.0) : texel;
}
