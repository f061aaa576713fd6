#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec4 colour;
layout(location = 4) in vec4 uv;

layout(location = 0) out fragment here;
invariant gl_Position; // Later passes test against the depth of the first.

void main()
{
    // Scaled to about 1, so that its cofactors neither vanish nor overflow.
    mat3 turn = transpose(mat3(rows));
    turn /= max(max(length(turn[0]), length(turn[1])), max(length(turn[2]), 1e-18));
    mat3 cofactors = mat3(cross(turn[1], turn[2]), cross(turn[2], turn[0]), cross(turn[0], turn[1]));
    float handedness = dot(turn[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    vec3 outward = cofactors * normal.xyz * handedness;

    vec3 place = vec4(position, 1.0) * rows;
    here = fragment(place, outward * inversesqrt(max(dot(outward, outward), 1e-30)),
                    vec4(turn * tangent.xyz, tangent.w * handedness), colour, uv);
    gl_Position = stage_project(view, place);
}
