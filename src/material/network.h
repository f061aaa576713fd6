// Walking a network's layers.
#ifndef TXFI_MATERIAL_NETWORK_H
#define TXFI_MATERIAL_NETWORK_H

#include <texflow/network.h>

// Where one layer's parts start among the weights.
typedef struct txfi_layer {
    uint32_t inputs, outputs;
    uint32_t skip_inputs; // The network's inputs, for the last layer of one with a skip matrix. Otherwise 0.
    size_t rows, biases, skip_rows;
    bool hidden;
} txfi_layer;

static inline txfi_layer txfi_plain_layer(uint32_t inputs, uint32_t outputs, size_t start)
{
    size_t biases = start + (size_t)inputs * outputs;
    return (txfi_layer){
        .inputs = inputs, .outputs = outputs, .rows = start, .biases = biases, .skip_rows = biases + outputs};
}

// `previous` is the layer before it, and is not read for layer 0.
static inline txfi_layer txfi_network_layer(const txf_network *network, uint32_t number, const txfi_layer *previous)
{
    bool hidden = number < network->hidden_count;
    txfi_layer layer =
        txfi_plain_layer(number > 0 ? previous->outputs : network->inputs,
                         hidden ? network->hidden[number] : network->outputs, number > 0 ? previous->skip_rows : 0);
    layer.hidden = hidden;
    layer.skip_inputs = !hidden && network->skip ? network->inputs : 0;
    return layer;
}

// A neuron's terms are its layer's inputs and then the skip's. This is the place of one's weight.
static inline size_t txfi_layer_weight(const txfi_layer *layer, uint32_t neuron, uint32_t term)
{
    if (term < layer->inputs)
        return layer->rows + (size_t)neuron * layer->inputs + term;
    return layer->skip_rows + (size_t)neuron * layer->skip_inputs + (term - layer->inputs);
}

#endif
