// Turns a finished fit into a material.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/train/fit.h"

#include <string.h>

enum {
    // Room for the varying channels' registers, the constants' after them, and the inputs' after those.
    INPUT_REGISTER = 6,
    MOST_CONSTANTS = TXF_MAX_CHANNELS / 4,
    MOST_NODES = 2 + MOST_CONSTANTS + TXF_MAX_CHANNELS,
    HALF_BYTES = 4,
};

// Returns the mask of the planes that are tapped.
static uint32_t describe_latent(const txfi_fit *fit, txf_latent *latent)
{
    uint32_t shift = fit->plan.components[0].scale, tapped = 0;
    *latent = (txf_latent){.width = txf_level_size(fit->plan.width, shift),
                           .height = txf_level_size(fit->plan.height, shift),
                           .level_count = fit->targets.level_count - shift,
                           .shift = shift};
    for (const txfi_component *each = fit->plan.components; each < fit->plan.components + fit->plan.count; each++) {
        uint32_t plane = latent->plane_count;
        if (each->second && plane > 0) {
            latent->planes[plane - 1].format = TXF_FORMAT_BC5;
            latent->planes[plane - 1].components = 2;
            continue;
        }
        latent->planes[latent->plane_count++] =
            (txf_latent_plane){.format = TXF_FORMAT_BC4, .scale = each->scale - shift, .components = 1};
        tapped |= (uint32_t)(each->taps > 1) << plane;
    }
    return tapped;
}

static uint8_t *write_level(const txfi_fit *fit, uint32_t first, uint32_t components, uint32_t level, uint8_t *out)
{
    const txfi_grid *grid = &fit->grids[first][level];
    for (size_t y = 0; y < txfi_divide_up(grid->height, TXF_BLOCK_SIZE); y++) {
        for (size_t x = 0; x < txfi_divide_up(grid->width, TXF_BLOCK_SIZE); x++) {
            for (uint32_t half = 0; half < 2 * components; half++, out += HALF_BYTES)
                memcpy(out, &fit->grids[first + half / 2][level].words[half % 2][y * (grid->stride / 4) + x],
                       HALF_BYTES);
        }
    }
    return out;
}

// Returns the memory that the planes now point to, or NULL.
static void *write_blocks(const txfi_fit *fit, txf_latent *latent)
{
    size_t bytes = 0;
    for (uint32_t plane = 0; plane < latent->plane_count; plane++)
        bytes += txf_latent_block_offset(latent, plane, latent->level_count);
    uint8_t *memory = txfi_allocate(fit->allocator, bytes, 1), *out = memory;
    for (uint32_t plane = 0, k = 0; memory && plane < latent->plane_count; k += latent->planes[plane++].components) {
        latent->planes[plane].blocks = out;
        for (uint32_t level = fit->plan.components[k].scale; level < fit->targets.level_count; level++)
            out = write_level(fit, k, latent->planes[plane].components, level, out);
    }
    return memory;
}

// A sampler gives 0 to 1 where the fit had bytes less TXFI_MIDDLE. Returns the bias.
static float write_inputs(const float *row, uint32_t inputs, float *out)
{
    double bias = (double)row[0];
    for (uint32_t i = 0; i < inputs; i++) {
        out[i] = row[1 + i] * UINT8_MAX;
        bias -= (double)row[1 + i] * (double)TXFI_MIDDLE;
    }
    return (float)bias;
}

static txf_network write_network(const txfi_fit *fit, float *weights)
{
    uint32_t inputs = fit->plan.inputs, hidden = fit->plan.hidden, outputs = fit->targets.count;
    float *hidden_biases = weights + hidden * inputs, *last = hidden_biases + hidden;
    float *biases = last + outputs * (hidden > 0 ? hidden : inputs), *direct = hidden > 0 ? biases + outputs : last;
    for (uint32_t h = 0; h < hidden; h++)
        hidden_biases[h] = write_inputs(fit->decoder.hidden[h], inputs, weights + h * inputs);
    for (uint32_t c = 0; c < outputs; c++) {
        memcpy(last + c * hidden, &fit->decoder.outputs[c][1 + inputs], hidden * sizeof *last);
        biases[c] = write_inputs(fit->decoder.outputs[c], inputs, direct + c * inputs);
    }
    return (txf_network){inputs, outputs, hidden > 0, {hidden}, hidden > 0, weights};
}

