// Networks as instructions, with their weights in columns of four.
#include "material/gpu/compiler.h"

#include "base/numbers.h"
#include "material/program.h"

txfi_network_use txfi_network_of(const txf_material *material, const txf_node *node)
{
    const txf_network *network = &material->networks[txfi_network_slot(node)];
    uint32_t most = node->op == TXF_OP_EVAL_WIDE ? TXF_LANES : 4;
    return (txfi_network_use){network, TXFI_MIN(network->inputs, most), TXFI_MIN(network->outputs, most),
                              txfi_node_clamps(node)};
}

txfi_chain txfi_take_apart(const txfi_network_use *use)
{
    const txf_network *network = use->network;
    txfi_chain parts = {.count = network->hidden_count + 1, .ending = use->clamps ? TXFI_ENDS_IN_CLAMP : 0};
    const float *weights = network->weights;
    uint32_t from = network->inputs;
    for (uint32_t i = 0; i < parts.count; i++) {
        uint32_t to = i < network->hidden_count ? network->hidden[i] : network->outputs;
        parts.layers[i] = (txfi_matrix){weights, weights + (size_t)from * to, from, from, to};
        weights += (size_t)(from + 1) * to;
        from = to;
    }
    parts.layers[0].inputs = use->inputs;
    parts.layers[parts.count - 1].outputs = use->outputs;
    if (network->skip)
        parts.skip = (txfi_matrix){weights, NULL, network->inputs, use->inputs, use->outputs};
    return parts;
}

// For outputs 4 * `group` and on.
static void write_bias(txfi_compiler *compiler, const txfi_matrix *layer, uint32_t group)
{
    txfi_cell *cell = txfi_compiler_grow(compiler, &compiler->data, 1);
    for (uint32_t lane = 0; cell && layer->biases && lane < 4 && 4 * group + lane < layer->outputs; lane++)
        cell->floats[lane] = layer->biases[4 * group + lane];
}

// From four inputs to four outputs. `columns` is NULL after a failure.
static txfi_cell *add_columns(txfi_cell *columns, const txfi_matrix *layer, uint32_t from, uint32_t to)
{
    for (uint32_t input = 4 * from; columns && input < TXFI_MIN(4 * from + 4, layer->inputs); input++) {
        for (uint32_t output = 4 * to; output < TXFI_MIN(4 * to + 4, layer->outputs); output++)
            columns[input % 4].floats[output % 4] += layer->rows[output * layer->stride + input];
    }
    return columns;
}

static txfi_cell *write_columns(txfi_compiler *compiler, const txfi_matrix *layer, uint32_t from, uint32_t to)
{
    return add_columns(txfi_compiler_grow(compiler, &compiler->data, 4), layer, from, to);
}

static void emit_with_weights(txfi_compiler *compiler, txfi_instruction instruction)
{
    uint32_t steps = compiler->data.count / 4;
    instruction.y = txfi_compiler_put(compiler, &compiler->data);
    txfi_compiler_emit(compiler, instruction, steps);
}

// `count` is 1 or 2.
static void emit_near(txfi_compiler *compiler, const txfi_matrix *layers, uint32_t count, const txfi_matrix *skip,
                      uint32_t ending)
{
    const txfi_matrix *last = &layers[count - 1];
    uint32_t inputs = txfi_fours(layers->inputs);
    uint32_t outputs = txfi_fours(last->outputs);
    uint32_t hidden = count == 2 ? txfi_fours(layers->outputs) : 0;
    uint32_t direct = count == 1 || skip->rows ? inputs : 0;
    for (uint32_t to = 0; to < outputs; to++)
        write_bias(compiler, last, to);
    for (uint32_t units = 0; units < hidden; units++) {
        write_bias(compiler, layers, units);
        for (uint32_t from = 0; from < inputs; from++)
            write_columns(compiler, layers, from, units);
        for (uint32_t to = 0; to < outputs; to++)
            write_columns(compiler, last, units, to);
    }
    for (uint32_t i = 0; i < direct * outputs; i++) {
        txfi_cell *columns = write_columns(compiler, skip, i / outputs, i % outputs);
        if (count == 1)
            add_columns(columns, last, i / outputs, i % outputs);
    }
    emit_with_weights(compiler, (txfi_instruction){TXFI_DO_NETWORK, ending, inputs, outputs, .z = hidden, .w = direct});
}

