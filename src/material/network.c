// Networks one point at a time: single precision, half precision, and how far the two can differ.
#include "material/network.h"

#include <math.h>
#include <string.h>

// A layer's inputs, and after them the network's own for a skip matrix.
enum { MOST_TERMS = TXF_MAX_HIDDEN_WIDTH + TXF_MAX_NETWORK_ENDS };

uint32_t txf_network_weight_count(const txf_network *network)
{
    if (network->inputs - 1 >= TXF_MAX_NETWORK_ENDS || network->outputs - 1 >= TXF_MAX_NETWORK_ENDS ||
        network->hidden_count > TXF_MAX_HIDDEN_LAYERS)
        return 0;
    txfi_layer layer = {0};
    for (uint32_t i = 0; i <= network->hidden_count; i++) {
        layer = txfi_network_layer(network, i, &layer);
        if (layer.outputs - 1 >= TXF_MAX_HIDDEN_WIDTH)
            return 0;
    }
    return (uint32_t)layer.skip_rows + layer.skip_inputs * layer.outputs;
}

uint16_t txf_half_from(double value)
{
    if (__builtin_isnan(value))
        return 0x7E00;
    uint32_t sign = __builtin_signbit(value) ? 0x8000 : 0;
    double size = fabs(value);
    if (size >= 65520)
        return (uint16_t)(sign | 0x7C00);
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    // Rounding up to 2,048 carries into the exponent, as it should.
    uint32_t steps = (uint32_t)nearbyint(ldexp(size, 10 - exponent));
    return (uint16_t)(sign | (((uint32_t)(exponent + 14) << 10) + steps));
}

float txf_half_value(uint16_t half)
{
    int exponent = half >> 10 & 31;
    int fraction = half & 1023;
    float size = exponent == 0 ? ldexpf((float)fraction, -24) : ldexpf((float)(fraction + 1024), exponent - 25);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return half & 0x8000 ? -size : size;
}

static double halved(double value)
{
    return (double)txf_half_value(txf_half_from(value));
}

void txf_relu(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] > 0 ? values[i] : 0;
}

static double add_products(double sum, const float *weights, const float *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        sum += (double)weights[i] * (double)values[i];
    return sum;
}

static void layer_single(const txfi_layer *layer, const float *weights, const float *in, float *out)
{
    for (uint32_t neuron = 0; neuron < layer->outputs; neuron++) {
        double sum = add_products(0, weights + txfi_layer_weight(layer, neuron, 0), in, layer->inputs);
        if (layer->skip_inputs > 0)
            sum = add_products(sum, weights + txfi_layer_weight(layer, neuron, layer->inputs), in + layer->inputs,
                               layer->skip_inputs);
        out[neuron] = (float)(sum + (double)weights[layer->biases + neuron]);
    }
}

// A double holds the exact sum of a half and the product of two, wherever the rounding could depend on it.
static void layer_half(const txfi_layer *layer, const uint16_t *weights, txf_half_rounding rounding, const float *in,
                       float *out)
{
    for (uint32_t neuron = 0; neuron < layer->outputs; neuron++) {
        double sum = 0;
        for (uint32_t term = 0; term < layer->inputs + layer->skip_inputs; term++) {
            double product =
                halved((double)in[term]) * (double)txf_half_value(weights[txfi_layer_weight(layer, neuron, term)]);
            sum = halved(sum + (rounding == TXF_HALF_CONTRACTED ? product : halved(product)));
        }
        out[neuron] = (float)halved(sum + (double)txf_half_value(weights[layer->biases + neuron]));
    }
}

void txf_dense(const float *weights, uint32_t inputs, uint32_t outputs, const float *in, float *out)
{
    txfi_layer layer = txfi_plain_layer(inputs, outputs, 0);
    layer_single(&layer, weights, in, out);
}

void txf_dense_half(const uint16_t *weights, uint32_t inputs, uint32_t outputs, txf_half_rounding rounding,
                    const float *in, float *out)
{
    txfi_layer layer = txfi_plain_layer(inputs, outputs, 0);
    layer_half(&layer, weights, rounding, in, out);
}

static void evaluate(const txf_network *network, const uint16_t *halves, txf_half_rounding rounding,
                     const float *inputs, float *outputs)
{
    float values[2][MOST_TERMS];
    memcpy(values[0], inputs, network->inputs * sizeof(float));
    txfi_layer layer = {0};
    for (uint32_t i = 0; i <= network->hidden_count; i++) {
        layer = txfi_network_layer(network, i, &layer);
        float *in = values[i % 2];
        float *out = layer.hidden ? values[(i + 1) % 2] : outputs;
        memcpy(in + layer.inputs, inputs, layer.skip_inputs * sizeof(float));
        if (halves)
            layer_half(&layer, halves, rounding, in, out);
        else
            layer_single(&layer, network->weights, in, out);
        if (layer.hidden)
            txf_relu(out, layer.outputs);
    }
}

