#version 450
#include "material_gpu.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 1, rgba8) uniform writeonly image2D target;

void main()
{
    imageStore(target, ivec2(gl_GlobalInvocationID.xy), shade(gl_GlobalInvocationID.xy));
}
