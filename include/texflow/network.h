/// Small dense networks, in single and half precision, and the operations that they are made of.
///
/// Nothing here allocates, and every function may run on any thread.
#ifndef TEXFLOW_NETWORK_H
#define TEXFLOW_NETWORK_H

#include <texflow/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXF_MAX_HIDDEN_LAYERS 8U
#define TXF_MAX_HIDDEN_WIDTH 128U
/// The most inputs of a network, and the most outputs.
#define TXF_MAX_NETWORK_ENDS 64U
/// A network whose txf_network_activation_bound is above this should stay in single precision.
#define TXF_HALF_ACTIVATION_LIMIT 30000.0

/// Hidden layers end in ReLU, and the last layer has no activation.
typedef struct txf_network {
    uint32_t inputs, outputs;
    uint32_t hidden_count;
    uint32_t hidden[TXF_MAX_HIDDEN_LAYERS];
    /// A matrix also takes the inputs straight to the outputs. Its products are added after the last layer's, and
    /// before that layer's bias. A .drft cannot hold it.
    bool skip;
    /// For each layer in turn: a row of weights for each of its outputs, then its biases. Last, with `skip`, a row
    /// of `inputs` weights for each output.
    const float *weights;
} txf_network;

/// The floats in `weights`. 0 if a width is 0 or the shape is past a limit: no other function takes such a network.
TXF_API uint32_t txf_network_weight_count(const txf_network *network);

/// Sums in doubles, in the order of the inputs, and rounds each neuron once. `outputs` may overlap `inputs`.
TXF_API void txf_network_eval(const txf_network *network, const float *inputs, float *outputs);

/// IEEE binary16. Ties go to even, subnormals are kept, 65,520 and above is infinite, and every NaN is 0x7E00.
TXF_API uint16_t txf_half_from(double value);
TXF_API float txf_half_value(uint16_t half);

/// Devices differ in this.
typedef enum txf_half_rounding {
    TXF_HALF_SEPARATE,   ///< Every product is rounded, and every sum.
    TXF_HALF_CONTRACTED, ///< A multiply and an add are rounded once.
} txf_half_rounding;

/// As a device does it in half precision. `weights` are the network's, through txf_half_from: its own are not read.
TXF_API void txf_network_eval_half(const txf_network *network, const uint16_t *weights, txf_half_rounding rounding,
                                   const float *inputs, float *outputs);

/// How far any output of txf_network_eval_half, in either rounding, can be from txf_network_eval's at these inputs,
/// if nothing overflows.
TXF_API double txf_network_half_error(const txf_network *network, const float *inputs);

/// The greatest magnitude that an input or a partial sum can have while input N is from `low[N]` to `high[N]`.
TXF_API double txf_network_activation_bound(const txf_network *network, const float *low, const float *high);

/// One layer of any size, laid out as in txf_network, with no activation. `out` must not overlap `in`.
TXF_API void txf_dense(const float *weights, uint32_t inputs, uint32_t outputs, const float *in, float *out);

/// The same in half precision. `in` is rounded to halves.
TXF_API void txf_dense_half(const uint16_t *weights, uint32_t inputs, uint32_t outputs, txf_half_rounding rounding,
                            const float *in, float *out);

/// The same for `count` sets of inputs, in SIMD, with sums in single precision. Value N of set S is at
/// [N * count + S], in both `in` and `out`.
TXF_API void txf_dense_batch(const float *weights, uint32_t inputs, uint32_t outputs, size_t count, const float *in,
                             float *out);

/// Whatever is not above 0 becomes 0, NaN included.
TXF_API void txf_relu(float *values, size_t count);

#ifdef __cplusplus
}
#endif
#endif
