#version 450
#extension GL_GOOGLE_include_directive : require
// The plain way to draw the wall: one instance of a quad for each picture.

#define TXF_FORMATS (1 << TXF_FORMAT_BC7_SRGB)
#include <texflow/texflow.glsl>

#include "../app/wall/view.glsl"

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint id;

void main()
{
    id = uint(gl_InstanceIndex);
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    ivec2 cell = ivec2(gl_InstanceIndex % view.grid.x, gl_InstanceIndex / view.grid.x) * WALL_UNIT;
    vec2 size = picture_size(id, vec2((1.0 - GAP) * view.pitch));
    vec2 pixel = view.anchor_at + centre_of(cell, cell + WALL_UNIT) + (uv - 0.5) * size;
    gl_Position = vec4(pixel / vec2(view.frame) * 2.0 - 1.0, 0.0, 1.0);
}
