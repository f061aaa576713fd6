// Programs as instructions. Nodes whose values go unused are left out, and the rest get the lowest registers that are
// free, so that usual programs stay in the near ones.
#include "material/gpu/compiler.h"

#include "base/numbers.h"
#include "material/program.h"

enum {
    TAP_STEPS = 64,
    // Later ones are too faint for a float.
    MOST_FBM_OCTAVES = 24,
    // Values move out of the way of a node's run of registers, and networks take two runs above them.
    MOST_PLACES = 2 * TXF_REGISTERS,
};
_Static_assert(MOST_PLACES + 2 * TXF_MAX_HIDDEN_WIDTH / 4 <= TXFI_MOST_REGISTERS,
               "the shader has registers for any program");

// A register is the program's, and a place is the shader's. Sets of either have a bit for each.
typedef struct writer {
    txfi_compiler *compiler;
    uint32_t mode;
    uint8_t places[TXF_REGISTERS];
} writer;

// What a node reads and writes, in lanes for those that take a run of registers.
typedef struct usage {
    uint32_t reads, writes;
    uint32_t inputs, outputs;
} usage;

static uint32_t run_of(uint32_t first, uint32_t lanes)
{
    return ((1U << txfi_fours(lanes)) - 1) << first;
}

static usage usage_of(const txf_material *material, txf_node node)
{
    usage use = {.outputs = txfi_node_lanes(&node, material)};
    if (node.op == TXF_OP_EVAL_NETWORK || node.op == TXF_OP_EVAL_WIDE) {
        uint32_t most = node.op == TXF_OP_EVAL_WIDE ? TXF_LANES : 4;
        use.inputs = TXFI_MIN(material->networks[txfi_network_slot(&node)].inputs, most);
        use.outputs = TXFI_MIN(material->networks[txfi_network_slot(&node)].outputs, most);
        use.reads = run_of(node.a, use.inputs);
    } else if (node.op == TXF_OP_LATENT_LERP || node.op == TXF_OP_COMPOSITE) {
        use.reads = 1U << node.a | 1U << node.b;
    } else if (node.op == TXF_OP_REMAP_CHANNEL) {
        use.reads = 1U << node.a;
    }
    use.writes = run_of(node.out, use.outputs);
    return use;
}

static uint32_t places_of(const writer *out, uint32_t registers)
{
    uint32_t places = 0;
    for (uint32_t r = 0; r < TXF_REGISTERS; r++)
        places |= (registers >> r & 1) << out->places[r];
    return places;
}

static uint32_t settle(writer *out, uint32_t r, uint32_t place)
{
    out->compiler->registers = TXFI_MAX(out->compiler->registers, place + 1);
    out->places[r] = (uint8_t)place;
    return place;
}

static uint32_t lowest_free(uint32_t taken)
{
    return (uint32_t)__builtin_ctz(~taken);
}

static void emit_move(writer *out, uint32_t to, uint32_t from)
{
    txfi_compiler_emit(out->compiler, (txfi_instruction){.op = TXFI_DO_MOVE, .to = to, .a = from}, 0);
}

// Leaves nothing in the first `count` places but the node's inputs, in order. Returns the first place above all values.
static uint32_t clear_the_way(writer *out, txf_node node, usage use, uint32_t kept, uint32_t count)
{
    uint32_t way = (1U << count) - 1;
    uint32_t live = kept | use.reads;
    for (uint32_t r = 0; r < TXF_REGISTERS; r++) {
        uint32_t place = out->places[r];
        bool stays = !(kept >> r & 1) && place + node.a == r;
        if ((live >> r & 1) && place < count && !stays)
            emit_move(out, settle(out, r, lowest_free(places_of(out, live) | way)), place);
    }
    for (uint32_t i = 0; i < txfi_fours(use.inputs); i++) {
        if (out->places[node.a + i] != i)
            emit_move(out, i, out->places[node.a + i]);
    }
    out->compiler->registers = TXFI_MAX(out->compiler->registers, count);
    return txfi_log2(places_of(out, kept) | way) + 1;
}

