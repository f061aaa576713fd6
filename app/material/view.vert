#version 450
// A block with rounded edges for each material. Each face is a grid of quads, and spans 0 to 1.
#include "view.glsl"

// As in view.c.
const uint QUADS = 24U;
const float SPACING = 3.0;

const float RADIUS = 0.4;

layout(location = 0) flat out uint material;
layout(location = 1) out fragment here;

void main()
{
    const vec3 outwards[6] = {vec3(0, 0, 1), vec3(1, 0, 0), vec3(0, 0, -1), vec3(-1, 0, 0), vec3(0, 1, 0), vec3(0, -1, 0)};
    const vec3 rights[6] = {vec3(1, 0, 0), vec3(0, 0, -1), vec3(-1, 0, 0), vec3(0, 0, 1), vec3(1, 0, 0), vec3(1, 0, 0)};
    const uvec2 corners[6] = {uvec2(0, 0), uvec2(0, 1), uvec2(1, 0), uvec2(1, 0), uvec2(0, 1), uvec2(1, 1)};
    uint quad = uint(gl_VertexIndex) / 6U;
    uint face = quad / (QUADS * QUADS);
    here.uv = vec2(uvec2(quad, quad / QUADS) % QUADS + corners[gl_VertexIndex % 6]) / float(QUADS);
    here.right = rights[face];

    // The flat part and the two eighths of a circle share the coordinate by their lengths.
    const float eighth = 0.78539816;
    vec2 along = (2.0 * here.uv - 1.0) * (1.0 - RADIUS + RADIUS * eighth);
    vec2 on_flat = clamp(along, RADIUS - 1.0, 1.0 - RADIUS);
    mat3 axes = mat3(here.right, cross(here.right, outwards[face]), outwards[face]);
    here.normal = axes * normalize(vec3(tan((along - on_flat) / RADIUS), 1.0));

    material = uint(gl_InstanceIndex);
    vec3 centre = SPACING * vec3(material % columns, -float(material / columns), 0.0);
    here.place = centre - eye + axes * vec3(on_flat, 1.0 - RADIUS) + RADIUS * here.normal;
    gl_Position = stage_project(view, here.place);
}
