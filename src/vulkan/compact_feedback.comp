#version 450
// Moves the feedback set's wants into a list in host memory, and readies the set for the next frame.
// A second dispatch, of one workgroup, then does the same for the header.
#include "transfer.glsl"

#include <texflow/tables.h>

layout(set = 0, binding = 3, std430) restrict buffer feedback_set {
    uint count; // Counts up from TXFI_EMPTY.
    uint complete;
    uvec2 padding;
    uvec4 wants[];
};

layout(set = 0, binding = 4, std430) restrict writeonly buffer readbacks {
    uvec4 returned[];
};

layout(push_constant) uniform constants {
    uint readback_offset;
    uint places; // 0 for the header.
    bool keep_keys;
};

shared uint group_count;
shared uint group_first;

void main()
{
    uint header = readback_offset / 16U;
    if (gl_LocalInvocationIndex == 0U) {
        group_count = 0U;
        if (places == 0U) {
            returned[header] = uvec4(count + 1U, complete, 0U, 0U);
            count = complete = TXFI_EMPTY;
        }
    }
    barrier();

    uint place = gl_GlobalInvocationID.x;
    uvec4 want = place < places ? wants[place] : uvec4(TXFI_EMPTY);
    bool seen = want.w == 0U;
    uint rank = seen ? atomicAdd(group_count, 1U) : 0U;
    barrier();
    if (gl_LocalInvocationIndex == 0U && group_count > 0U)
        group_first = atomicAdd(count, group_count) + 1U;
    barrier();
    if (seen)
        returned[header + 1U + group_first + rank] = want;
    // Clearing a key may hide a later one of its run. That is then claimed again, and its old place clears next time.
    if (want.x != TXFI_EMPTY)
        wants[place] = uvec4(seen && keep_keys ? want.xy : uvec2(TXFI_EMPTY), uvec2(TXFI_EMPTY));
}
