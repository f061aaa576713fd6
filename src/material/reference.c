// The reference interpreter: one point, in doubles.
#include "base/numbers.h"
#include "material/program.h"

#include <math.h>

// The octaves after these add less than 2^-32 in all.
enum { MOST_FBM_OCTAVES = 32 };

static double mix(double a, double b, double weight)
{
    return a * (1 - weight) + b * weight;
}

// Past 2^84 every double is a multiple of 2^32, and so gives the same noise.
static double tamed(double coordinate)
{
    if (fabs(coordinate) < 0x1p84)
        return coordinate;
    return __builtin_isnan(coordinate) ? 0 : copysign(0x1p84, coordinate);
}

typedef struct taps {
    uint32_t first, second;
    double weight;
} taps;

static taps lattice_taps(double position, uint32_t mask)
{
    double cell = floor(position);
    uint32_t first = (uint32_t)(int64_t)(fabs(cell) < 0x1p62 ? cell : fmod(cell, 0x1p32));
    double part = position - cell;
    return (taps){first & mask, (first + 1) & mask, part * part * (3 - 2 * part)};
}

static double lattice_value(uint32_t x, uint32_t y, uint32_t seed)
{
    uint32_t hash = x * TXFI_NOISE_X ^ y * TXFI_NOISE_Y ^ seed * TXFI_NOISE_SEED;
    TXFI_NOISE_SCRAMBLE(hash);
    return hash / (double)UINT32_MAX;
}

// `mask` wraps the lattice.
static double value_noise(double p, double q, uint32_t seed, uint32_t mask)
{
    taps x = lattice_taps(p, mask);
    taps y = lattice_taps(q, mask);
    return mix(mix(lattice_value(x.first, y.first, seed), lattice_value(x.second, y.first, seed), x.weight),
               mix(lattice_value(x.first, y.second, seed), lattice_value(x.second, y.second, seed), x.weight),
               y.weight);
}

static double noise(const txf_node *node, const txf_point *at)
{
    bool tiled = node->op == TXF_OP_TILED_NOISE;
    uint32_t octaves = tiled ? txfi_noise_octaves(node) : txfi_clamp(node->b, 1, MOST_FBM_OCTAVES);
    double sum = 0;
    double cells = 1U << TXFI_NOISE_CELLS_LOG2;
    double strength = 0.5;
    for (uint32_t octave = 0; octave < octaves; octave++) {
        double value = value_noise(cells * at->u, cells * at->v, node->a + (tiled ? octave : 0),
                                   tiled ? (uint32_t)cells - 1 : UINT32_MAX);
        if (tiled) {
            // Whole at two texels to a cell, and gone at one.
            double texels_log2 = txfi_noise_size_log2(node) - at->lod - TXFI_NOISE_CELLS_LOG2 - octave;
            value = mix(0.5, value, fmin(fmax(texels_log2, 0), 1));
        }
        sum += strength * value;
        cells *= 2;
        strength /= 2;
    }
    return sum;
}

static uint32_t fix_index(double index, uint32_t size, bool wrap)
{
    if (index >= 0 && index < size)
        return (uint32_t)index;
    if (!wrap)
        return index < 0 ? 0 : size - 1;
    double rest = fmod(index, size);
    return (uint32_t)(rest < 0 ? rest + size : rest);
}

static taps texel_taps(double coordinate, uint32_t size, uint32_t mode, uint32_t offset)
{
    double position = coordinate * size - 0.5;
    if (mode == TXF_ADDRESS_LATTICE_CLAMP)
        position = fmin(fmax(coordinate, 0), 1) * (size - 1);
    else if (mode == TXF_ADDRESS_LATTICE_WRAP)
        position = (coordinate - floor(coordinate)) * (size - 1);
    double first = floor(position);
    bool wrap = mode == TXF_ADDRESS_CENTRE_WRAP;
    return (taps){fix_index(first + offset, size, wrap), fix_index(first + offset + 1, size, wrap), position - first};
}

static double texel_value(const void *level, bool floats, size_t index)
{
    return (double)(floats ? ((const float *)level)[index] : (float)((const uint8_t *)level)[index] / 255);
}

typedef struct sampler {
    const txf_latent *latent;
    uint32_t plane, mode, tap_count;
} sampler;

