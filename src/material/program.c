// Building, checking and serialising programs.
#include "material/program.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>

_Static_assert(sizeof(txf_node) == 16, "nodes are used as files hold them");

enum { LEAST_NOISE_SIZE_LOG2 = 4, MOST_NOISE_SIZE_LOG2 = 22 };

txf_result txfi_problem(char *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (problem)
        (void)vsnprintf(problem, TXF_PROBLEM_SIZE, format, arguments);
    va_end(arguments);
    return TXF_ERROR_ARGUMENT;
}

const char *txf_op_name(txf_op op)
{
    static const char names[TXF_OP_COUNT][16] = {
        "SAMPLE_LATENT",   "EVAL_NETWORK",  "SAMPLE_BLOCK", "PROCEDURAL_FBM", "FLIPBOOK_INDEX",
        "LATENT_LERP",     "REMAP_CHANNEL", "COMPOSITE",    "CONSTANT",       "TILED_NOISE",
        "SAMPLE_FLIPBOOK", "SAMPLE_PLANES", "EVAL_WIDE",
    };
    return (uint32_t)op < TXF_OP_COUNT ? names[op] : "unknown";
}

txf_result txf_program_add(txf_program_builder *builder, txf_op op, uint32_t a, uint32_t b, uint32_t out)
{
    if (builder->program.node_count >= builder->capacity)
        return TXF_ERROR_LIMIT;
    builder->storage[builder->program.node_count++] = (txf_node){op, a, b, out};
    builder->program.nodes = builder->storage;
    return TXF_OK;
}

const txf_latent *txfi_node_image(const txf_node *node, const txf_material *material, double time)
{
    switch (node->op) {
    case TXF_OP_SAMPLE_LATENT:
    case TXF_OP_SAMPLE_PLANES: return &material->latents[node->a];
    case TXF_OP_SAMPLE_BLOCK: return &material->blocks[node->a];
    case TXF_OP_SAMPLE_FLIPBOOK:
        return &material->latents[node->a + txf_flipbook_frame(time, txfi_flipbook_frames(node), node->b >> 16, true)];
    default: return NULL;
    }
}

uint32_t txfi_node_lanes(const txf_node *node, const txf_material *material)
{
    if (node->op != TXF_OP_SAMPLE_PLANES && node->op != TXF_OP_EVAL_WIDE)
        return 4;
    if (!material)
        return TXFI_MIN(node->op == TXF_OP_EVAL_WIDE ? TXF_MAX_WIDE_OUTPUTS : TXF_LANES, TXF_LANES - 4 * node->out);
    if (node->op == TXF_OP_EVAL_WIDE)
        return material->networks[txfi_network_slot(node)].outputs;
    const txf_latent *latent = &material->latents[node->a];
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < TXFI_MIN(latent->plane_count, TXF_MAX_PLANES); i++)
        lanes += latent->planes[i].components * txfi_plane_taps(node, i);
    return lanes;
}

static uint32_t written_by(const txf_node *node, const txf_material *material)
{
    return ((1U << txfi_divide_up(txfi_node_lanes(node, material), 4)) - 1) << node->out;
}

uint32_t txfi_program_written(const txf_program *program, const txf_material *material)
{
    uint32_t written = 0;
    for (uint32_t i = 0; i < program->node_count; i++)
        written |= written_by(&program->nodes[i], material);
    return written;
}

uint32_t txf_program_register_count(const txf_program *program, const txf_material *material)
{
    return txfi_log2(txfi_program_written(program, material) | 1U << program->result) + 1;
}

static txf_result check_slot(const char *kind, uint64_t slot, uint32_t count, char *problem)
{
    if (slot < count)
        return TXF_OK;
    return txfi_problem(problem, "there is no %s %llu", kind, (unsigned long long)slot);
}

static txf_result check_slots(const txf_node *node, const txf_material *material, char *problem)
{
    switch (node->op) {
    case TXF_OP_SAMPLE_LATENT:
    case TXF_OP_SAMPLE_PLANES: return check_slot("latent", node->a, material->latent_count, problem);
    case TXF_OP_SAMPLE_FLIPBOOK:
        return check_slot("latent", (uint64_t)node->a + txfi_flipbook_frames(node) - 1, material->latent_count,
                          problem);
    case TXF_OP_SAMPLE_BLOCK: return check_slot("block", node->a, material->block_count, problem);
    case TXF_OP_CONSTANT: return check_slot("constant", node->a, material->constant_count, problem);
    case TXF_OP_EVAL_NETWORK:
    case TXF_OP_EVAL_WIDE: return check_slot("network", txfi_network_slot(node), material->network_count, problem);
    default: return TXF_OK;
    }
}

static txf_result check_read(uint32_t first, uint32_t count, uint32_t written, char *problem)
{
    for (uint32_t i = first; i - first < count; i++) {
        if (i >= TXF_REGISTERS)
            return txfi_problem(problem, "it reads register %u, and the last is 15", i);
        if (!(written >> i & 1))
            return txfi_problem(problem, "it reads register %u before anything writes it", i);
    }
    return TXF_OK;
}

