#version 450
#include "gpu_sample.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 1, rgba8) uniform writeonly image2D target;

void main()
{
    vec2 pixel = 1.0 / vec2(imageSize(target));
    vec2 at = (vec2(gl_GlobalInvocationID.xy) + 0.5) * pixel;
    vec3 ground = to_ground[0].xyz * at.x + to_ground[1].xyz * at.y + to_ground[2].xyz;
    vec2 uv = ground.xy / ground.z;
    vec2 dx = (to_ground[0].xy - uv * to_ground[0].z) / ground.z * pixel.x;
    vec2 dy = (to_ground[1].xy - uv * to_ground[1].z) / ground.z * pixel.y;
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), shade(uv, dx, dy));
}
