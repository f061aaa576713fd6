// The constants and buffers of wall.comp and splat.comp, and the pictures that lie anywhere: points and sprites.

// wall_variant, in drawing.h. With MOSAIC_ONLY, each picture is drawn as its mean colour.
#ifdef VULKAN
layout(constant_id = 0) const uint MODE = 0u;
layout(constant_id = 1) const bool MOSAIC_ONLY = false;
layout(constant_id = 2) const bool DRAW = true;
layout(constant_id = 3) const int FORMATS = 1;
layout(constant_id = 4) const bool EXACT = false;
layout(constant_id = 5) const bool LOOKS = false;
#endif

// wall_look, in renderer.h: that of the place being shaded.
const uint LOOK_SHIFT = 28u, LOOK_STORED = 1u, LOOK_SIGNED = 2u, LOOK_GREY = 3u, LOOK_NORMALS = 4u, LOOK_STRAIGHT = 5u;
uint look = 0u;

#define TXF_FORMATS FORMATS
#define TXF_EXACT EXACT
#define TXF_WEIGH_ALPHA (LOOKS && look == LOOK_STRAIGHT)
#include <texflow/texflow.glsl>

#include "view.glsl"

// The texture at each place.
layout(WALL_BINDING(1), std430) restrict readonly buffer Places {
    uint ids[];
};
// The layout's table, or the sprites.
layout(WALL_BINDING(2), std430) restrict readonly buffer Table {
    uint table[];
};
// The depth of the topmost picture, or 0.
layout(WALL_BINDING(3), std430) restrict buffer Splats {
    uint splats[];
};
const uint NO_TEXTURE = 0xffffffffu;

// Sets `look` too.
uint texture_at(uint place)
{
    uint id = ids[place];
    look = id >> LOOK_SHIFT;
    return LOOKS && id != NO_TEXTURE ? id & ((1u << LOOK_SHIFT) - 1u) : id;
}

// Along each axis, the splats of pixels come first, and those of blocks after them.
int splat_index(ivec2 at)
{
    return at.y * (view.frame.x + view.frame.x / WALL_BLOCK + 1) + at.x;
}

struct sprite {
    uint place;
    uint layer;  // The higher is on top. WALL_HIDDEN is not drawn.
    vec2 centre; // In pixels from the anchor.
    vec2 room;
};

vec4 table_floats(uint at)
{
    return uintBitsToFloat(uvec4(table[at], table[at + 1u], table[at + 2u], table[at + 3u]));
}

sprite sprite_at(uint slot)
{
    if (MODE == WALL_FLIGHT) {
        uint at = slot * WALL_SPRITE_WORDS;
        vec4 end = table_floats(at + 5u);
        vec4 now = mix(table_floats(at + 1u), end, view.progress) * view.scale;
        return sprite(table[at], now.z < 0.25 ? WALL_HIDDEN : end.z > 0.0 ? 1u : 0u, now.xy, now.zw);
    }
    uint word = table[slot];
    uint at = view.count + slot * WALL_POINT_WORDS;
    int shrinks = int((word >> WALL_PLACE_BITS) % WALL_HIDDEN);
    float side = ldexp(1.0 - float(shrinks % WALL_SHRINKS_PER_OCTAVE) * (0.5 / float(WALL_SHRINKS_PER_OCTAVE)),
                       -(shrinks / WALL_SHRINKS_PER_OCTAVE));
    ivec2 centre = ivec2(table[at], table[at + 1u]);
    return sprite(word & WALL_PLACE_MASK, slot == view.raised ? WALL_HIDDEN - 1u : word >> WALL_PLACE_BITS,
                  centre_of(centre, centre), vec2(side * (1.0 - GAP) * view.pitch));
}
