// The batch interpreter: it walks a program once for each strip of samples.
#include "base/numbers.h"
#include "material/batch/kernels.h"
#include "material/latent.h"
#include "material/network.h"
#include "material/program.h"

#include <math.h>

// No image or noise has a level past this.
#define MOST_LOD 64.0F

typedef struct machine {
    const txf_batch *batch;
    const txfi_strip_kernels *kernels;
    const txfi_dense_kernel *dense;
    uint32_t width;  // The floats of a sample.
    bool has_floats; // Some image's texels are, and then the reference does the work.
    txfi_samples at;
    txfi_strip registers[TXF_LANES];
    txfi_strip layers[2][TXF_MAX_HIDDEN_WIDTH];
    txfi_strip channels[TXF_MAX_CHANNELS];
} machine;

static void clear(txfi_strip *strips, uint32_t count)
{
    memset(strips, 0, count * sizeof *strips);
}

static void run_network(machine *state, const txf_node *node, txfi_strip *out)
{
    const txf_network *network = &state->batch->material->networks[txfi_network_slot(node)];
    bool wide = node->op == TXF_OP_EVAL_WIDE;
    const float *inputs = state->registers[4 * node->a].at;
    // Those past a register are 0, and add nothing.
    uint32_t input_count = wide ? network->inputs : TXFI_MIN(network->inputs, 4);
    uint32_t output_count = wide ? network->outputs : TXFI_MIN(network->outputs, 4);
    txfi_layer layer = {0};
    for (uint32_t i = 0; i <= network->hidden_count; i++) {
        layer = txfi_network_layer(network, i, &layer);
        txfi_dense_job job = {
            .terms = {{network->weights + layer.rows, i > 0 ? state->layers[(i - 1) % 2]->at : inputs, layer.inputs,
                       i > 0 ? layer.inputs : input_count},
                      {network->weights + layer.skip_rows, inputs, layer.skip_inputs,
                       layer.skip_inputs ? input_count : 0}},
            .biases = network->weights + layer.biases,
            .outputs = layer.hidden ? layer.outputs : output_count,
            .clamped = layer.hidden || txfi_node_clamps(node),
            .most = layer.hidden ? INFINITY : 1,
            .stride = TXFI_STRIP,
            .out = state->layers[i % 2]->at,
        };
        state->dense->run(&job);
    }
    memcpy(out, state->layers[network->hidden_count % 2], output_count * sizeof *out);
    clear(out + output_count, -output_count % 4);
}

static void fill_register(const machine *state, const float *value, txfi_strip *out)
{
    for (int lane = 0; lane < 4; lane++)
        state->kernels->fill(value[lane], &out[lane]);
}

static void run_sample(machine *state, const txf_node *node, uint32_t mode, txfi_strip *out)
{
    const txf_material *material = state->batch->material;
    const txf_latent *image = txfi_node_image(node, material, state->batch->time);
    clear(out, txfi_round_up(txfi_node_lanes(node, material), 4));
    if (node->op != TXF_OP_SAMPLE_PLANES && image->planes[0].components < 4)
        state->kernels->fill(1, &out[3]);
    state->kernels->sample(node, image, mode, &state->at, out);
}

static void run_node(machine *state, const txf_node *node, uint32_t mode)
{
    const txfi_strip_kernels *kernels = state->kernels;
    txfi_strip *registers = state->registers;
    txfi_strip *out = &registers[4 * node->out];
    double time = state->batch->time;
    switch (node->op) {
    case TXF_OP_EVAL_NETWORK:
    case TXF_OP_EVAL_WIDE: run_network(state, node, out); break;
    case TXF_OP_PROCEDURAL_FBM:
    case TXF_OP_TILED_NOISE: kernels->noise(node, &state->at, out); break;
    case TXF_OP_FLIPBOOK_INDEX:
        fill_register(state, (float[]){(float)txf_flipbook_frame(time, node->a, node->b, true), 0, 0, 1}, out);
        break;
    case TXF_OP_CONSTANT: fill_register(state, state->batch->material->constants + 4 * node->a, out); break;
    case TXF_OP_LATENT_LERP:
        kernels->mix(&registers[4 * node->a], &registers[4 * node->b], &(float){(float)txfi_lerp_weight(time)}, out);
        break;
    case TXF_OP_COMPOSITE: kernels->mix(&registers[4 * node->b], &registers[4 * node->a], NULL, out); break;
    case TXF_OP_REMAP_CHANNEL:
        if (node->a != node->out)
            memcpy(out, &registers[4 * node->a], 4 * sizeof *out);
        if (node->b % 16 < 4)
            kernels->convert(node->b >> 4, &out[node->b % 16]);
        break;
    default: run_sample(state, node, mode, out);
    }
}