static void sample_level(const sampler *from, uint32_t level, const txf_point *at, float *out)
{
    const txf_latent *latent = from->latent;
    const txf_latent_plane *plane = &latent->planes[from->plane];
    level = TXFI_MAX(level, plane->scale);
    size_t components = plane->components;
    uint32_t width = txf_level_size(latent->width, level);
    const void *texels = (const uint8_t *)plane->texels + txf_latent_texel_offset(latent, from->plane, level);
    for (uint32_t tap = 0; tap < from->tap_count; tap++) {
        taps x = texel_taps(at->u, width, from->mode, tap % 2);
        taps y = texel_taps(at->v, txf_level_size(latent->height, level), from->mode, tap / 2);
        for (size_t i = 0; i < components; i++) {
            double rows[2];
            for (int row = 0; row < 2; row++) {
                size_t start = (size_t)(row ? y.second : y.first) * width;
                rows[row] = mix(texel_value(texels, latent->floats, (start + x.first) * components + i),
                                texel_value(texels, latent->floats, (start + x.second) * components + i), x.weight);
            }
            out[i * from->tap_count + tap] = (float)mix(rows[0], rows[1], y.weight);
        }
    }
}

// Returns the lanes that it wrote.
static uint32_t sample_plane(const sampler *from, const txf_point *at, float *out)
{
    const txf_latent_plane *plane = &from->latent->planes[from->plane];
    uint32_t lanes = plane->components * from->tap_count;
    if (!plane->texels) {
        memset(out, 0, lanes * sizeof *out);
        return lanes;
    }
    double lod = TXFI_MIN(TXFI_MAX(at->lod - from->latent->shift, 0), from->latent->level_count - 1);
    uint32_t level = (uint32_t)lod;
    sample_level(from, level, at, out);
    if (lod > level && level >= plane->scale) {
        float coarser[4 * 4] = {0};
        sample_level(from, level + 1, at, coarser);
        for (uint32_t i = 0; i < lanes; i++)
            out[i] = (float)mix((double)out[i], (double)coarser[i], lod - level);
    }
    return lanes;
}

static void sample_image(const txf_node *node, const txf_latent *image, uint32_t mode, const txf_point *at,
                         float *value)
{
    bool all = node->op == TXF_OP_SAMPLE_PLANES;
    value[3] = all ? 0 : 1;
    for (uint32_t plane = 0; plane < (all ? image->plane_count : 1); plane++)
        value += sample_plane(&(sampler){image, plane, mode, txfi_plane_taps(node, plane)}, at, value);
}

static void apply_network(const txf_node *node, const txf_network *network, const float *lanes, float *value)
{
    float inputs[TXF_MAX_NETWORK_ENDS];
    for (uint32_t i = 0; i < network->inputs; i++)
        inputs[i] = i < 4 || node->op == TXF_OP_EVAL_WIDE ? lanes[i] : 0;
    txf_network_eval(network, inputs, value);
    for (uint32_t i = 0; txfi_node_clamps(node) && i < network->outputs; i++)
        value[i] = value[i] > 0 ? TXFI_MIN(value[i], 1) : 0;
}

static void combine(const txf_node *node, const float *a, const float *b, double time, float *value)
{
    double weight = node->op == TXF_OP_COMPOSITE ? (double)a[3] : txfi_lerp_weight(time);
    for (int i = 0; i < 4; i++) {
        if (node->op == TXF_OP_COMPOSITE)
            value[i] = (float)mix((double)b[i], i < 3 ? (double)a[i] : 1, weight);
        else
            value[i] = (float)mix((double)a[i], (double)b[i], weight);
    }
}

// `value` starts as zeros.
static void run_node(const txf_node *node, const txf_material *material, uint32_t mode, const txf_point *at,
                     const float *registers, float *value)
{
    switch (node->op) {
    case TXF_OP_EVAL_NETWORK:
    case TXF_OP_EVAL_WIDE:
        apply_network(node, &material->networks[txfi_network_slot(node)], registers + 4 * node->a, value);
        break;
    case TXF_OP_PROCEDURAL_FBM:
    case TXF_OP_TILED_NOISE:
        value[0] = value[1] = value[2] = (float)noise(node, at);
        value[3] = 1;
        break;
    case TXF_OP_FLIPBOOK_INDEX:
        value[0] = (float)txf_flipbook_frame(at->time, node->a, node->b, true);
        value[3] = 1;
        break;
    case TXF_OP_LATENT_LERP:
    case TXF_OP_COMPOSITE: combine(node, registers + 4 * node->a, registers + 4 * node->b, at->time, value); break;
    case TXF_OP_REMAP_CHANNEL:
        memcpy(value, registers + 4 * node->a, 4 * sizeof *value);
        if (node->b % 16 < 4)
            value[node->b % 16] = (float)txf_semantic_convert(node->b >> 4, (double)value[node->b % 16]);
        break;
    case TXF_OP_CONSTANT: memcpy(value, material->constants + 4 * node->a, 4 * sizeof *value); break;
    default: sample_image(node, txfi_node_image(node, material, at->time), mode, at, value);
    }
}

