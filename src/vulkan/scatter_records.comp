#version 450
// Copies records from staging into the tables, one half to a lane.
#include "transfer.glsl"

layout(set = 0, binding = 1, std430) restrict writeonly buffer texture_table {
    uvec4 textures[];
};

layout(set = 0, binding = 2, std430) restrict writeonly buffer page_table {
    uvec4 pages[];
};

layout(push_constant) uniform constants {
    uint index_offset, record_offset, count;
    uint texture_records;
};

void main()
{
    for (uint lane = gl_GlobalInvocationID.x; lane < count * 2U; lane += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
        uint record = words[index_offset / 4U + lane / 2U];
        uvec4 half_record = quads[record_offset / 16U + lane];
        if (record < texture_records)
            textures[record * 2U + lane % 2U] = half_record;
        else
            pages[(record - texture_records) * 2U + lane % 2U] = half_record;
    }
}
