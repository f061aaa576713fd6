#version 450
// Copies cells from staging into the tables.
#include "transfer.glsl"

layout(set = 0, binding = 1, std430) restrict writeonly buffer texture_table {
    uvec4 textures[];
};

layout(set = 0, binding = 2, std430) restrict writeonly buffer page_table {
    uvec4 pages[];
};

layout(push_constant) uniform constants {
    uint index_offset, cell_offset, count;
    uint texture_cells;
};

void main()
{
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
        uint index = words[index_offset / 4U + i];
        uvec4 cell = quads[cell_offset / 16U + i];
        if (index < texture_cells)
            textures[index] = cell;
        else
            pages[index - texture_cells] = cell;
    }
}
