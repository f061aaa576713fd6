// What the wall's shaders share. Needs texflow.glsl.
#include "../layout/tables.h"

// A host of another API defines these two, and the constants of common.glsl.
#ifdef VULKAN
#define WALL_BINDING(number) set = 1, binding = number
#define WALL_VIEW_LAYOUT push_constant
#endif

// wall_view, in layout.h.
layout(WALL_VIEW_LAYOUT) uniform View {
    vec4 background;
    ivec2 anchor;
    vec2 anchor_at;
    ivec2 frame;
    ivec2 grid;
    uint count;
    float scale;
    float pitch;
    uint flags;
    int column_pitch;
    uint raised;
    float progress;
    uint swap_red;
} view;

// LAYOUT_GAP.
const float GAP = 0.05;

// In pixels: the largest that fits in `room`.
vec2 picture_size(uint id, vec2 room)
{
    float aspect = txf_aspect(id);
    return min(room, room.yx * vec2(aspect, 1.0 / aspect));
}

// In pixels from the anchor. The differences are exact, however far the wall reaches.
vec2 centre_of(ivec2 corner, ivec2 opposite)
{
    return (vec2(corner - view.anchor) + vec2(opposite - view.anchor)) * (0.5 * view.scale);
}
