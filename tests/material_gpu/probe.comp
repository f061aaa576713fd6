#version 450
#define TXF_FORMATS (1 << TXF_FORMAT_RGBA8 | 1 << TXF_FORMAT_BC4 | 1 << TXF_FORMAT_BC5 | 1 << TXF_FORMAT_BC1)
#define TXF_MATERIAL_SET 1
#define TXF_BINDING_MATERIALS 0
#include <texflow/material.glsl>

layout(local_size_x = 64) in;
layout(set = 1, binding = 1, std430) buffer probe_list {
    vec4 probes[];
};

#define BITS floatBitsToUint
#include "probe.glsl"

void main()
{
    run_probe(gl_GlobalInvocationID.x);
}
