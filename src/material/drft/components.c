// DriftTexture's encoder: the principal components of the channels, by power iteration. Every sum is made in the
// order that DriftTexture defines, since a last bit can change a byte.
#include "base/desc.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "material/drft/format.h"
#include "material/latent.h"

#include <math.h>
#include <string.h>
#include <texflow/material_writer.h>

enum { MOST_AXES = 3, ROUNDS = 64 };

typedef struct fit {
    uint32_t width, height, count;
    size_t texels;
    const float *values[TXF_MAX_CHANNELS]; // At the latent's size.
    double mean[TXF_MAX_CHANNELS];
    double covariance[TXF_MAX_CHANNELS][TXF_MAX_CHANNELS];
    double axes[MOST_AXES][TXF_MAX_CHANNELS];
    double low[MOST_AXES], span[MOST_AXES];
    uint32_t kept;
} fit;

static uint32_t latent_side(uint32_t side, double quality)
{
    return (uint32_t)fmax(2, floor(side * (0.125 + 0.875 * fmin(fmax(quality, 0), 1)) + 0.5));
}

typedef struct range {
    size_t first, end;
} range;

static range sources_of(uint64_t index, uint32_t from, uint32_t to)
{
    size_t first = (size_t)(index * from / to);
    return (range){first, TXFI_MAX(first + 1, (size_t)((index + 1) * from / to))};
}

static void downsample(const txf_components_desc *desc, const fit *state, const float *source, float *out)
{
    for (uint32_t y = 0; y < state->height; y++) {
        range rows = sources_of(y, desc->height, state->height);
        for (uint32_t x = 0; x < state->width; x++) {
            range columns = sources_of(x, desc->width, state->width);
            double sum = 0;
            for (size_t row = rows.first; row < rows.end; row++) {
                for (size_t column = columns.first; column < columns.end; column++)
                    sum += (double)source[row * desc->width + column];
            }
            *out++ = (float)(sum / (double)((rows.end - rows.first) * (columns.end - columns.first)));
        }
    }
}

// False if a value is not finite.
static bool measure(fit *state)
{
    for (uint32_t c = 0; c < state->count; c++) {
        for (size_t i = 0; i < state->texels; i++)
            state->mean[c] += (double)state->values[c][i];
        state->mean[c] /= (double)state->texels;
        if (!isfinite(state->mean[c]))
            return false;
    }
    for (size_t i = 0; i < state->texels; i++) {
        double apart[TXF_MAX_CHANNELS];
        for (uint32_t c = 0; c < state->count; c++) {
            apart[c] = (double)state->values[c][i] - state->mean[c];
            for (uint32_t other = 0; other <= c; other++)
                state->covariance[c][other] += apart[c] * apart[other];
        }
    }
    for (uint32_t c = 0; c < state->count; c++) {
        for (uint32_t other = 0; other <= c; other++) {
            state->covariance[c][other] /= (double)(state->texels - 1);
            state->covariance[other][c] = state->covariance[c][other];
        }
    }
    return true;
}

// Finds an axis, takes it out of the covariance, and returns its variance.
static double find_axis(fit *state, uint32_t number)
{
    double *axis = state->axes[number];
    double variance = 0;
    for (uint32_t c = 0; c < state->count; c++)
        axis[c] = c == number ? 1 : 0.5;
    for (int round = 0; round < ROUNDS; round++) {
        double next[TXF_MAX_CHANNELS] = {0};
        double square = 0;
        for (uint32_t c = 0; c < state->count; c++) {
            for (uint32_t other = 0; other < state->count; other++)
                next[c] += state->covariance[c][other] * axis[other];
            square += next[c] * next[c];
        }
        if (sqrt(square) < 1e-12)
            break;
        variance = sqrt(square);
        for (uint32_t c = 0; c < state->count; c++)
            axis[c] = next[c] / variance;
    }
    for (uint32_t c = 0; c < state->count; c++) {
        for (uint32_t other = 0; other < state->count; other++)
            state->covariance[c][other] -= variance * axis[c] * axis[other];
    }
    return variance;
}

static double project(const fit *state, uint32_t axis, size_t texel)
{
    double sum = 0;
    for (uint32_t c = 0; c < state->count; c++)
        sum += ((double)state->values[c][texel] - state->mean[c]) * state->axes[axis][c];
    return sum;
}

static void choose_axes(fit *state)
{
    uint32_t found = TXFI_MIN(state->count, MOST_AXES);
    double variances[MOST_AXES] = {0};
    double total = 0;
    for (uint32_t i = 0; i < found; i++) {
        variances[i] = find_axis(state, i);
        total += variances[i];
    }
    for (state->kept = 1; state->kept < found && variances[state->kept] >= 0.01 * total;)
        state->kept++;
    for (uint32_t axis = 0; axis < state->kept; axis++) {
        double low = (double)INFINITY;
        double high = -(double)INFINITY;
        for (size_t i = 0; i < state->texels; i++) {
            double value = project(state, axis, i);
            low = TXFI_MIN(low, value);
            high = TXFI_MAX(high, value);
        }
        state->low[axis] = low;
        state->span[axis] = high - low;
    }
}

