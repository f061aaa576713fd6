#define TXF_FORMATS (1 << TXF_FORMAT_RGBA8)
#define TXF_MATERIAL_SET 1
#define TXF_BINDING_MATERIALS 0
#include <texflow/material.hlsl>

RWStructuredBuffer<float4> probes : register(u1, space1);

#define BITS asuint
#include "probe.glsl"

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID)
{
    run_probe(thread.x);
}
