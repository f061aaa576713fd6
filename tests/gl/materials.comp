#version 440
// Follows txf_gl_material_shader_text.
layout(local_size_x = 64) in;
layout(binding = 0, std430) buffer probe_list {
    vec4 probes[];
};

#define BITS floatBitsToUint
#include "../material_gpu/probe.glsl"

void main()
{
    run_probe(gl_GlobalInvocationID.x);
}
