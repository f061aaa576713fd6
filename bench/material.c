// Materials on one core: the batch interpreter beside the one-point reference.
#include "../tests/support/numbers.h"
#include "base/cpu.h"
#include "base/numbers.h"
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/material_writer.h>

enum { SIDE = 1024, BAND = 16, ROUNDS = 5, POINTS = SIDE * BAND };

static txf_material *make_marble(void)
{
    static const txf_node nodes[] = {
        {TXF_OP_PROCEDURAL_FBM, 7, 5, 0}, {TXF_OP_CONSTANT, 0, 0, 1}, {TXF_OP_COMPOSITE, 1, 0, 2}};
    static const txf_program program = {nodes, TXFI_COUNT(nodes), 2, TXF_ADDRESS_CENTRE_WRAP};
    static const float white[] = {0.95F, 0.9F, 0.82F, 0.55F};
    txf_material marble = txf_material_empty();
    marble.programs = &program;
    marble.constants = white;
    marble.program_count = marble.constant_count = 1;
    txf_material *made;
    (void)txf_material_copy(&marble, false, NULL, &made);
    return made;
}

// Three unrelated channels, so that three components are kept. Its latent is smaller than the picture, so every
// sample is filtered.
static txf_material *make_encoded(void)
{
    float *values = malloc(sizeof(float[3][SIDE][SIDE]));
    txf_components_desc desc = {sizeof desc, SIDE, SIDE, 3, .quality = 0.75, .address_mode = TXF_ADDRESS_CENTRE_WRAP};
    uint64_t random = 1;
    for (size_t i = 0; values && i < (size_t)3 * SIDE * SIDE; i++)
        values[i] = (float)test_below(&random, 256) / 255;
    for (uint8_t i = 0; values && i < 3; i++) {
        desc.channels[i] = (txf_channel){TXF_SEMANTIC_ALBEDO_LINEAR, .component = i, .lane = i};
        desc.values[i] = values + (size_t)i * SIDE * SIDE;
    }
    txf_material *made;
    (void)txf_material_from_components(&desc, &made);
    free(values);
    return made;
}

// In the shape that training gives, with random blocks and weights: 14 inputs, 32 hidden units, a skip and 9 outputs.
static txf_material *make_trained(uint32_t side)
{
    txf_latent latent = {side, side, txf_full_level_count(side, side), .plane_count = 4,
                         .planes = {{TXF_FORMAT_BC4, 0, .components = 1},
                                    {TXF_FORMAT_BC5, 1, .components = 2},
                                    {TXF_FORMAT_BC4, 1, .components = 1},
                                    {TXF_FORMAT_BC4, 2, .components = 1}}};
    txf_network network = {14, 9, 1, {32}, .skip = true};
    float weights[1024];
    size_t size = txf_latent_block_offset(&latent, 0, latent.level_count);
    uint8_t *blocks = malloc(size);
    uint64_t random = 2;
    for (size_t i = 0; blocks && i < size; i++)
        blocks[i] = (uint8_t)test_random(&random);
    for (size_t i = 0; i < TXFI_COUNT(weights); i++)
        weights[i] = (float)test_below(&random, 1000) / 4000 - 0.1F;
    for (uint32_t i = 0; i < latent.plane_count; i++)
        latent.planes[i].blocks = blocks;
    network.weights = weights;

    txf_material material = txf_material_empty();
    for (uint8_t i = 0; i < 9; i++)
        material.channels[material.channel_count++] =
            (txf_channel){i < 3 ? TXF_SEMANTIC_ALBEDO_SRGB : TXF_SEMANTIC_MASK, i, 0, i};
    txf_node nodes[8];
    txf_program_builder builder = {nodes, TXFI_COUNT(nodes), {.address_mode = TXF_ADDRESS_CENTRE_WRAP}};
    (void)txf_program_add(&builder, TXF_OP_SAMPLE_PLANES, 0, 3, 0);
    (void)txf_program_add(&builder, TXF_OP_EVAL_WIDE, 0, TXF_WIDE_CLAMP, 0);
    (void)txf_program_add_conversions(&builder, material.channels, material.channel_count);
    material.programs = &builder.program;
    material.latents = &latent;
    material.networks = &network;
    material.program_count = material.latent_count = material.network_count = 1;
    txf_material *made = NULL;
    if (blocks)
        (void)txf_material_copy(&material, false, NULL, &made);
    free(blocks);
    return made;
}

typedef struct rates {
    double batch, reference; // Million samples a second of CPU time.
} rates;

