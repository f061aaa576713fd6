#version 450
#extension GL_GOOGLE_include_directive : require
// Panels, outlines and text, blended over a finished frame of sRGB bytes.

#include "tables.h"

#ifdef VULKAN
#define OVERLAY_BINDING(number) binding = number
layout(push_constant) uniform Target {
    uint swap_red;
};
#else
const uint swap_red = 0u;
#endif

layout(local_size_x = OVERLAY_GROUP_WIDTH, local_size_y = OVERLAY_GROUP_HEIGHT) in;

layout(OVERLAY_BINDING(0), rgba8) uniform restrict image2D target;
layout(OVERLAY_BINDING(1), std430) restrict readonly buffer Table {
    uint table[];
};
layout(OVERLAY_BINDING(2), std430) restrict readonly buffer Labels {
    uint labels[];
};

// How much of a pixel is inside a rounded box, or inside its border if it has one.
float coverage(vec2 at, vec2 size, float radius, float border)
{
    vec2 beyond = radius - min(at, size - at);
    float depth = radius - length(max(beyond, 0.0)) - min(max(beyond.x, beyond.y), 0.0);
    return clamp(depth + 0.5, 0.0, 1.0) * (border > 0.0 ? clamp(border - depth + 0.5, 0.0, 1.0) : 1.0);
}

// Blue first, weighted by alpha. `shape` is where its record is.
vec4 ink(uint shape, ivec2 pixel)
{
    ivec2 at = pixel - ivec2(table[shape], table[shape + 1u]), size = ivec2(table[shape + 2u], table[shape + 3u]);
    if (any(lessThan(at, ivec2(0))) || any(greaterThanEqual(at, size)))
        return vec4(0.0);
    vec4 colour = unpackUnorm4x8(table[shape + 4u]);
    colour.rgb *= colour.a;
    uint label = table[shape + 7u];
    if (label != OVERLAY_NO_LABEL)
        return colour * unpackUnorm4x8(labels[label + uint(at.y) * table[shape + 8u] + uint(at.x)]);
    return colour * coverage(vec2(at) + 0.5, vec2(size), float(table[shape + 5u]), float(table[shape + 6u]));
}

void main()
{
    uint tile = gl_WorkGroupID.x * OVERLAY_TILE_WORDS;
    ivec2 corner = ivec2(table[tile], table[tile + 1u]), end = min(corner + OVERLAY_TILE, imageSize(target));
    for (int y = corner.y + int(gl_LocalInvocationID.y); y < end.y; y += OVERLAY_GROUP_HEIGHT) {
        for (int x = corner.x + int(gl_LocalInvocationID.x); x < end.x; x += OVERLAY_GROUP_WIDTH) {
            vec4 sum = vec4(0.0);
            for (uint entry = table[tile + 2u]; entry < table[tile + 3u]; entry++) {
                vec4 over = ink(table[entry], ivec2(x, y));
                sum = over + sum * (1.0 - over.a);
            }
            if (sum.a > 0.0) {
                vec3 under = imageLoad(target, ivec2(x, y)).rgb;
                imageStore(target, ivec2(x, y), vec4((swap_red != 0u ? sum.rgb : sum.bgr) + under * (1.0 - sum.a), 1.0));
            }
        }
    }
}
