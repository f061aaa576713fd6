#include "recipes.h"

#include <math.h>
#include <stdlib.h>
#include <texflow/material_writer.h>

enum { SIZE = 256, TEXELS = SIZE * SIZE, COURSE = 32, BRICK = 64, JOINT = 2, BEVEL = 3, SQUARE = 32 };

typedef void painter(int x, int y, float out[3]);

// How far a texel is from the nearest multiple of `period`, signed: positive just after it.
static float from_line(int at, int period)
{
    return (float)((at + period / 2) % period) - 0.5F * (float)period + 0.5F;
}

static int along_course(int x, int y)
{
    return (x + y / COURSE % 2 * BRICK / 2) % SIZE;
}

static void brick_colour(int x, int y, float out[3])
{
    static const float clay[3] = {0.42F, 0.12F, 0.06F};
    static const float mortar[3] = {0.55F, 0.52F, 0.46F};
    int along = along_course(x, y);
    bool joint = fabsf(from_line(along, BRICK)) < JOINT || fabsf(from_line(y, COURSE)) < JOINT;
    float firing = 0.7F + 0.1F * (float)((along / BRICK * 5 + y / COURSE * 3) % 7);
    for (int i = 0; i < 3; i++)
        out[i] = joint ? mortar[i] : clay[i] * firing;
}

static float bevel(float from_joint)
{
    return fabsf(from_joint) >= JOINT && fabsf(from_joint) < JOINT + BEVEL ? copysignf(0.5F, -from_joint) : 0;
}

// Rows run down, and a normal's Y up.
static void brick_normal(int x, int y, float out[3])
{
    float across = bevel(from_line(along_course(x, y), BRICK));
    float up = -bevel(from_line(y, COURSE));
    out[0] = 0.5F + 0.5F * across;
    out[1] = 0.5F + 0.5F * up;
    out[2] = 0.5F + 0.5F * sqrtf(1 - across * across - up * up);
}

static bool is_brass(int x, int y)
{
    return (x / SQUARE + y / SQUARE) % 2;
}

static void chequer_colour(int x, int y, float out[3])
{
    static const float colours[2][3] = {{0.08F, 0.1F, 0.13F}, {0.9F, 0.72F, 0.4F}};
    for (int i = 0; i < 3; i++)
        out[i] = colours[is_brass(x, y)][i];
}

static void chequer_orm(int x, int y, float out[3])
{
    out[0] = fabsf(from_line(x, SQUARE)) < 1 || fabsf(from_line(y, SQUARE)) < 1 ? 0.3F : 1;
    out[1] = is_brass(x, y) ? 0.3F : 0.85F;
    out[2] = is_brass(x, y) ? 1 : 0;
}

static txf_material *encode(painter *paint, txf_semantic semantic)
{
    float *values = malloc(sizeof(float[3][TEXELS]));
    if (!values)
        return NULL;
    txf_components_desc desc = {sizeof desc, SIZE, SIZE, 3, .quality = 1, .address_mode = TXF_ADDRESS_CENTRE_WRAP};
    for (int at = 0; at < TEXELS; at++) {
        float texel[3];
        paint(at % SIZE, at / SIZE, texel);
        for (int i = 0; i < 3; i++)
            values[i * TEXELS + at] = texel[i];
    }
    for (uint8_t i = 0; i < 3; i++) {
        desc.channels[i] = (txf_channel){.semantic = (uint8_t)semantic, .component = i, .lane = i};
        desc.values[i] = values + (size_t)i * TEXELS;
    }
    txf_material *material = NULL;
    txf_material_from_components(&desc, &material);
    free(values);
    return material;
}