// The varying channels take the first lanes, and the constant ones follow from the next register on.
static void place_channels(const txfi_fit *fit, const txfi_train_desc *desc, txf_material *material, float *constants)
{
    uint32_t varying = 0, fixed = 0;
    for (uint32_t c = 0; c < desc->channel_count; c++) {
        const txfi_train_channel *each = &desc->channels[c];
        bool varies = varying < fit->targets.count && fit->targets.channels[varying] == each;
        uint32_t lane = varies ? varying++ : txfi_round_up(fit->targets.count, 4) + fixed;
        if (!varies)
            constants[fixed++] = (float)each->levels[0][0] / UINT16_MAX;
        material->channels[c] = (txf_channel){
            .semantic = (uint8_t)each->semantic, .component = (uint8_t)each->component, .lane = (uint8_t)lane};
    }
    material->channel_count = desc->channel_count;
    material->constants = constants;
    material->constant_count = txfi_divide_up(fixed, 4);
    txf_material_route_channels(material);
}

txf_result txfi_fit_assemble(const txfi_fit *fit, const txfi_train_desc *desc, txf_material **out)
{
    txf_node nodes[MOST_NODES];
    float constants[4 * MOST_CONSTANTS] = {0}, weights[sizeof(txfi_decoder) / sizeof(float)];
    txf_program_builder builder = {.storage = nodes, .capacity = MOST_NODES};
    builder.program.address_mode = desc->wrap ? TXF_ADDRESS_CENTRE_WRAP : TXF_ADDRESS_CENTRE_CLAMP;
    txf_material material = txf_material_empty();
    material.width = desc->width;
    material.height = desc->height;
    material.programs = &builder.program;
    material.program_count = 1;
    place_channels(fit, desc, &material, constants);

    txf_latent latent;
    txf_network network;
    void *blocks = NULL;
    if (fit->targets.count > 0) {
        txf_program_add(&builder, TXF_OP_SAMPLE_PLANES, 0, describe_latent(fit, &latent), INPUT_REGISTER);
        txf_program_add(&builder, TXF_OP_EVAL_WIDE, INPUT_REGISTER, TXF_WIDE_CLAMP, 0);
        blocks = write_blocks(fit, &latent);
        if (!blocks)
            return TXF_ERROR_MEMORY;
        network = write_network(fit, weights);
        material.latents = &latent;
        material.networks = &network;
        material.latent_count = material.network_count = 1;
    }
    for (uint32_t i = 0; i < material.constant_count; i++)
        txf_program_add(&builder, TXF_OP_CONSTANT, i, 0, txfi_divide_up(fit->targets.count, 4) + i);
    txf_result result = txf_program_add_conversions(&builder, material.channels, material.channel_count);
    if (result == TXF_OK)
        result = txf_material_copy(&material, false, fit->allocator, out);
    txfi_release(fit->allocator, blocks);
    return result;
}

double txfi_train_bits(const txf_material *material, uint32_t width, uint32_t height)
{
    size_t bytes = 0;
    for (const txf_latent *latent = material->latents; latent && latent < material->latents + material->latent_count;
         latent++) {
        for (uint32_t plane = 0; plane < latent->plane_count; plane++)
            bytes += txf_latent_block_offset(latent, plane, latent->planes[plane].scale + 1);
    }
    for (uint32_t i = 0; i < material->network_count; i++)
        bytes += txf_network_weight_count(&material->networks[i]) * sizeof(float);
    return 8.0 * (double)bytes / width / height;
}
