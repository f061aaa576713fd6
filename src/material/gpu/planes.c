// Sampling planes straight into a matrix. An encoded material then runs with no register file: its rows are put in the
// order of the surface, so nothing is selected or moved at run time.
#include "material/gpu/compiler.h"

#include "base/numbers.h"
#include "material/program.h"

// In place of a lane of the sample.
#define BIAS TXF_NONE

typedef struct sampling {
    txfi_instruction instruction;
    uint32_t lane_count, taps;
    uint32_t ends[TXF_MAX_PLANES]; // Of each plane's lanes.
    bool w_is_one;
} sampling;

uint32_t txfi_image_cell(const txfi_compiler *compiler, txf_node node)
{
    return compiler->images +
           TXFI_IMAGE_CELLS * (node.a + (node.op == TXF_OP_SAMPLE_BLOCK ? compiler->material->latent_count : 0));
}

static sampling sampling_of(const txfi_compiler *compiler, txf_node node, uint32_t mode)
{
    const txf_latent *image = txfi_node_image(&node, compiler->material, 0);
    bool all = node.op == TXF_OP_SAMPLE_PLANES;
    sampling made = {
        .instruction = {TXFI_DO_PLANES, 0, mode, all ? image->plane_count : 1, txfi_image_cell(compiler, node),
                        .w = all ? node.b : 0},
        .w_is_one = !all && image->planes[0].components < 4,
    };
    for (uint32_t plane = 0; plane < made.instruction.b; plane++) {
        uint32_t taps = txfi_plane_taps(&node, plane);
        made.lane_count += taps * image->planes[plane].components;
        made.ends[plane] = made.lane_count;
        made.taps += taps;
    }
    return made;
}

static void emit_sampling(txfi_compiler *compiler, const sampling *sample, uint32_t targets)
{
    txfi_instruction instruction = sample->instruction;
    uint32_t steps = TXFI_TAP_STEPS * sample->taps + compiler->data.count / 4;
    instruction.to = targets;
    instruction.z = txfi_compiler_put(compiler, &compiler->data);
    txfi_compiler_emit(compiler, instruction, steps);
}

void txfi_compile_planes(txfi_compiler *compiler, txf_node node, uint32_t mode, uint32_t first)
{
    sampling sample = sampling_of(compiler, node, mode);
    txfi_cell *cells =
        txfi_compiler_grow(compiler, &compiler->data, (uint64_t)TXFI_NEAR_REGISTERS * (1 + sample.lane_count));
    for (uint32_t i = 0; cells && i < sample.lane_count; i++) {
        uint32_t lane = i - first;
        if (lane < TXFI_NEAR_LANES)
            cells[TXFI_NEAR_REGISTERS * (1 + i) + lane / 4].floats[lane % 4] = 1;
    }
    emit_sampling(compiler, &sample, TXFI_TO_NEAR);
}

// 0 outside the matrix.
static float weight_at(const txfi_matrix *matrix, uint32_t output, uint32_t input)
{
    if (output < matrix->outputs && input == BIAS)
        return matrix->biases ? matrix->biases[output] : 0;
    return output < matrix->outputs && input < matrix->inputs ? matrix->rows[output * matrix->stride + input] : 0;
}

// A w that is always 1 is part of the bias.
static float sample_weight(const sampling *sample, const txfi_matrix *matrix, uint32_t output, uint32_t lane)
{
    return weight_at(matrix, output, lane) + (lane == BIAS && sample->w_is_one ? weight_at(matrix, output, 3) : 0);
}

typedef struct decoding {
    txfi_compiler *compiler;
    const uint8_t *sources;
    sampling sample;
    txfi_chain parts;
    uint32_t outputs; // A bit for each that it writes.
} decoding;

// What a lane of the sample adds to a lane of the outputs, with no hidden unit between. The bias takes away what the
// output starts as.
static float direct_weight(const decoding *work, uint32_t to, uint32_t lane)
{
    uint32_t source = work->sources[to];
    if (source == TXF_NO_LANE)
        return 0;
    const txfi_chain *parts = &work->parts;
    float weight = sample_weight(&work->sample, &parts->skip, source, lane);
    if (parts->count == 1)
        weight += sample_weight(&work->sample, &parts->layers[0], source, lane);
    else if (lane == BIAS)
        weight += weight_at(&parts->layers[1], source, BIAS);
    float start = TXFI_HALF_LANES >> to & 1 ? 0.5F : 1;
    return lane == BIAS ? weight - start : weight;
}

