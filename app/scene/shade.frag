#version 450
#extension GL_GOOGLE_include_directive : require
#include "surface.glsl"

layout(early_fragment_tests) in;
layout(location = 0) out vec4 colour;

vec3 overlay(vec3 base)
{
    float grey = 0.15 + 0.6 * sqrt(dot(base, vec3(0.21, 0.72, 0.07)));
    if (first_tap.id == NO_TEXTURE)
        return vec3(0.3 * grey);
    vec2 size = vec2(txf_size(first_tap.id));
    vec2 lengths = vec2(length(first_tap.dx * size), length(first_tap.dy * size));
    float longer = max(lengths.x, lengths.y);
    float ratio = clamp(longer / max(min(lengths.x, lengths.y), 1.0), 1.0, first_most_taps);
    // Just short of a level, the finer one has next to no weight, and is not asked for.
    int wanted = int(clamp(log2(longer / ratio) + 0.0625, 0.0, 24.0));
    int resident = txf_resident_level(first_tap.id, first_tap.uv);
    vec2 level_size = size * exp2(-float(max(wanted, resident)));
    vec2 in_tile = fract(fract(first_tap.uv) * level_size / 128.0) * 128.0;
    bool on_edge = any(lessThan(in_tile, (abs(first_tap.dx) + abs(first_tap.dy)) * level_size));
    return stage_tint(view, wanted, resident) * (on_edge ? 0.25 * grey : grey);
}

void main()
{
    surface s = fetch_surface();
    if (!SAMPLES || s.alpha == 0.0)
        discard;
    vec3 light = s.base;
    if (SHOW == SHOW_LIT && (MATERIAL.flags & MATERIAL_UNLIT) == 0U)
        light = lighting_shade(s, -normalize(here.place));
    else if (SHOW == SHOW_NORMALS)
        light = from_srgb(0.5 + 0.5 * s.normal);
    else if (SHOW >= SHOW_LEVEL)
        light = overlay(s.base);
    colour = stage_output(view, vec4(light, s.alpha));
}
