#version 450
// Four cubes on the ground, found by casting a ray. So this shader passes its own gradients.
#define TXF_FORMATS (1 << TXF_FORMAT_RGBA8)
#define TXF_NO_TABLE_IMAGES
#define TXF_MATERIAL_SET 1
#define TXF_BINDING_MATERIALS 0
#include <texflow/material.glsl>

const uint GROUND = 0U, CUBES = 4U; // Cube N has material N + 1.
const vec3 SUN = normalize(vec3(-0.5, 0.7, 0.6));

layout(push_constant) uniform constants {
    vec2 size;
    vec2 time; // The materials' clock, which is not the camera's.
    float heading;
    uint swap_red;
};

layout(location = 0) out vec4 colour;

struct hit {
    float range;
    uint material;
    vec3 normal;
    vec3 centre; // Of the face.
};

hit cast_ray(vec3 from, vec3 ray)
{
    hit nearest = hit(ray.y < 0.0 ? -from.y / ray.y : 1e9, GROUND, vec3(0.0, 1.0, 0.0), vec3(0.0));
    for (uint cube = 0U; cube < CUBES; cube++) {
        vec3 centre = vec3(1.5 * float(cube) - 2.25, 0.5, 0.0);
        vec3 entries = (centre - from) / ray - 0.5 / abs(ray);
        vec3 exits = entries + 1.0 / abs(ray);
        float entry = max(entries.x, max(entries.y, entries.z));
        if (entry > 0.0 && entry < min(nearest.range, min(exits.x, min(exits.y, exits.z)))) {
            vec3 normal = -sign(ray) * (entry == entries.x ? vec3(1, 0, 0) : entry == entries.y ? vec3(0, 1, 0) : vec3(0, 0, 1));
            nearest = hit(entry, cube + 1U, normal, centre + 0.5 * normal);
        }
    }
    return nearest;
}

vec3 sky(vec3 direction)
{
    return mix(vec3(0.2, 0.19, 0.17), vec3(0.35, 0.45, 0.6), smoothstep(-0.3, 0.3, direction.y));
}

vec3 shade(txf_surface s, vec3 normal, vec3 ray, float sunlight)
{
    float sharpness = 2.0 / pow(max(s.roughness, 0.1), 4.0);
    float sun = sunlight * max(dot(normal, SUN), 0.0);
    float glint = sun * (sharpness + 8.0) / 24.0 * pow(max(dot(normal, normalize(SUN - ray)), 0.0), sharpness);
    return s.base_colour.rgb * (1.0 - s.metallic) * (sky(normal) * s.occlusion + sun) +
           mix(vec3(0.04), s.base_colour.rgb, s.metallic) * (2.0 * sky(reflect(ray, normal)) * s.occlusion + glint) + s.emissive;
}

// Where a ray meets the plane of the face, which spans 0 to 1.
vec2 coordinate(hit face, mat3 axes, vec3 eye, vec3 ray)
{
    vec3 place = eye - face.centre + ray * dot(face.centre - eye, face.normal) / dot(ray, face.normal);
    return 0.5 + vec2(1.0, -1.0) * (place * axes).xy;
}

void main()
{
    vec3 forward = normalize(vec3(-sin(heading), -0.35, -cos(heading)));
    vec3 eye = vec3(0.0, 0.5, 0.0) - 6.5 * forward;
    vec3 across = normalize(cross(forward, vec3(0.0, 1.0, 0.0))) / size.x;
    vec3 down = cross(forward, across);
    vec3 ray = forward + (gl_FragCoord.x - 0.5 * size.x) * across + (gl_FragCoord.y - 0.5 * size.y) * down;

    vec3 light = sky(normalize(ray));
    hit face = cast_ray(eye, ray);
    if (face.range < 1e9) {
        vec3 right = face.normal.y != 0.0 ? vec3(1.0, 0.0, 0.0) : cross(vec3(0.0, 1.0, 0.0), face.normal);
        mat3 axes = mat3(right, cross(face.normal, right), face.normal);
        vec2 uv = coordinate(face, axes, eye, ray);
        vec2 dx = coordinate(face, axes, eye, ray + across) - uv;
        vec2 dy = coordinate(face, axes, eye, ray + down) - uv;
        txf_surface surface = txf_material_surface(face.material, txf_point_at(uv, dx, dy, time));
        float sunlight = step(1e9, cast_ray(eye + ray * face.range + 1e-3 * face.normal, SUN).range);
        light = shade(surface, axes * surface.normal, normalize(ray), sunlight);
    }
    colour = vec4(swap_red != 0U ? light.bgr : light, 1.0);
}