static void write_column(const decoding *work, uint32_t targets, uint32_t first_unit, uint32_t lane)
{
    txfi_cell_list *data = &work->compiler->data;
    txfi_cell *units = targets & TXFI_TO_NEAR ? txfi_compiler_grow(work->compiler, data, TXFI_NEAR_REGISTERS) : NULL;
    for (uint32_t i = 0; units && i < TXFI_NEAR_LANES; i++)
        units[i / 4].floats[i % 4] = sample_weight(&work->sample, &work->parts.layers[0], first_unit + i, lane);
    for (uint32_t output = 0; output < 4; output++) {
        txfi_cell *cell = targets >> output & 1 ? txfi_compiler_grow(work->compiler, data, 1) : NULL;
        for (uint32_t i = 0; cell && i < 4; i++)
            cell->floats[i] = direct_weight(work, 4 * output + i, lane);
    }
}

static void write_columns(const decoding *work, uint32_t targets, uint32_t first_unit)
{
    write_column(work, targets, first_unit, BIAS);
    for (uint32_t plane = 0, lane = 0; plane < work->sample.instruction.b; plane++) {
        uint32_t count = work->sample.ends[plane] - lane;
        for (; lane < work->sample.ends[plane]; lane++)
            write_column(work, targets, first_unit, lane);
        for (; targets == TXFI_TO_SURFACE && count % 4 != 0; count++)
            write_column(work, targets, first_unit, TXF_LANES);
    }
}

// From four hidden units.
static void write_last_columns(const decoding *work, uint32_t first_unit)
{
    for (uint32_t output = 0; output < 4; output++) {
        txfi_cell *cells =
            work->outputs >> output & 1 ? txfi_compiler_grow(work->compiler, &work->compiler->data, 4) : NULL;
        for (uint32_t i = 0; cells && i < 16; i++)
            cells[i / 4].floats[i % 4] =
                weight_at(&work->parts.layers[1], work->sources[4 * output + i % 4], first_unit + i / 4);
    }
}

void txfi_compile_decoder(txfi_compiler *compiler, const txfi_decoder *decoder, uint32_t mode)
{
    txfi_network_use use = txfi_network_of(compiler->material, &decoder->network);
    decoding work = {compiler, decoder->sources, sampling_of(compiler, decoder->sample, mode), txfi_take_apart(&use),
                     0};
    uint32_t clamped = 0;
    for (uint32_t lane = 0; lane < TXF_MAX_CHANNELS; lane++) {
        uint32_t taken = decoder->sources[lane] != TXF_NO_LANE;
        work.outputs |= taken * (lane / 4 == TXF_OUTPUT_EMISSIVE ? TXFI_TO_EMISSIVE : TXFI_TO_SURFACE);
        clamped |= (taken & use.clamps) << lane;
    }
    uint32_t units = work.parts.count > 1 ? work.parts.layers[0].outputs : 0;
    for (uint32_t first = 0; first == 0 || first < units; first += TXFI_NEAR_LANES) {
        uint32_t targets = (units > 0 ? TXFI_TO_NEAR : 0) | (first == 0 ? work.outputs : 0);
        write_columns(&work, targets, first);
        emit_sampling(compiler, &work.sample, targets);

        txfi_instruction finish = {TXFI_DO_FINISH, work.outputs,
                                   .a = txfi_fours(TXFI_MIN(units - first, TXFI_NEAR_LANES))};
        for (uint32_t group = 0; group < finish.a; group++)
            write_last_columns(&work, first + 4 * group);
        uint32_t steps = compiler->data.count / 4;
        finish.y = txfi_compiler_put(compiler, &compiler->data);
        if (first + TXFI_NEAR_LANES >= units) {
            finish.z = clamped;
            finish.w = decoder->srgb | decoder->flipped << 16;
        }
        if (finish.a || finish.z || finish.w)
            txfi_compiler_emit(compiler, finish, steps);
    }
}
