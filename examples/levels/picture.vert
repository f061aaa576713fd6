#version 450
// A picture on one wall of a corridor, seen along it with a field of 90 degrees.

layout(push_constant) uniform Push { vec3 centre; float aspect; }; // The centre is relative to the eye.
layout(location = 0) out vec2 uv;

void main()
{
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec3 at = centre + vec3(0.0, uv.y * 2.0 - 1.0, (1.0 - uv.x * 2.0) * sign(centre.x));
    gl_Position = vec4(at.x / aspect, at.y, 0.01, at.z);
}
