// A frame of squares, each with a material of its own, or with three ordinary textures in place of a material.
layout(push_constant) uniform constants {
    vec2 along_x, along_y; // The change of the coordinate from one pixel to the next.
    uint first_id, count, squares_across;
};

#ifdef THREE_MAPS
layout(set = 1, binding = 2) uniform sampler2D colour_map;
layout(set = 1, binding = 3) uniform sampler2D normal_map;
layout(set = 1, binding = 4) uniform sampler2D orm_map;
#else
layout(constant_id = 0) const int formats = 0;
#define TXF_FORMATS formats
#define TXF_NO_TABLE_IMAGES
#define TXF_MATERIAL_SET 1
#define TXF_BINDING_MATERIALS 0
#include <texflow/material.glsl>
#endif

// Every value of the surface reaches the pixel. material_gpu.c has the same sum.
vec4 shade(uvec2 pixel)
{
    vec2 uv = along_x * float(pixel.x) + along_y * float(pixel.y);
#ifdef THREE_MAPS
    vec3 normal = textureGrad(normal_map, uv, along_x, along_y).xyz * 2.0 - 1.0;
    normal.z = sqrt(max(1.0 - dot(normal.xy, normal.xy), 0.0));
    return vec4(0.25 * (textureGrad(colour_map, uv, along_x, along_y).rgb + normalize(normal) +
                        textureGrad(orm_map, uv, along_x, along_y).rgb), 1.0);
#else
    uint id = first_id + (pixel.x / 32U + pixel.y / 32U * squares_across) % count;
    txf_surface s = txf_material_surface(id, txf_point_at(uv, along_x, along_y, vec2(3.0, 0.25)));
    return 0.25 * (s.base_colour + vec4(s.normal + vec3(s.occlusion, s.roughness, s.metallic) + s.emissive, s.height));
#endif
}