void txf_network_eval(const txf_network *network, const float *inputs, float *outputs)
{
    evaluate(network, NULL, TXF_HALF_SEPARATE, inputs, outputs);
}

void txf_network_eval_half(const txf_network *network, const uint16_t *weights, txf_half_rounding rounding,
                           const float *inputs, float *outputs)
{
    evaluate(network, weights, rounding, inputs, outputs);
}

// What a bound carries through the layers: a value and its error, or the ends of an interval.
typedef union carried {
    struct {
        double value, error;
    };
    struct {
        double low, high;
    };
} carried;

// Gives a neuron's output, and its part in the bound.
typedef double neuron_rule(const txfi_layer *layer, const float *weights, uint32_t neuron, const carried *in,
                           carried *out);

static double propagate(const txf_network *network, const carried *inputs, neuron_rule *rule)
{
    carried values[2][MOST_TERMS] = {0};
    memcpy(values[0], inputs, network->inputs * sizeof(carried));
    double bound = 0;
    txfi_layer layer = {0};
    for (uint32_t i = 0; i <= network->hidden_count; i++) {
        layer = txfi_network_layer(network, i, &layer);
        memcpy(values[i % 2] + layer.inputs, inputs, layer.skip_inputs * sizeof(carried));
        for (uint32_t neuron = 0; neuron < layer.outputs; neuron++) {
            double part = rule(&layer, network->weights, neuron, values[i % 2], &values[(i + 1) % 2][neuron]);
            bound = fmax(bound, __builtin_isnan(part) ? (double)INFINITY : part);
        }
    }
    return bound;
}

static double half_step(double value)
{
    return fabs(halved(value) - value);
}

static double single_rounding(double size)
{
    return fmax(size * 0x1p-24, 0x1p-150);
}

// What rounding a number of this size can cost the two evaluations together.
static double both_roundings(double size)
{
    return fmax(size * 0x1p-11, 0x1p-25) + single_rounding(size);
}

static double error_rule(const txfi_layer *layer, const float *weights, uint32_t neuron, const carried *in,
                         carried *out)
{
    double sum = 0;
    double inherited = 0; // From the inputs' errors, and from rounding the weights.
    double reach = 0;     // The most that the running sum can be.
    double rounding = 0;
    for (uint32_t term = 0; term < layer->inputs + layer->skip_inputs; term++) {
        double weight = (double)weights[txfi_layer_weight(layer, neuron, term)];
        double step = half_step(weight);
        double product = (fabs(in[term].value) + in[term].error) * (fabs(weight) + step);
        sum += in[term].value * weight;
        inherited += in[term].error * (fabs(weight) + step) + fabs(in[term].value) * step;
        reach += product + rounding;
        rounding += both_roundings(product) + both_roundings(reach);
    }
    double bias = (double)weights[layer->biases + neuron];
    reach += fabs(bias) + half_step(bias) + rounding;
    out->value = fmax(sum + bias, 0);
    out->error = inherited + half_step(bias) + rounding + both_roundings(reach);
    return layer->hidden ? 0 : out->error;
}

double txf_network_half_error(const txf_network *network, const float *inputs)
{
    carried start[TXF_MAX_NETWORK_ENDS];
    for (uint32_t i = 0; i < network->inputs; i++) {
        double value = (double)inputs[i];
        start[i] = (carried){.value = value, .error = half_step(value) + single_rounding(fabs(value))};
    }
    return propagate(network, start, error_rule);
}

static double interval_rule(const txfi_layer *layer, const float *weights, uint32_t neuron, const carried *in,
                            carried *out)
{
    double low = (double)weights[layer->biases + neuron];
    double high = low;
    double reach = fabs(low);
    for (uint32_t term = 0; term < layer->inputs + layer->skip_inputs; term++) {
        double weight = (double)weights[txfi_layer_weight(layer, neuron, term)];
        double one = weight * in[term].low;
        double other = weight * in[term].high;
        low += fmin(one, other);
        high += fmax(one, other);
        reach += fmax(fabs(one), fabs(other));
    }
    *out = (carried){.low = fmax(low, 0), .high = fmax(high, 0)};
    return reach;
}

double txf_network_activation_bound(const txf_network *network, const float *low, const float *high)
{
    carried start[TXF_MAX_NETWORK_ENDS];
    double bound = 0;
    for (uint32_t i = 0; i < network->inputs; i++) {
        start[i] = (carried){.low = (double)low[i], .high = (double)high[i]};
        bound = fmax(bound, fmax(fabs(start[i].low), fabs(start[i].high)));
    }
    return fmax(bound, propagate(network, start, interval_rule));
}