static void emit_sample(writer *out, txf_node node, uint32_t to)
{
    const txf_material *material = out->compiler->material;
    uint32_t image = node.a + (node.op == TXF_OP_SAMPLE_BLOCK ? material->latent_count : 0);
    bool planes = node.op == TXF_OP_SAMPLE_PLANES;
    txfi_instruction sample = {TXFI_DO_SAMPLE,
                               to,
                               out->mode,
                               !planes,
                               .y = out->compiler->images + TXFI_IMAGE_CELLS * image,
                               .z = node.op == TXF_OP_SAMPLE_FLIPBOOK ? node.b : 0,
                               .w = planes ? node.b : 0};
    uint32_t taps = 0;
    for (uint32_t i = 0; i < (planes ? material->latents[image].plane_count : 1); i++)
        taps += txfi_plane_taps(&node, i);
    txfi_compiler_emit(out->compiler, sample, TAP_STEPS * taps);
}

static void emit_run(writer *out, txf_node node, usage use, uint32_t kept)
{
    if (node.op == TXF_OP_SAMPLE_PLANES) {
        clear_the_way(out, node, use, kept, txfi_fours(use.outputs));
        emit_sample(out, node, 0);
    } else {
        const txfi_network_use network = {&out->compiler->material->networks[txfi_network_slot(&node)], use.inputs,
                                          use.outputs, txfi_node_clamps(&node)};
        uint32_t spare = clear_the_way(out, node, use, kept, txfi_network_near_registers(&network));
        txfi_compile_network(out->compiler, &network, spare);
    }
    for (uint32_t i = 0; i < txfi_fours(use.outputs); i++)
        settle(out, node.out + i, i);
}

// Conversions of different lanes of one value become one instruction.
static void emit_remap(writer *out, txf_node node, uint32_t to, uint32_t from, bool input_ends)
{
    uint32_t lane = (node.b & 15) < 4 ? 1U << (node.b & 15) : 0;
    uint32_t semantic = node.b >> 4;
    uint32_t srgb = txfi_semantic_is_srgb(semantic) ? lane : 0;
    uint32_t flipped = txfi_semantic_is_inverted(semantic) ? lane : 0;
    const txfi_cell_list *code = &out->compiler->code;
    uint32_t *last = code->count > 0 ? code->cells[code->count - 1].words : NULL;
    if (input_ends && last && (last[0] & 0xffff) == (TXFI_DO_REMAP | from << 8) && !((last[1] | last[2]) & lane)) {
        last[0] = (last[0] & ~0xff00U) | to << 8;
        last[1] |= srgb;
        last[2] |= flipped;
    } else if (srgb || flipped || to != from) {
        txfi_compiler_emit(out->compiler, (txfi_instruction){TXFI_DO_REMAP, to, from, .y = srgb, .z = flipped}, 0);
    }
}

static void emit_single(writer *out, txf_node node, uint32_t index, uint32_t kept)
{
    txfi_compiler *compiler = out->compiler;
    uint32_t a = out->places[node.a % TXF_REGISTERS];
    uint32_t b = out->places[node.b % TXF_REGISTERS];
    txfi_instruction made = {.to = settle(out, node.out, lowest_free(places_of(out, kept)))};
    switch (node.op) {
    case TXF_OP_REMAP_CHANNEL: emit_remap(out, node, made.to, a, !(kept >> node.a & 1)); return;
    case TXF_OP_LATENT_LERP: made = (txfi_instruction){.op = TXFI_DO_LERP, made.to, a, b}; break;
    case TXF_OP_COMPOSITE: made = (txfi_instruction){.op = TXFI_DO_COMPOSITE, made.to, a, b}; break;
    case TXF_OP_CONSTANT:
        made = (txfi_instruction){TXFI_DO_CONSTANT, made.to, .y = compiler->constants + node.a};
        break;
    case TXF_OP_PROCEDURAL_FBM:
        made = (txfi_instruction){TXFI_DO_NOISE, made.to, .y = node.a, .z = txfi_clamp(node.b, 1, MOST_FBM_OCTAVES)};
        break;
    case TXF_OP_TILED_NOISE:
        made = (txfi_instruction){TXFI_DO_NOISE, made.to, .y = node.a, .z = txfi_noise_octaves(&node),
                                  .w = txfi_noise_size_log2(&node)};
        break;
    case TXF_OP_FLIPBOOK_INDEX:
        if (node.a > TXF_MAX_GPU_FRAMES || node.b > TXF_MAX_GPU_FRAMES)
            txfi_compiler_fail(compiler, TXF_ERROR_LIMIT,
                               "node %u has %u frames at %u a second, and the limit of each on a GPU is %u", index,
                               node.a, node.b, TXF_MAX_GPU_FRAMES);
        made = (txfi_instruction){TXFI_DO_FRAME, made.to, .z = txf_flipbook_operand(TXFI_MAX(node.a, 1), node.b)};
        break;
    default: emit_sample(out, node, made.to); return;
    }
    txfi_compiler_emit(compiler, made, made.op == TXFI_DO_NOISE ? made.z : 0);
}