static txf_result check_operands(const txf_node *node, uint32_t written, char *problem)
{
    switch (node->op) {
    case TXF_OP_LATENT_LERP:
    case TXF_OP_COMPOSITE:
        return check_read(node->a, 1, written, problem) == TXF_OK ? check_read(node->b, 1, written, problem)
                                                                  : TXF_ERROR_ARGUMENT;
    case TXF_OP_EVAL_NETWORK:
    case TXF_OP_EVAL_WIDE:
    case TXF_OP_REMAP_CHANNEL: return check_read(node->a, 1, written, problem);
    case TXF_OP_TILED_NOISE:
        if (txfi_noise_octaves(node) - 1 >= TXF_MAX_OCTAVES || txfi_noise_size_log2(node) < LEAST_NOISE_SIZE_LOG2 ||
            txfi_noise_size_log2(node) > MOST_NOISE_SIZE_LOG2)
            return txfi_problem(problem, "it needs 1 to 16 octaves, and a size from 2^4 to 2^22");
        return TXF_OK;
    case TXF_OP_SAMPLE_FLIPBOOK: return txfi_flipbook_frames(node) ? TXF_OK : txfi_problem(problem, "it has no frames");
    default: return TXF_OK;
    }
}

static txf_result check_node(const txf_node *node, const txf_material *material, uint32_t written, char *problem)
{
    if (node->op >= TXF_OP_COUNT)
        return txfi_problem(problem, "there is no operation %u", node->op);
    if (node->out >= TXF_REGISTERS)
        return txfi_problem(problem, "it writes register %u, and the last is 15", node->out);
    txf_result result = check_operands(node, written, problem);
    if (result != TXF_OK || !material)
        return result;
    result = check_slots(node, material, problem);
    if (result == TXF_OK && node->op == TXF_OP_EVAL_WIDE) {
        const txf_network *network = &material->networks[txfi_network_slot(node)];
        if (network->inputs > TXF_MAX_WIDE_INPUTS || network->outputs > TXF_MAX_WIDE_OUTPUTS)
            return txfi_problem(problem, "its network has more than 32 inputs or 16 outputs");
        result = check_read(node->a, txfi_divide_up(network->inputs, 4), written, problem);
    }
    if (result == TXF_OK && node->op == TXF_OP_SAMPLE_PLANES &&
        node->b >> TXFI_MIN(material->latents[node->a].plane_count, TXF_MAX_PLANES) != 0)
        return txfi_problem(problem, "it taps a plane that its latent lacks");
    if (result == TXF_OK && txfi_node_lanes(node, material) > TXF_LANES - 4 * node->out)
        return txfi_problem(problem, "it writes past the last register");
    return result;
}

txf_result txf_program_validate(const txf_program *program, const txf_material *material,
                                char problem[TXF_PROBLEM_SIZE])
{
    if (problem)
        problem[0] = '\0';
    if (program->address_mode >= TXF_ADDRESS_COUNT)
        return txfi_problem(problem, "there is no address mode %u", program->address_mode);
    if (program->node_count > TXF_MAX_NODES)
        return txfi_problem(problem, "there are %u nodes, and the limit is %u", program->node_count, TXF_MAX_NODES);
    uint32_t written = 0;
    for (uint32_t i = 0; i < program->node_count; i++) {
        const txf_node *node = &program->nodes[i];
        char cause[TXF_PROBLEM_SIZE];
        if (check_node(node, material, written, cause) != TXF_OK)
            return txfi_problem(problem, "node %u (%s): %s", i, txf_op_name(TXFI_MIN(node->op, TXF_OP_COUNT)), cause);
        written |= written_by(node, material);
    }
    if (program->result >= TXF_REGISTERS || !(written >> program->result & 1))
        return txfi_problem(problem, "no node writes the result, register %u", program->result);
    return TXF_OK;
}

void txfi_program_put(txfi_word_writer *writer, const txf_program *program)
{
    txfi_put_word(writer, program->node_count);
    txfi_put_word(writer, program->result);
    txfi_put_word(writer, program->address_mode);
    txfi_put_bytes(writer, program->nodes, program->node_count * sizeof(txf_node));
}

static const void *take_program(txfi_word_reader *reader, txf_program *program)
{
    program->node_count = txfi_take_word(reader);
    program->result = txfi_take_word(reader);
    program->address_mode = txfi_take_word(reader);
    return txfi_take_bytes(reader, (uint64_t)program->node_count * sizeof(txf_node));
}

txf_program txfi_program_take(txfi_word_reader *reader)
{
    txf_program program;
    program.nodes = take_program(reader, &program);
    return program;
}

size_t txf_program_serialise(const txf_program *program, void *bytes, size_t capacity)
{
    txfi_word_writer measure = {0};
    txfi_program_put(&measure, program);
    if (measure.size <= capacity)
        txfi_program_put(&(txfi_word_writer){.bytes = bytes}, program);
    return measure.size;
}

txf_result txf_program_deserialise(const void *bytes, size_t size, txf_program_builder *builder)
{
    txfi_word_reader reader = {.next = bytes, .left = size};
    txf_program program = {.nodes = builder->storage};
    const void *nodes = take_program(&reader, &program);
    if (!nodes)
        return TXF_ERROR_TRUNCATED;
    if (program.node_count > builder->capacity)
        return TXF_ERROR_LIMIT;
    if (program.node_count > 0)
        memcpy(builder->storage, nodes, program.node_count * sizeof(txf_node));
    builder->program = program;
    return TXF_OK;
}