// How many layers from `first` on one instruction runs in the near registers: 2, 1 or 0.
static uint32_t near_layers(const txfi_chain *parts, uint32_t first)
{
    if (parts->layers[first].inputs > TXFI_NEAR_LANES || (parts->skip.rows && parts->count > 2))
        return 0;
    if (first + 1 < parts->count && parts->layers[first + 1].outputs <= TXFI_NEAR_LANES)
        return 2;
    return parts->layers[first].outputs <= TXFI_NEAR_LANES;
}

static bool runs_near(const txfi_chain *parts)
{
    uint32_t first = 0;
    while (first < parts->count && near_layers(parts, first) > 0)
        first += near_layers(parts, first);
    return first == parts->count;
}

static void emit_layer(txfi_compiler *compiler, const txfi_matrix *layer, uint32_t to, uint32_t from, uint32_t flags)
{
    uint32_t inputs = txfi_fours(layer->inputs);
    uint32_t outputs = txfi_fours(layer->outputs);
    for (uint32_t output = 0; output < outputs; output++) {
        write_bias(compiler, layer, output);
        for (uint32_t input = 0; input < inputs; input++)
            write_columns(compiler, layer, input, output);
    }
    compiler->registers = TXFI_MAX(compiler->registers, to + outputs);
    emit_with_weights(compiler, (txfi_instruction){TXFI_DO_LAYER, to, from, flags, .z = inputs, .w = outputs});
}

// Layers take turns in two runs of spare registers, and leave the inputs for the skip.
static void emit_far(txfi_compiler *compiler, const txfi_chain *parts, uint32_t spare)
{
    uint32_t widest = 0;
    for (uint32_t i = 0; i < parts->count; i += 2)
        widest = TXFI_MAX(widest, txfi_fours(parts->layers[i].outputs));
    uint32_t from = 0;
    for (uint32_t i = 0; i < parts->count; i++) {
        uint32_t to = spare + i % 2 * widest;
        uint32_t last_ending = parts->skip.rows ? 0 : parts->ending;
        emit_layer(compiler, &parts->layers[i], to, from, i + 1 < parts->count ? TXFI_ENDS_IN_RELU : last_ending);
        from = to;
    }
    if (parts->skip.rows)
        emit_layer(compiler, &parts->skip, from, 0, TXFI_LAYER_ADDS | parts->ending);
    for (uint32_t i = 0; i < txfi_fours(parts->layers[parts->count - 1].outputs); i++)
        txfi_compiler_emit(compiler, (txfi_instruction){.op = TXFI_DO_MOVE, .to = i, .a = from + i}, 0);
}

uint32_t txfi_network_near_registers(const txfi_network_use *use)
{
    txfi_chain parts = txfi_take_apart(use);
    uint32_t lanes = TXFI_MAX(use->inputs, use->outputs);
    for (uint32_t first = 0; runs_near(&parts) && first < parts.count; first += near_layers(&parts, first))
        lanes = TXFI_MAX(lanes, parts.layers[first].inputs);
    return txfi_fours(lanes);
}

void txfi_compile_network(txfi_compiler *compiler, const txfi_network_use *use, uint32_t spare)
{
    txfi_chain parts = txfi_take_apart(use);
    if (!runs_near(&parts)) {
        emit_far(compiler, &parts, spare);
        return;
    }
    for (uint32_t first = 0, count = 0; first < parts.count; first += count) {
        count = near_layers(&parts, first);
        emit_near(compiler, &parts.layers[first], count, &parts.skip,
                  first + count < parts.count ? TXFI_ENDS_IN_RELU : parts.ending);
    }
}
