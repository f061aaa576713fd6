#version 450
#extension GL_GOOGLE_include_directive : require
// One strip for each row of the height field. Instance 0 is the sky, behind everything.

#include "flight.glsl"

layout(set = 1, binding = 0) readonly buffer Heights { float heights[]; };
layout(location = 0) out vec3 from_eye;
layout(location = 1) flat out uint is_sky;

void main()
{
    vec3 ahead = vec3(vec2(cos(flight.heading), sin(flight.heading)) * cos(flight.tilt), -sin(flight.tilt));
    vec3 right = vec3(-sin(flight.heading), cos(flight.heading), 0.0);
    vec3 down = cross(right, ahead);
    uvec2 corner = uvec2(gl_VertexIndex >> 1, gl_VertexIndex & 1);

    is_sky = gl_InstanceIndex == 0 ? 1u : 0u;
    if (gl_InstanceIndex == 0) {
        vec2 screen = vec2(corner) * 2.0 - 1.0;
        from_eye = ahead + right * screen.x / flight.focal.x + down * screen.y / flight.focal.y;
        gl_Position = vec4(screen, 0.0, 1.0);
        return;
    }
    corner.y += uint(gl_InstanceIndex) - 1u;
    vec2 place = vec2(corner) * flight.land_metres / float(flight.cells);
    from_eye = vec3(place, heights[corner.y * (flight.cells + 1u) + corner.x]) - flight.eye;
    // Depth is 1 at a metre away, and falls to 0 at the horizon.
    gl_Position = vec4(vec2(dot(from_eye, right), dot(from_eye, down)) * flight.focal, 1.0, dot(from_eye, ahead));
}
