#version 450
#extension GL_GOOGLE_include_directive : require
// The wall. Each pixel finds the cells that it touches and weighs their pictures by how much of it they cover,
// so the cost follows the pixels and not the pictures. Without DRAW it only requests what it would draw.

// wall_variant, in wall_pass.c. At MOSAIC_PITCH and below, each picture is drawn as its mean colour.
layout(constant_id = 0) const bool MOSAIC_ONLY = false;
layout(constant_id = 1) const float MOSAIC_PITCH = 2.5;
layout(constant_id = 2) const bool DRAW = true;
layout(constant_id = 3) const int FORMATS = 1;
layout(constant_id = 4) const bool EXACT = false;
layout(constant_id = 5) const bool LOOKS = false;

// wall_look, in renderer.h: that of the place being shaded.
const uint LOOK_SHIFT = 28u, LOOK_STORED = 1u, LOOK_SIGNED = 2u, LOOK_GREY = 3u, LOOK_NORMALS = 4u, LOOK_STRAIGHT = 5u;
uint look = 0u;

#define TXF_FORMATS FORMATS
#define TXF_EXACT EXACT
#define TXF_WEIGH_ALPHA (LOOKS && look == LOOK_STRAIGHT)
#include <texflow/texflow.glsl>

#include "view.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 1, binding = 0, rgba8) uniform writeonly image2D target;
// The texture at each place.
layout(set = 1, binding = 1) readonly buffer Places {
    uint ids[];
};
const uint NO_TEXTURE = 0xffffffffu;

// An edge this near to a pixel's edge is on it. Rounding is far smaller, yet would show against black.
const float SNAP = 1.0 / 128.0;

// How much of the pixel at `at` lies in a centred rectangle, along each axis.
vec2 overlap(vec2 at, vec2 size)
{
    return max(min(size * 0.5 - at, 0.5) + min(size * 0.5 + at, 0.5), 0.0);
}

// A crossed-out card.
vec4 placeholder(vec2 at, vec2 size)
{
    vec2 folded = abs(at);
    float arm = min(size.x, size.y) * 0.16;
    float from_cross = distance(folded, vec2(min((folded.x + folded.y) * 0.5, arm)));
    float ink = clamp(arm * 0.14 + 0.5 - from_cross, 0.0, min(arm * 0.28, 1.0));
    return vec4(mix(vec3(0.07, 0.045, 0.045), vec3(0.85, 0.08, 0.06), ink), 1.0);
}

// BC4 and BC5 have no sRGB twin to make their bytes look as those of a picture do.
vec4 as_seen(vec4 colour)
{
    if (!LOOKS || look == 0u || look == LOOK_STRAIGHT)
        return colour;
    vec3 value = colour.rgb;
    if (look == LOOK_SIGNED)
        value = (value * 127.0 + 128.0) / 255.0;
    if (look == LOOK_GREY)
        value = value.rrr;
    if (look == LOOK_NORMALS)
        value.b = 0.5 + sqrt(max(0.25 - dot(value.rg - 0.5, value.rg - 0.5), 0.0));
    return vec4(mix(pow((value + 0.055) / 1.055, vec3(2.4)), value / 12.92, lessThan(value, vec3(0.04045))), 1.0);
}

// What the picture adds to the background, at `at` pixels from its centre.
vec3 shade(uint id, vec2 at)
{
    vec2 size = picture_size(id);
    vec2 inside = overlap(at, size);
    // A texture that repeats is shown once, so its far side must not come in at the edge.
    vec2 inset = LOOKS ? 0.5 / max(vec2(txf_size(id)), 1.0) : vec2(0.0);
    vec2 uv = clamp(at / size + 0.5, inset, 1.0 - inset);
    vec2 dx = vec2(1.0 / size.x, 0.0);
    vec2 dy = vec2(0.0, 1.0 / size.y);

    // The gaps between tiny pictures would beat against the pixels, so each is spread evenly over its cell.
    float mosaic = MOSAIC_ONLY ? 1.0 : smoothstep(-2.0 * MOSAIC_PITCH, -MOSAIC_PITCH, -view.pitch);
    vec2 snapped = clamp((inside - SNAP) / (1.0 - 2.0 * SNAP), 0.0, 1.0);
    inside = mix(snapped, inside, lessThan(size, vec2(1.0)));
    float sharp = inside.x * inside.y * (1.0 - mosaic);
    vec2 share = overlap(at, vec2(view.pitch)) * size / view.pitch;
    float spread = share.x * share.y * mosaic;

    if (sharp + spread <= 0.0)
        return vec3(0.0);
    txf_request(id, uv, dx, dy, 0.0);
    if (!DRAW)
        return vec3(0.0);

    vec4 mean = as_seen(txf_mean(id));
    vec4 colour = MOSAIC_ONLY ? mean : as_seen(txf_sample(id, uv, dx, dy, 0.0));
    if (txf_failed(id)) {
        mean = vec4(0.3, 0.05, 0.05, 1.0);
        colour = MOSAIC_ONLY ? mean : placeholder(at, size);
    }
    return (colour.rgb - view.background.rgb) * colour.a * sharp + (mean.rgb - view.background.rgb) * mean.a * spread;
}

vec3 to_srgb(vec3 light)
{
    light = clamp(light, 0.0, 1.0);
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, view.frame)))
        return;
    vec2 at = vec2(pixel) + 0.5 - view.anchor_at;

    // Cells are counted from the anchor. Once a gap is a pixel wide, only the cell under the centre can matter.
    float reach = view.pitch - view.side >= 1.0 ? 0.0 : 0.5;
    ivec2 first = max(ivec2(floor((at - reach) / view.pitch + 0.5)), -view.anchor);
    ivec2 last = min(ivec2(floor((at + reach) / view.pitch + 0.5)), view.grid - 1 - view.anchor);

    vec3 light = view.background.rgb;
    for (ivec2 cell = first; cell.y <= last.y && first.x <= last.x;) {
        uint place = uint((cell.y + view.anchor.y) * view.grid.x + cell.x + view.anchor.x);
        uint id = place < view.count ? ids[place] : NO_TEXTURE;
        look = id >> LOOK_SHIFT;
        if (id != NO_TEXTURE)
            light += shade(LOOKS ? id & ((1u << LOOK_SHIFT) - 1u) : id, at - vec2(cell) * view.pitch);
        cell = cell.x < last.x ? ivec2(cell.x + 1, cell.y) : ivec2(first.x, cell.y + 1);
    }
    if (DRAW)
        imageStore(target, pixel, vec4(to_srgb(view.swap_red != 0u ? light.bgr : light), 1.0));
}
