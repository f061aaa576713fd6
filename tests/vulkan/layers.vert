#version 450
// Each instance covers the frame with the texture of its number. The last lies behind the others.
#include "layers.glsl"

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint id;
layout(location = 2) flat out vec3 answers;

void main()
{
    id = uint(gl_InstanceIndex);
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    answers = vec3(txf_aspect(id) / 4.0, txf_mean(id).g, float(txf_resident_level(id, uv) + 1) / 255.0);
    gl_Position = vec4(uv * 2.0 - 1.0, id == 3U ? 0.1 : 0.5 + 0.1 * float(id), 1.0);
}