// `wanted` is the registers that are read afterwards.
static void emit_nodes(writer *out, const txf_program *program, uint32_t wanted)
{
    const txf_material *material = out->compiler->material;
    uint16_t live_after[TXF_MAX_NODES];
    for (uint32_t i = program->node_count; i-- > 0;) {
        usage use = usage_of(material, program->nodes[i]);
        live_after[i] = (uint16_t)wanted;
        if (use.writes & wanted)
            wanted = (wanted & ~use.writes) | use.reads;
    }
    for (uint32_t i = 0; i < program->node_count && out->compiler->result == TXF_OK; i++) {
        txf_node node = program->nodes[i];
        usage use = usage_of(material, node);
        if (!(use.writes & live_after[i]))
            continue;
        if (use.inputs > 0 || use.outputs > 4)
            emit_run(out, node, use, live_after[i] & ~use.writes);
        else
            emit_single(out, node, i, live_after[i] & ~use.writes);
    }
}

static uint32_t register_of(const txf_material *material, const txfi_routes *routes, uint32_t lane, uint32_t program)
{
    bool taken = routes->lanes[lane] != TXF_NO_LANE && routes->programs[lane] == program;
    return taken ? material->programs[program].result + routes->lanes[lane] / 4U : TXF_NONE;
}

static void emit_outputs(writer *out, const txfi_routes *routes, uint32_t program, uint32_t r)
{
    for (uint32_t output = 0; output < TXF_MAX_CHANNELS / 4; output++) {
        uint32_t lanes = 0;
        for (uint32_t i = 4 * output; i < 4 * output + 4; i++) {
            bool taken = register_of(out->compiler->material, routes, i, program) == r;
            lanes |= (taken ? routes->lanes[i] % 4U : TXFI_LANE_KEPT) << i % 4 * 8;
        }
        if (lanes != TXFI_LANE_KEPT * 0x01010101U)
            txfi_compiler_emit(out->compiler, (txfi_instruction){TXFI_DO_OUTPUT, output, out->places[r], .y = lanes},
                               0);
    }
}

uint32_t txfi_compile_code(txfi_compiler *compiler, const txfi_routes *routes)
{
    const txf_material *material = compiler->material;
    compiler->steps = 0;
    for (uint32_t program = 0; program < material->program_count; program++) {
        uint32_t wanted = 0;
        for (uint32_t lane = 0; lane < TXF_MAX_CHANNELS; lane++) {
            uint32_t r = register_of(material, routes, lane, program);
            wanted |= r != TXF_NONE ? 1U << r : 0;
        }
        writer out = {.compiler = compiler, .mode = material->programs[program].address_mode};
        emit_nodes(&out, &material->programs[program], wanted);
        for (; wanted; wanted &= wanted - 1)
            emit_outputs(&out, routes, program, lowest_free(~wanted));
    }
    txfi_compiler_emit(compiler, (txfi_instruction){.op = TXFI_DO_STOP}, 0);
    return txfi_compiler_put(compiler, &compiler->code);
}
