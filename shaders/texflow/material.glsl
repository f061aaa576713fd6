// Running the programs of a txf_material_table. docs/material-shaders.md is the manual.
//
// Define any of these first, and any of texflow.glsl's:
//   TXF_MATERIAL_SET, TXF_BINDING_MATERIALS   where the table is; default TXF_SET and 5, or t20 in Direct3D
//   TXF_NAME_MATERIALS                        what it is called
//   TXF_NO_STREAMER                           no image is streamed: leave out texflow.glsl and its bindings
//   TXF_NO_TABLE_IMAGES                       every image is streamed
//   TXF_MATERIAL_REGISTERS                    txf_material_table_stats.registers, or more; default the most
#ifndef TXF_MATERIAL_INCLUDED
#define TXF_MATERIAL_INCLUDED

#ifndef TXF_NO_STREAMER
#include "texflow.glsl"
#endif
#include "language.glsl"
#include "material_tables.h"

#ifndef TXF_MATERIAL_SET
#define TXF_MATERIAL_SET TXF_SET
#endif
#ifndef TXF_BINDING_MATERIALS
#if defined(__hlsl_dx_compiler) && !defined(__spirv__)
#define TXF_BINDING_MATERIALS 20 // In Direct3D the pools take a register each.
#else
#define TXF_BINDING_MATERIALS 5
#endif
#endif
#ifndef TXF_NAME_MATERIALS
#define TXF_NAME_MATERIALS txf_materials
#endif
#ifndef TXF_MATERIAL_REGISTERS
#define TXF_MATERIAL_REGISTERS TXFI_MOST_REGISTERS
#endif

#if defined(TXF_HLSL)
StructuredBuffer<uvec4> txfi_cells : register(TXFI_JOIN(t, TXF_BINDING_MATERIALS), TXFI_JOIN(space, TXF_MATERIAL_SET));
#elif defined(VULKAN)
layout(set = TXF_MATERIAL_SET, binding = TXF_BINDING_MATERIALS, std430) restrict readonly buffer TXF_NAME_MATERIALS {
    uvec4 txfi_cells[];
};
#else
TXFI_READ_BUFFER(TXF_BINDING_MATERIALS, TXF_NAME_MATERIALS, uvec4, txfi_cells);
#endif

// Where and when a material is evaluated.
struct txf_point {
    vec2 uv;
    vec2 dx, dy;   // The change of `uv` from one pixel to the next.
    float bias;    // Added to the level that they give.
    float lod;     // The least level. With no gradients, it is the level.
    vec2 time;     // Seconds, as the sum of these two: see txf_material_time.
    bool requests; // Whether to ask for the pages that it samples.
};

struct txf_surface {
    vec4 base_colour; // In linear light, with straight alpha.
    vec3 normal;      // A unit vector in tangent space, Y up.
    float occlusion, roughness, metallic;
    vec3 emissive;
    float height;
    float cutoff; // The alpha test, or 0. For the caller to apply.
};

// Channel N is component N % 4 of `values[N / 4]`.
struct txf_channels {
    vec4 values[4];
};

#include "material_images.glsl"
#include "material_machine.glsl"

// With no bias, and with requests.
txf_point txf_point_at(vec2 uv, vec2 dx, vec2 dy, vec2 time)
{
    txf_point at = {uv, dx, dy, 0.0, 0.0, time, true};
    return at;
}

#ifdef TXF_FRAGMENT
// With implicit gradients, so in uniform control flow.
txf_point txf_point_at(vec2 uv, vec2 time)
{
    return txf_point_at(uv, dFdx(uv), dFdy(uv), time);
}
#endif

uint txfi_record(uint id)
{
    return 1U + TXFI_RECORD_CELLS * min(id, txfi_cells[0].y);
}

// All zeros unless this shader can run the material.
uvec4 txfi_record_head(uint record)
{
    uvec4 head = txfi_cells[record];
    return head.w <= uint(TXF_MATERIAL_REGISTERS) ? head : TXFI_AS(uvec4, 0U);
}

txf_point txfi_scaled(txf_point at, uint record)
{
    vec2 uv_scale = txfi_floats(record + 1U).xy;
    at.uv *= uv_scale;
    at.dx *= uv_scale;
    at.dy *= uv_scale;
    return at;
}

// Asks for the pages that txf_material_surface would, and runs nothing.
void txf_material_request(uint id, txf_point at)
{
    uint record = txfi_record(id);
    at = txfi_scaled(at, record);
    at.requests = true;
    for (uint code = txfi_record_head(record).x; txfi_cells[code].x != TXFI_DO_STOP; code++) {
        uvec4 instruction = txfi_cells[code];
        if (txfi_samples(instruction)) {
            uint cell = txfi_image_cell(instruction, at.time);
            txfi_image_at(txfi_cells[cell].z, txfi_floats(cell + 1U), instruction.x >> 16U & 255U, at);
        }
    }
}

// Runs the programs that the material's outputs need, each once, and applies its factors. A bad id is magenta.
txf_surface txf_material_surface(uint id, txf_point at)
{
    uint record = txfi_record(id);
    uint code = txfi_record_head(record).x;
    txf_channels outputs = txfi_run(code, txfi_scaled(at, record));

    vec2 strengths = txfi_floats(record + 1U).zw;
    vec4 emissive_and_cutoff = txfi_floats(record + 3U);
    vec3 roughness_metallic_has_z = txfi_floats(record + 4U).xyz;
    vec3 normal = outputs.values[1].xyz * 2.0 - 1.0;
    if (roughness_metallic_has_z.z == 0.0)
        normal.z = sqrt(max(1.0 - dot(normal.xy, normal.xy), 0.0));
    normal.xy *= strengths.x;
    float length_squared = dot(normal, normal);

    txf_surface surface;
    surface.base_colour = code != 0U ? outputs.values[0] * txfi_floats(record + 2U) : vec4(1.0, 0.0, 1.0, 1.0);
    surface.normal = length_squared > 0.0 ? normal * inversesqrt(length_squared) : vec3(0.0, 0.0, 1.0);
    surface.occlusion = 1.0 + strengths.y * (outputs.values[2].x - 1.0);
    surface.roughness = code != 0U ? outputs.values[2].y * roughness_metallic_has_z.x : 1.0;
    surface.metallic = outputs.values[2].z * roughness_metallic_has_z.y;
    surface.emissive = outputs.values[3].xyz * emissive_and_cutoff.xyz;
    surface.height = outputs.values[1].w;
    surface.cutoff = emissive_and_cutoff.w;
    return surface;
}

// In place of a program: every channel.
#define TXF_ALL_CHANNELS 0xffffffffU

// The result of one program in `values[0]`, or the channels. No factor applies. A bad id or program is all magenta.
txf_channels txf_material_run(uint id, uint program, txf_point at)
{
    uvec4 head = txfi_record_head(txfi_record(id));
    uint code = 0U;
    if (program + 1U < head.z)
        code = txfi_cells[head.y + (program + 1U)].x;
    txf_channels outputs = txfi_run(code, at);
    if (code == 0U)
        outputs.values[0] = outputs.values[1] = outputs.values[2] = outputs.values[3] = vec4(1.0, 0.0, 1.0, 1.0);
    return outputs;
}

#include "language_end.glsl"
#endif
