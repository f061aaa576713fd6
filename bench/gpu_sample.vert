#version 450
// The ground over the whole frame, with the rasteriser doing the perspective.
layout(push_constant) uniform constants {
    vec4 to_ground[3];
    uint id;
};

layout(location = 0) out vec2 uv;

void main()
{
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec3 ground = to_ground[0].xyz * corner.x + to_ground[1].xyz * corner.y + to_ground[2].xyz;
    uv = ground.xy / ground.z;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0) / ground.z;
}