static void quantise(const fit *state, uint8_t *bytes)
{
    for (size_t i = 0; i < state->texels; i++) {
        for (uint32_t axis = 0; axis < state->kept; axis++) {
            double part = ((double)(float)project(state, axis, i) - state->low[axis]) / state->span[axis];
            *bytes++ = state->span[axis] > 0 && part > 0 ? (uint8_t)floor(255 * TXFI_MIN(part, 1) + 0.5) : 0;
        }
    }
}

// `weights` starts as zeros.
static txf_network make_network(const txf_components_desc *desc, const fit *state, float *weights)
{
    txf_network network = {.inputs = state->kept, .weights = weights};
    for (uint32_t c = 0; c < state->count; c++)
        network.outputs = TXFI_MAX(network.outputs, desc->channels[c].lane + 1U);
    for (uint32_t c = 0; c < state->count; c++) {
        uint32_t lane = desc->channels[c].lane;
        double bias = state->mean[c];
        for (uint32_t axis = 0; axis < state->kept; axis++) {
            weights[lane * state->kept + axis] = (float)(state->axes[axis][c] * state->span[axis]);
            bias += state->axes[axis][c] * state->low[axis];
        }
        weights[state->kept * network.outputs + lane] = (float)bias;
    }
    return network;
}

static txf_result make_material(const txf_components_desc *desc, const fit *state, txf_material **out)
{
    static const txf_node nodes[] = {{TXF_OP_SAMPLE_LATENT, 0, 0, 0}, {TXF_OP_EVAL_NETWORK, 0, 0, 1}};
    float weights[(MOST_AXES + 1) * TXF_MAX_CHANNELS] = {0};
    txf_network network = make_network(desc, state, weights);
    txf_program program = {nodes, TXFI_COUNT(nodes), 1, desc->address_mode};
    txf_latent latent = {.width = state->width,
                         .height = state->height,
                         .level_count = txf_full_level_count(state->width, state->height),
                         .plane_count = 1,
                         .planes = {{.format = TXF_FORMAT_RGBA8, .components = state->kept}}};
    txf_material material = txf_material_empty();
    material.name = desc->name;
    material.width = state->width;
    material.height = state->height;
    material.programs = &program;
    material.latents = &latent;
    material.networks = &network;
    material.program_count = material.latent_count = material.network_count = 1;
    material.channel_count = state->count;
    memcpy(material.channels, desc->channels, state->count * sizeof(txf_channel));
    txf_result result = txfi_dtex_complete(&material, TXFI_ROOM_EVERYWHERE, &desc->allocator, out, NULL);
    if (result == TXF_OK) {
        quantise(state, txfi_writable((*out)->latents->planes[0].texels));
        txfi_plane_complete((*out)->latents, 0, 1, true);
    }
    return result;
}

static bool well_described(const txf_components_desc *desc)
{
    bool well =
        desc->channel_count - 1 < TXF_MAX_CHANNELS && desc->width > 0 && desc->height > 0 && !isnan(desc->quality);
    for (uint32_t c = 0; well && c < desc->channel_count; c++)
        well = desc->values[c] && desc->channels[c].lane < TXF_MAX_CHANNELS;
    return well;
}

txf_result txf_material_from_components(const txf_components_desc *desc, txf_material **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_components_desc, desc);
    if (!desc || !well_described(desc))
        return TXF_ERROR_ARGUMENT;
    fit state = {.width = latent_side(desc->width, desc->quality),
                 .height = latent_side(desc->height, desc->quality),
                 .count = desc->channel_count};
    if (TXFI_MAX(state.width, state.height) > TXF_MAX_SIZE ||
        (uint64_t)state.width * state.height > TXF_MAX_LATENT_TEXELS)
        return TXF_ERROR_LIMIT;
    state.texels = (size_t)state.width * state.height;
    memcpy(state.values, desc->values, sizeof state.values);
    float *reduced = NULL;
    if (state.width != desc->width || state.height != desc->height) {
        reduced = txfi_allocate(&desc->allocator, state.texels, state.count * sizeof *reduced);
        if (!reduced)
            return TXF_ERROR_MEMORY;
        for (uint32_t c = 0; c < state.count; c++) {
            downsample(desc, &state, desc->values[c], reduced + c * state.texels);
            state.values[c] = reduced + c * state.texels;
        }
    }
    txf_result result = TXF_ERROR_ARGUMENT;
    if (measure(&state)) {
        choose_axes(&state);
        result = make_material(desc, &state, out);
    }
    txfi_release(&desc->allocator, reduced);
    return result;
}
