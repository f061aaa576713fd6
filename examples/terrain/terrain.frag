#version 450
#extension GL_GOOGLE_include_directive : require

layout(constant_id = 0) const int FORMAT = 0;
#define TXF_FORMATS (1 << FORMAT)
#include <texflow/texflow.glsl>

#include "flight.glsl"

// A request is a storage write, which would turn this off. With it, ground behind a drawn hill asks for nothing.
layout(early_fragment_tests) in;

layout(location = 0) in vec3 from_eye;
layout(location = 1) flat in uint is_sky;
layout(location = 0) out vec4 colour;

const vec3 HAZE = vec3(0.62, 0.72, 0.85);

void main()
{
    // Among a million texels a float has few bits to spare, so gradients are taken before the eye's place is added.
    vec2 offset = from_eye.xy / flight.land_metres;
    vec2 dx = dFdx(offset);
    vec2 dy = dFdy(offset);
    vec3 light = mix(HAZE, vec3(0.13, 0.3, 0.7), smoothstep(0.0, 0.4, normalize(from_eye).z));
    if (is_sky == 0u) {
        vec2 uv = flight.eye.xy / flight.land_metres + offset;
        vec3 ground = txf_texture_anisotropic(flight.texture_id, uv, dx, dy, 0.0, 8.0).rgb;
        float coast = 1.0 - smoothstep(0.44, 0.5, max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
        light = mix(HAZE, ground, exp(-length(from_eye) / 16000.0) * coast);
    }
    colour = vec4(flight.swap_red != 0u ? light.bgr : light, 1.0);
}