void txf_program_run(const txf_program *program, const txf_material *material, const txf_point *at,
                     float registers[TXF_LANES])
{
    txf_point point = {tamed(at->u), tamed(at->v), at->time, at->lod > 0 ? at->lod : 0};
    memset(registers, 0, TXF_LANES * sizeof *registers);
    for (uint32_t i = 0; i < program->node_count; i++) {
        const txf_node *node = &program->nodes[i];
        uint32_t count = txfi_divide_up(txfi_node_lanes(node, material), 4);
        float value[TXF_MAX_NETWORK_ENDS];
        for (uint32_t j = 0; j < count; j++)
            memset(value + 4 * j, 0, 4 * sizeof *value);
        run_node(node, material, program->address_mode, &point, registers, value);
        for (uint32_t j = 0; j < count; j++)
            memcpy(registers + 4 * (node->out + j), value + 4 * j, 4 * sizeof *value);
    }
}

// Runs each program at most once.
typedef struct results {
    const txf_material *material;
    txf_point at;
    uint32_t done; // A bit for each program.
    float registers[TXF_MAX_PROGRAMS][TXF_LANES];
} results;

static void start(results *state, const txf_material *material, const txf_point *at)
{
    state->material = material;
    state->at = *at;
    state->done = 0;
}

static float lane_of(results *state, uint32_t number, uint32_t lane)
{
    const txf_program *program = &state->material->programs[number];
    if (!(state->done >> number & 1))
        txf_program_run(program, state->material, &state->at, state->registers[number]);
    state->done |= 1U << number;
    return state->registers[number][4 * program->result + lane];
}

void txf_material_sample(const txf_material *material, uint32_t program, const txf_point *at, float out[4])
{
    float registers[TXF_LANES];
    txf_program_run(&material->programs[program], material, at, registers);
    memcpy(out, registers + 4 * material->programs[program].result, 4 * sizeof *out);
}

void txf_material_sample_channels(const txf_material *material, const txf_point *at, float *out)
{
    results state;
    start(&state, material, at);
    for (uint32_t i = 0; i < material->channel_count; i++)
        out[i] = lane_of(&state, material->channels[i].program, material->channels[i].lane);
}

static float output_of(results *state, txf_output_kind kind, uint32_t component, float absent)
{
    const txf_output *output = &state->material->outputs[kind];
    if (!output->used || output->lanes[component] == TXF_NO_LANE)
        return absent;
    return lane_of(state, output->program, output->lanes[component]);
}

static void surface_normal(results *state, float normal[3])
{
    float x = 2 * output_of(state, TXF_OUTPUT_NORMAL, 0, 0.5F) - 1;
    float y = 2 * output_of(state, TXF_OUTPUT_NORMAL, 1, 0.5F) - 1;
    float z = 2 * output_of(state, TXF_OUTPUT_NORMAL, 2, 0.5F + sqrtf(fmaxf(1 - x * x - y * y, 0)) / 2) - 1;
    x *= state->material->factors.normal_strength;
    y *= state->material->factors.normal_strength;
    float length = sqrtf(x * x + y * y + z * z);
    normal[0] = length > 0 ? x / length : 0;
    normal[1] = length > 0 ? y / length : 0;
    normal[2] = length > 0 ? z / length : 1;
}

txf_surface txf_material_surface(const txf_material *material, const txf_point *at)
{
    const txf_factors *factors = &material->factors;
    results state;
    start(&state, material, at);
    state.at.u *= (double)factors->uv_scale[0];
    state.at.v *= (double)factors->uv_scale[1];
    txf_surface surface;
    for (uint32_t i = 0; i < 4; i++)
        surface.base_colour[i] = factors->base_colour[i] * output_of(&state, TXF_OUTPUT_BASE_COLOUR, i, 1);
    for (uint32_t i = 0; i < 3; i++)
        surface.emissive[i] = factors->emissive[i] * output_of(&state, TXF_OUTPUT_EMISSIVE, i, 1);
    surface_normal(&state, surface.normal);
    surface.occlusion = 1 + factors->occlusion_strength * (output_of(&state, TXF_OUTPUT_ORM, 0, 1) - 1);
    surface.roughness = factors->roughness * output_of(&state, TXF_OUTPUT_ORM, 1, 1);
    surface.metallic = factors->metallic * output_of(&state, TXF_OUTPUT_ORM, 2, 1);
    surface.height = output_of(&state, TXF_OUTPUT_HEIGHT, 0, 0.5F);
    return surface;
}
