#version 450
// Copies pages from staging into one layer of a pool, through a view in which a block is one texel.
// ELEMENT_WORDS is the size of such a texel, ELEMENTS_PER_BLOCK their number along a block, and FORMAT its layout.
#include "transfer.glsl"

layout(set = 0, binding = 5, FORMAT) restrict writeonly uniform uimage2D pool;

layout(push_constant) uniform constants {
    uint base_offset, base_count;
    uint page_offset, page_count;
    uint pool_and_layer;
};

uvec4 element_at(uint first_byte, uint index)
{
    uint word = first_byte / 4U + index * ELEMENT_WORDS;
#if ELEMENT_WORDS == 4
    return quads[word / 4U];
#elif ELEMENT_WORDS == 2
    uvec2 block = uvec2(words[word], words[word + 1U]);
    return uvec4(block.x & 0xffffU, block.x >> 16U, block.y & 0xffffU, block.y >> 16U);
#else
    return uvec4(words[word]);
#endif
}

// `copy` is a txf_gpu_copy.
void scatter(uvec4 copy, uint lane, uint lanes)
{
    if (copy.w != pool_and_layer)
        return;
    uvec2 size = uvec2(copy.y & 0xffffU, copy.y >> 16U) * ELEMENTS_PER_BLOCK;
    uvec2 corner = uvec2(copy.z & 0xffffU, copy.z >> 16U) * ELEMENTS_PER_BLOCK;
    for (uint i = lane; i < size.x * size.y; i += lanes)
        imageStore(pool, ivec2(corner + uvec2(i % size.x, i / size.x)), element_at(copy.x, i));
}

// Four lanes to a base page, and a workgroup to any other.
void main()
{
    uint lanes = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint lane = gl_GlobalInvocationID.x; lane < base_count * 4U; lane += lanes)
        scatter(quads[base_offset / 16U + lane / 4U], lane % 4U, 4U);
    for (uint page = gl_WorkGroupID.x; page < page_count; page += gl_NumWorkGroups.x)
        scatter(quads[page_offset / 16U + page], gl_LocalInvocationIndex, gl_WorkGroupSize.x);
}
