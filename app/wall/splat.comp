#version 450
#extension GL_GOOGLE_include_directive : require
// For pictures that may overlap: each leaves its depth where it lies, and wall.comp then shades the topmost.
// A large one marks whole blocks, and single rows and columns only along its edges, so no picture costs much.

#define TXF_NO_FEEDBACK
#include "common.glsl"

layout(local_size_x = WALL_SPLAT_GROUP) in;

// A picture with more marks than this is left to the whole group.
const int FEW = 64;

shared uint large_count;
shared uint large_depths[WALL_SPLAT_GROUP];
shared ivec4 large_boxes[WALL_SPLAT_GROUP];

// Along each axis a box is some pixels, some blocks, and some more pixels.
struct parts {
    ivec2 start, head, blocks, total;
};

parts split(ivec4 box)
{
    ivec2 head = min(-box.xy & (WALL_BLOCK - 1), box.zw - box.xy);
    ivec2 blocks = (box.zw - box.xy - head) / WALL_BLOCK;
    return parts(box.xy, head, blocks, box.zw - box.xy - blocks * (WALL_BLOCK - 1));
}

void mark(parts box, int first, int stride, uint depth)
{
    for (int number = first; number < box.total.x * box.total.y; number += stride) {
        ivec2 part = ivec2(number % box.total.x, number / box.total.x);
        ivec2 passed = clamp(part - box.head, ivec2(0), box.blocks);
        ivec2 pixel = box.start + part + passed * (WALL_BLOCK - 1);
        ivec2 is_block = ivec2(greaterThanEqual(part, box.head)) * ivec2(lessThan(passed, box.blocks));
        atomicMax(splats[splat_index(pixel + is_block * (view.frame + pixel / WALL_BLOCK - pixel))], depth);
    }
}

// The pixels whose centres it covers, and at least one. Empty if it is out of view.
ivec4 box_of(sprite item)
{
    vec2 centre = item.centre + view.anchor_at, frame = vec2(view.frame);
    if (item.layer == WALL_HIDDEN || any(greaterThan(abs(centre - frame * 0.5), (frame + item.room) * 0.5)))
        return ivec4(0);
    uint id = texture_at(item.place);
    if (id == NO_TEXTURE)
        return ivec4(0);
    vec2 size = max(item.room.x > 1.0 ? picture_size(id, item.room) : item.room, 1.0);
    return ivec4(clamp(ceil(vec4(centre - size * 0.5, centre + size * 0.5) - 0.5), vec4(0.0), frame.xyxy));
}

void main()
{
    if (gl_LocalInvocationIndex == 0u)
        large_count = 0u;
    memoryBarrierShared();
    barrier();
    uint slot = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * uint(WALL_SPLAT_GROUP) + gl_LocalInvocationIndex;
    if (slot < view.count) {
        sprite item = sprite_at(slot);
        uint depth = item.layer << WALL_PLACE_BITS | (WALL_PLACE_MASK - slot);
        ivec4 box = box_of(item);
        parts marks = split(box);
        if (marks.total.x * marks.total.y <= FEW) {
            mark(marks, 0, 1, depth);
        } else {
            uint at = atomicAdd(large_count, 1u);
            large_depths[at] = depth;
            large_boxes[at] = box;
        }
    }
    memoryBarrierShared();
    barrier();
    for (uint at = 0u; at < large_count; at++)
        mark(split(large_boxes[at]), int(gl_LocalInvocationIndex), WALL_SPLAT_GROUP, large_depths[at]);
}
