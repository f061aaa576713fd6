#version 450
layout(constant_id = 0) const int FORMATS = 0;
layout(constant_id = 1) const uint REGISTERS = 8U;
layout(constant_id = 2) const bool SEEN = true; // If not, the frame only asks for pages.

#define TXF_FORMATS FORMATS
#define TXF_MATERIAL_REGISTERS REGISTERS
#define TXF_NO_TABLE_IMAGES
#define TXF_MATERIAL_SET 1
#define TXF_BINDING_MATERIALS 0
#include <texflow/material.glsl>

#include "../stage/lighting.glsl"
#include "view.glsl"

layout(location = 0) flat in uint material;
layout(location = 1) in fragment here;
layout(location = 0) out vec4 colour;

// For each material, the texture of its first image.
layout(set = 1, binding = 1, std430) restrict readonly buffer first_textures {
    uint textures[];
};

void main()
{
    txf_point at = txf_point_at(here.uv, time);
    colour = vec4(0.0);
    if (!SEEN) {
        txf_material_request(material, at);
        return;
    }
    txf_surface made = txf_material_surface(material, at);
    float alpha = made.cutoff > 0.0 ? step(made.cutoff, made.base_colour.a) : clamp(made.base_colour.a, 0.0, 1.0);
    if (alpha == 0.0)
        discard;

    vec3 normal = normalize(here.normal);
    vec3 right = normalize(here.right - normal * dot(normal, here.right));
    surface s = surface(clamp(made.base_colour.rgb, 0.0, 1.0), alpha, mat3(right, cross(normal, right), normal) * made.normal,
                        clamp(made.occlusion, 0.0, 1.0), clamp(made.roughness, 0.0, 1.0), clamp(made.metallic, 0.0, 1.0),
                        max(made.emissive, 0.0));
    vec3 light = s.base;
    uint id = textures[material];
    if (view.show == SHOW_LIT) {
        light = lighting_shade(s, -normalize(here.place));
    } else if (view.show == SHOW_NORMALS) {
        light = pow(0.5 * s.normal + 0.5, vec3(2.2));
    } else if (view.show != SHOW_ALBEDO && txf_size(id).x > 0U) {
        vec2 size = vec2(txf_size(id));
        float wanted = log2(max(max(length(at.dx * size), length(at.dy * size)), 1.0));
        light = mix(light, stage_tint(view, int(wanted), txf_resident_level(id, at.uv)), 0.6);
    }
    colour = stage_output(view, vec4(light, alpha));
}