typedef struct workspace {
    float uv[POINTS][2], lods[POINTS];
    float batch[POINTS * TXF_MAX_CHANNELS], reference[POINTS * TXF_MAX_CHANNELS];
} workspace;

// Both sides take the same points: the pixels of a picture, or scattered ones between levels 0 and 1. The reference
// does only the last band. Zeros if the two disagree.
static rates measure(const txf_material *material, uint32_t side, bool scattered, workspace *room)
{
    txf_batch batch = {.material = material, .program = material->channel_count > 4 ? TXF_BATCH_CHANNELS : 0};
    size_t width = TXFI_MAX(material->channel_count, 4);
    uint32_t rows = POINTS / side;
    uint64_t random = 3;
    for (uint32_t i = 0; i < POINTS; i++) {
        uint32_t x = scattered ? test_below(&random, side) : i % side;
        uint32_t y = scattered ? test_below(&random, side) : side - rows + i / side;
        room->uv[i][0] = ((float)x + (scattered ? 0.25F : 0.5F)) / (float)side;
        room->uv[i][1] = ((float)y + (scattered ? 0.25F : 0.5F)) / (float)side;
        room->lods[i] = scattered ? (float)test_below(&random, 256) / 256 : 0;
    }
    double seconds[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = bench_cpu_seconds();
        for (uint32_t top = 0; top < side; top += rows) {
            if (scattered)
                txf_batch_points(&batch, (const float *)room->uv, room->lods, POINTS, room->batch);
            else
                txf_batch_image(&batch, side, side, top, rows, room->batch);
        }
        double middle = bench_cpu_seconds();
        for (size_t i = 0; i < POINTS; i++) {
            txf_point at = {(double)room->uv[i][0], (double)room->uv[i][1], 0, (double)room->lods[i]};
            if (batch.program == TXF_BATCH_CHANNELS)
                txf_material_sample_channels(material, &at, room->reference + i * width);
            else
                txf_material_sample(material, 0, &at, room->reference + i * width);
        }
        seconds[0][round] = middle - start;
        seconds[1][round] = bench_cpu_seconds() - middle;
    }
    for (size_t i = 0; i < POINTS * width; i++) {
        if (!(fabsf(room->batch[i] - room->reference[i]) < 1e-4F))
            return (rates){0};
    }
    return (rates){1e-6 * side * side / bench_quantile(seconds[0], ROUNDS, 0.5),
                   1e-6 * POINTS / bench_quantile(seconds[1], ROUNDS, 0.5)};
}

static void report(bench *run, const char *name, rates measured)
{
    bench_report(run, (bench_row){name, measured.batch, "Msamples/s", "one-point reference", measured.reference});
}

static bool bench_batch(bench *run)
{
    static const struct {
        const char *name;
        uint32_t material, side;
        bool scattered;
    } cases[] = {
        {"material.batch_marble_msamples_s", 0, SIDE, false},
        {"material.batch_encoded_msamples_s", 1, SIDE, false},
        {"material.batch_trained_1k_msamples_s", 2, SIDE, false},
        {"material.batch_trained_4k_msamples_s", 3, 4 * SIDE, false},
        {"material.batch_trained_scattered_msamples_s", 2, SIDE, true},
    };
    txf_material *materials[] = {make_marble(), make_encoded(), make_trained(SIDE), make_trained(4 * SIDE)};
    workspace *room = malloc(sizeof *room);
    rates measured[TXFI_COUNT(cases)] = {0};
    bool sound = room != NULL;
    for (size_t i = 0; sound && i < TXFI_COUNT(cases); i++) {
        if (materials[cases[i].material])
            measured[i] = measure(materials[cases[i].material], cases[i].side, cases[i].scattered, room);
        sound = measured[i].batch > 0;
    }
    for (size_t i = 0; i < TXFI_COUNT(materials); i++)
        txf_material_destroy(materials[i]);
    free(room);
    if (!sound) {
        (void)fputs("material: out of memory, or the batch interpreter disagrees with the reference\n", stderr);
        return false;
    }
    bench_note(run, "material.batch", "whichever of the marble and the encoded material gains less");
    bench_note(run, "material.isa", txfi_isa_name(txfi_isa_best()));
    report(run, "material.batch_msamples_s",
           measured[measured[0].batch / measured[0].reference > measured[1].batch / measured[1].reference]);
    for (size_t i = 0; i < TXFI_COUNT(cases); i++)
        report(run, cases[i].name, measured[i]);
    return true;
}

bool bench_material(bench *run)
{
    return bench_batch(run) && bench_material_gpu(run);
}