// Returns x of its result.
static const txfi_strip *run_program(machine *state, uint32_t number)
{
    const txf_program *program = &state->batch->material->programs[number];
    for (uint32_t i = 0; i < program->node_count; i++)
        run_node(state, &program->nodes[i], program->address_mode);
    return &state->registers[4 * program->result];
}

static void run_channels(machine *state, const txfi_strip **strips)
{
    const txf_material *material = state->batch->material;
    uint32_t left = 0;
    for (uint32_t i = 0; i < material->channel_count; i++)
        left |= 1U << material->channels[i].program;
    while (left) {
        uint32_t program = txfi_log2(left);
        const txfi_strip *result = run_program(state, program);
        left ^= 1U << program;
        for (uint32_t i = 0; i < material->channel_count; i++) {
            if (material->channels[i].program != program)
                continue;
            // The next program takes the registers.
            strips[i] = &result[material->channels[i].lane];
            if (left)
                strips[i] = memcpy(&state->channels[i], strips[i], sizeof(txfi_strip));
        }
    }
}

static void run_reference(const machine *state, size_t count, float *out)
{
    const txf_batch *batch = state->batch;
    const txfi_axis *axes = state->at.axes;
    for (size_t i = 0; i < count; i++, out += state->width) {
        txf_point at = {(double)axes[0].coarse.at[i] + (double)axes[0].fine.at[i],
                        (double)axes[1].coarse.at[i] + (double)axes[1].fine.at[i], batch->time,
                        (double)state->at.lod.at[i]};
        if (batch->program == TXF_BATCH_CHANNELS)
            txf_material_sample_channels(batch->material, &at, out);
        else
            txf_material_sample(batch->material, batch->program, &at, out);
    }
}

// Writes the first `count` samples.
static void run_strip(machine *state, size_t count, float *out)
{
    if (state->has_floats) {
        run_reference(state, count, out);
        return;
    }
    const txfi_strip *strips[TXF_MAX_CHANNELS];
    const txfi_strip *result =
        state->batch->program == TXF_BATCH_CHANNELS ? NULL : run_program(state, state->batch->program);
    for (uint32_t i = 0; i < TXF_MAX_CHANNELS; i++)
        strips[i] = result ? result + i % 4 : state->channels;
    if (!result)
        run_channels(state, strips);
    if (count == TXFI_STRIP && state->width >= 4) {
        state->kernels->interleave(strips, state->width, out);
        return;
    }
    for (uint32_t lane = 0; lane < state->width; lane++) {
        for (size_t i = 0; i < count; i++)
            out[i * state->width + lane] = strips[lane]->at[i];
    }
}

// With NULL `lods`, all are the batch's.
static void set_lods(machine *state, const float *lods, size_t count)
{
    txfi_samples *at = &state->at;
    at->least_lod = MOST_LOD;
    at->most_lod = 0;
    for (size_t i = 0; i < TXFI_STRIP; i++) {
        float lod = lods ? lods[i < count ? i : 0] : state->batch->lod;
        at->lod.at[i] = lod = lod > 0 ? TXFI_MIN(lod, MOST_LOD) : 0;
        at->least_lod = TXFI_MIN(at->least_lod, lod);
        at->most_lod = TXFI_MAX(at->most_lod, lod);
    }
}

