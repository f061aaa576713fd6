#version 450
#include "flight.glsl"

struct quad {
    vec3 corner;
    uint id;
    vec4 across, down;
};

layout(set = 1, binding = 0) readonly buffer visible {
    quad quads[];
};

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint id;
invariant gl_Position;

void main()
{
    quad it = quads[gl_InstanceIndex];
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    id = it.id;
    vec3 offset = it.corner + it.across.xyz * uv.x + it.down.xyz * uv.y - eye.xyz;
    float depth = dot(offset.xz, forward);
    vec2 aside = vec2(dot(offset.xz, vec2(-forward.y, forward.x)), -offset.y);
    gl_Position = vec4(aside * lens.xy, lens.z * (lens.w - depth) / (lens.w - lens.z), depth);
}
