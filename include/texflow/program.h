/// Material programs: straight runs of four-word instructions over 16 registers of four floats.
///
/// docs/materials.md defines every operation. Nothing here allocates or reads a clock, and every function may run on
/// any thread.
#ifndef TEXFLOW_PROGRAM_H
#define TEXFLOW_PROGRAM_H

#include <texflow/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TXF_REGISTERS 16U
/// Lane 4N + C of the registers is component C of register N.
#define TXF_LANES (4 * TXF_REGISTERS)
#define TXF_MAX_NODES 4096U
/// Of TXF_OP_TILED_NOISE. TXF_OP_PROCEDURAL_FBM takes any number, and leaves out those too faint for a float.
#define TXF_MAX_OCTAVES 16U
/// Of the network of a TXF_OP_EVAL_WIDE.
#define TXF_MAX_WIDE_INPUTS 32U
#define TXF_MAX_WIDE_OUTPUTS 16U
/// In the operand `b` of a TXF_OP_EVAL_WIDE: clamps the outputs from 0 to 1.
#define TXF_WIDE_CLAMP 0x10000U
/// Holds any message of a check, with its final zero.
#define TXF_PROBLEM_SIZE 160U

/// The numbers are those of files. R[a] is the register that operand `a` names.
typedef enum txf_op {
    TXF_OP_SAMPLE_LATENT,  ///< The first plane of latent `a`, trilinear. Absent components read 0, and w 1.
    TXF_OP_EVAL_NETWORK,   ///< Network `b` on R[a]. Further inputs are 0, as are absent outputs.
    TXF_OP_SAMPLE_BLOCK,   ///< As TXF_OP_SAMPLE_LATENT, of block `a`.
    TXF_OP_PROCEDURAL_FBM, ///< (n, n, n, 1): `b` octaves of value noise with seed `a`. It neither tiles nor filters.
    TXF_OP_FLIPBOOK_INDEX, ///< (frame, 0, 0, 1), of `a` frames that loop at `b` a second.
    TXF_OP_LATENT_LERP,    ///< From R[a] to R[b], once a second.
    TXF_OP_REMAP_CHANNEL,  ///< R[a] with one component converted: `b` is txf_remap_operand.
    TXF_OP_COMPOSITE,      ///< R[a] over R[b].
    TXF_OP_CONSTANT,       ///< Constant `a`.
    // A .drft cannot hold the rest.
    /// (n, n, n, 1): noise with seed `a` that repeats from 0 to 1, and whose octaves fade to their mean as the level
    /// of detail rises. `b` is txf_noise_operand.
    TXF_OP_TILED_NOISE,
    /// As TXF_OP_SAMPLE_LATENT, of latent `a` + frame. `b` is txf_flipbook_operand.
    TXF_OP_SAMPLE_FLIPBOOK,
    /// The components of every plane of latent `a`, end to end, in as many registers from `out` on as they need.
    /// What is left of the last is 0. `b` has a bit for each plane that is tapped: each of its components takes four
    /// lanes, sampled at (0, 0), (1, 0), (0, 1) and (1, 1) texels of each level further on.
    TXF_OP_SAMPLE_PLANES,
    /// Network `b`, with its inputs in the registers from `a` on and its outputs in those from `out` on. What is left
    /// of the last is 0. `b` may have TXF_WIDE_CLAMP added.
    TXF_OP_EVAL_WIDE,
    TXF_OP_COUNT,
} txf_op;

/// The operations below this are DriftTexture's.
#define TXF_DRFT_OPS 9U

typedef enum txf_address_mode {
    TXF_ADDRESS_LATTICE_CLAMP, ///< 0 and 1 are the centres of the first and last texels.
    TXF_ADDRESS_LATTICE_WRAP,  ///< The same for the coordinate's fraction, so there is a seam.
    TXF_ADDRESS_CENTRE_CLAMP,  ///< 0 and 1 are the edges, as for a GPU's sampler.
    TXF_ADDRESS_CENTRE_WRAP,
    TXF_ADDRESS_COUNT,
} txf_address_mode;

/// What a channel holds, and how it was authored. The numbers are those of files.
typedef enum txf_semantic {
    TXF_SEMANTIC_ALBEDO_SRGB,
    TXF_SEMANTIC_ALBEDO_LINEAR,
    TXF_SEMANTIC_NORMAL_Y_UP, ///< In tangent space, from 0 to 1.
    TXF_SEMANTIC_NORMAL_Y_DOWN,
    TXF_SEMANTIC_ROUGHNESS,
    TXF_SEMANTIC_GLOSS,
    TXF_SEMANTIC_METALLIC,
    TXF_SEMANTIC_OCCLUSION,
    TXF_SEMANTIC_HEIGHT,
    TXF_SEMANTIC_EMISSIVE_SRGB,
    TXF_SEMANTIC_MASK,
    TXF_SEMANTIC_COUNT,
} txf_semantic;