static void start(machine *state, txfi_isa isa, const txf_batch *batch)
{
    const txf_material *material = batch->material;
    state->batch = batch;
    state->kernels = TXFI_CORE_KERNEL(txfi_strips, isa);
    state->dense = TXFI_KERNEL(txfi_dense, isa);
    state->width = batch->program == TXF_BATCH_CHANNELS ? material->channel_count : 4;
    state->has_floats = false;
    for (uint32_t i = 0; i < txfi_image_count(material); i++)
        state->has_floats |= txf_material_image(material, i)->floats;
    set_lods(state, NULL, 0);
}

void txfi_batch_points(txfi_isa isa, const txf_batch *batch, const float *uv, const float *lods, size_t count,
                       float *out)
{
    machine state;
    start(&state, isa, batch);
    for (size_t first = 0; first < count; first += TXFI_STRIP) {
        size_t here = TXFI_MIN(count - first, TXFI_STRIP);
        const float *points = uv + 2 * first;
        float padded[2 * TXFI_STRIP];
        if (here < TXFI_STRIP)
            points = memcpy(memset(padded, 0, sizeof padded), points, here * sizeof(float[2]));
        state.kernels->place_points(points, state.at.axes);
        if (lods)
            set_lods(&state, lods + first, here);
        run_strip(&state, here, out + first * state.width);
    }
}

void txf_batch_points(const txf_batch *batch, const float *uv, const float *lods, size_t count, float *out)
{
    txfi_batch_points(txfi_isa_best(), batch, uv, lods, count, out);
}

static void place_pixels(machine *state, uint32_t mode, int axis, uint32_t size, uint32_t first)
{
    bool lattice = mode <= TXF_ADDRESS_LATTICE_WRAP;
    double step = 1.0 / (lattice ? TXFI_MAX(size - 1, 1) : size);
    // A wrapping lattice has its last texel just before 1, since 1 is 0 again.
    if (mode == TXF_ADDRESS_LATTICE_WRAP)
        step *= 1 - 0x1p-40;
    state->kernels->place_row((first + (lattice ? 0 : 0.5)) * step, axis == 0 ? step : 0, &state->at.axes[axis]);
}

void txf_batch_image(const txf_batch *batch, uint32_t width, uint32_t height, uint32_t top, uint32_t rows, float *out)
{
    const txf_material *material = batch->material;
    machine state;
    start(&state, txfi_isa_best(), batch);
    if (state.width == 0)
        return;
    uint32_t program = batch->program == TXF_BATCH_CHANNELS ? material->channels[0].program : batch->program;
    uint32_t mode = material->programs[program].address_mode;
    for (uint32_t y = 0; y < rows; y++) {
        place_pixels(&state, mode, 1, height, top + y);
        for (uint32_t x = 0; x < width; x += TXFI_STRIP) {
            place_pixels(&state, mode, 0, width, x);
            run_strip(&state, TXFI_MIN(width - x, TXFI_STRIP), out + ((size_t)y * width + x) * state.width);
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the job.
void txf_dense_batch(const float *weights, uint32_t inputs, uint32_t outputs, size_t count, const float *in, float *out)
{
    const float *biases = weights + (size_t)inputs * outputs;
    for (size_t next = 0; count >= TXFI_STRIP && next < count; next += TXFI_STRIP) {
        // The last strip overlaps the one before it.
        size_t first = TXFI_MIN(next, count - TXFI_STRIP);
        txfi_dense_job job = {
            {{weights, in + first, inputs, inputs}}, biases, outputs, .stride = count, .out = out + first};
        TXFI_KERNEL(txfi_dense, txfi_isa_best())->run(&job);
    }
    for (size_t i = 0; count < TXFI_STRIP && i < outputs * count; i++) {
        float sum = 0;
        for (size_t term = 0; term < inputs; term++)
            sum += in[term * count + i % count] * weights[i / count * inputs + term];
        out[i] = sum + biases[i / count];
    }
}