// A colour and one other output, each with a latent, a network and a program of its own.
static txf_material *encode_pair(txf_material material, painter *colour, painter *other, txf_output_kind kind)
{
    static const txf_node nodes[2][2] = {{{TXF_OP_SAMPLE_LATENT, 0, 0, 0}, {TXF_OP_EVAL_NETWORK, 0, 0, 0}},
                                         {{TXF_OP_SAMPLE_LATENT, 1, 0, 0}, {TXF_OP_EVAL_NETWORK, 0, 1, 0}}};
    static const txf_program programs[2] = {{nodes[0], 2, 0, TXF_ADDRESS_CENTRE_WRAP},
                                            {nodes[1], 2, 0, TXF_ADDRESS_CENTRE_WRAP}};
    txf_material *parts[2] = {encode(colour, TXF_SEMANTIC_ALBEDO_LINEAR),
                              encode(other, kind == TXF_OUTPUT_NORMAL ? TXF_SEMANTIC_NORMAL_Y_UP : TXF_SEMANTIC_MASK)};
    txf_material *made = NULL;
    if (parts[0] && parts[1]) {
        const txf_latent latents[2] = {parts[0]->latents[0], parts[1]->latents[0]};
        const txf_network networks[2] = {parts[0]->networks[0], parts[1]->networks[0]};
        material.programs = programs;
        material.latents = latents;
        material.networks = networks;
        material.program_count = material.latent_count = material.network_count = 2;
        txf_material_set_output(&material, TXF_OUTPUT_BASE_COLOUR, 0);
        material.outputs[TXF_OUTPUT_BASE_COLOUR].lanes[3] = TXF_NO_LANE;
        txf_material_set_output(&material, kind, 1);
        txf_material_copy(&material, true, NULL, &made);
    }
    txf_material_destroy(parts[0]);
    txf_material_destroy(parts[1]);
    return made;
}

// Three nodes over two constants, with the result in register 0.
static txf_material *procedural(txf_material material, const txf_node nodes[3], const float constants[8],
                                txf_output_kind kind)
{
    material.programs = &(txf_program){nodes, 3, 0, TXF_ADDRESS_CENTRE_WRAP};
    material.program_count = 1;
    material.constants = constants;
    material.constant_count = 2;
    txf_material_set_output(&material, kind, 0);
    txf_material *made = NULL;
    txf_material_copy(&material, true, NULL, &made);
    return made;
}

txf_material *recipe_make(recipe which)
{
    // A warm white, not quite opaque, over noise; and a sweep from amber to blue, once a second.
    const txf_node marble[3] = {
        {TXF_OP_TILED_NOISE, 7, txf_noise_operand(6, 9), 0}, {TXF_OP_CONSTANT, 0, 0, 1}, {TXF_OP_COMPOSITE, 1, 0, 0}};
    static const txf_node glow[3] = {
        {TXF_OP_CONSTANT, 0, 0, 0}, {TXF_OP_CONSTANT, 1, 0, 1}, {TXF_OP_LATENT_LERP, 0, 1, 0}};
    static const float marble_constants[8] = {0.95F, 0.88F, 0.78F, 0.3F};
    static const float glow_constants[8] = {1, 0.4F, 0.05F, 1, 0.05F, 0.3F, 1, 1};

    txf_material material = txf_material_empty();
    txf_factors *factors = &material.factors;
    txf_material *made = NULL;
    switch (which) {
    case BRICKS:
        factors->uv_scale[0] = factors->uv_scale[1] = 1.5F;
        return encode_pair(material, brick_colour, brick_normal, TXF_OUTPUT_NORMAL);
    case CHEQUER: return encode_pair(material, chequer_colour, chequer_orm, TXF_OUTPUT_ORM);
    case MARBLE:
        factors->roughness = 0.3F;
        return procedural(material, marble, marble_constants, TXF_OUTPUT_BASE_COLOUR);
    case GLOW:
        factors->base_colour[0] = factors->base_colour[1] = factors->base_colour[2] = 0.15F;
        return procedural(material, glow, glow_constants, TXF_OUTPUT_EMISSIVE);
    default: // No program: only its factors.
        factors->base_colour[0] = factors->base_colour[1] = factors->base_colour[2] = 0.25F;
        txf_material_copy(&material, true, NULL, &made);
        return made;
    }
}