/// A node may write a register that it reads: its inputs are read first.
typedef struct txf_node {
    uint32_t op; ///< txf_op.
    uint32_t a, b;
    uint32_t out; ///< A register.
} txf_node;

typedef struct txf_program {
    const txf_node *nodes;
    uint32_t node_count;
    uint32_t result;       ///< A register.
    uint32_t address_mode; ///< txf_address_mode.
} txf_program;

static inline uint32_t txf_remap_operand(txf_semantic semantic, uint32_t component)
{
    return (uint32_t)semantic << 4 | component;
}

/// 1 to TXF_MAX_OCTAVES octaves, the first of 8 cells a side. The level of detail is taken as that of a picture of
/// 2^`size_log2` texels a side, from 2^4 to 2^22: `octaves` + 3 just shows them all at level 0.
static inline uint32_t txf_noise_operand(uint32_t octaves, uint32_t size_log2)
{
    return size_log2 << 8 | octaves;
}

/// At least one frame. Both are below 65,536.
static inline uint32_t txf_flipbook_operand(uint32_t frames, uint32_t frames_per_second)
{
    return frames_per_second << 16 | frames;
}

/// Builds a program in the caller's nodes. Set `storage` and `capacity`, and zero the rest.
typedef struct txf_program_builder {
    txf_node *storage;
    uint32_t capacity;
    txf_program program;
} txf_program_builder;

/// Appends a node, and leaves `result` alone. TXF_ERROR_LIMIT if there is no room.
TXF_API txf_result txf_program_add(txf_program_builder *builder, txf_op op, uint32_t a, uint32_t b, uint32_t out);

/// The resources that a program's slots name: see <texflow/material.h>.
typedef struct txf_material txf_material;

/// TXF_OK if the program can run. Otherwise TXF_ERROR_ARGUMENT, and `problem`, which may be NULL, names the first bad
/// node. With a NULL `material` slots are not checked, and a node that writes several registers is taken to write
/// as many as it could.
TXF_API txf_result txf_program_validate(const txf_program *program, const txf_material *material,
                                        char problem[TXF_PROBLEM_SIZE]);

/// One more than the highest register that a valid program uses. `material` may be NULL, as above.
TXF_API uint32_t txf_program_register_count(const txf_program *program, const txf_material *material);

/// Writes the node count, the result, the address mode and the nodes as little-endian words, if they fit in
/// `capacity` bytes. Returns their size either way.
TXF_API size_t txf_program_serialise(const txf_program *program, void *bytes, size_t capacity);

/// The reverse, in place of what the builder held. It does not validate. TXF_ERROR_TRUNCATED if the bytes end early,
/// TXF_ERROR_LIMIT if the builder has no room.
TXF_API txf_result txf_program_deserialise(const void *bytes, size_t size, txf_program_builder *builder);

/// Such as "SAMPLE_LATENT". Never NULL.
TXF_API const char *txf_op_name(txf_op op);

/// Such as "albedo-srgb". Never NULL.
TXF_API const char *txf_semantic_name(txf_semantic semantic);
/// TXF_SEMANTIC_COUNT if none has this name.
TXF_API txf_semantic txf_semantic_named(const char *name);
TXF_API bool txf_semantic_is_colour(txf_semantic semantic);
/// True for normals, whose variance belongs in the roughness of coarser levels.
TXF_API bool txf_semantic_needs_variance(txf_semantic semantic);

/// What TXF_OP_REMAP_CHANNEL does: sRGB becomes linear, and gloss and Y-down become 1 - `value`.
TXF_API double txf_semantic_convert(txf_semantic semantic, double value);
/// The reverse.
TXF_API double txf_semantic_restore(txf_semantic semantic, double value);

/// The exact curve. Neither clamps.
TXF_API double txf_srgb_to_linear(double value);
TXF_API double txf_linear_to_srgb(double value);

/// The frame at `time` seconds. Without `loop` it stops at both ends. 0 if there are no frames, or the time is NaN.
TXF_API uint32_t txf_flipbook_frame(double time, uint32_t frames, double frames_per_second, bool loop);

typedef struct txf_key_blend {
    uint32_t from, to;
    double weight; ///< Of `to`.
} txf_key_blend;

/// Where `time` lies among `keys` keys spread evenly from 0 to `duration`. All zero for one key or no duration.
TXF_API txf_key_blend txf_key_blend_at(double time, uint32_t keys, double duration);

/// The roughness that makes up for normals whose mean has this length: sqrt(min(1, roughness^2 + 1 - length)).
TXF_API double txf_toksvig_roughness(double length, double roughness);

/// Averages `count` signed x, y, z normals into a unit `direction`, which is zero if they cancel. Returns
/// txf_toksvig_roughness of their mean.
TXF_API double txf_normals_reduce(const float *normals, size_t count, double roughness, float direction[3]);

#ifdef __cplusplus
}
#endif
#endif
