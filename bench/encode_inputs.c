#include "encode_inputs.h"

#include "base/numbers.h"
#include "material/maps/targets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <texflow/pixels.h>

enum { COLOUR, NORMAL, OTHER, UNSCORED };

static int kind_of(const txfi_target *target)
{
    txf_map_role part = txf_map_role_part(target->role);
    if (target->constant || part == TXF_MAP_EMISSIVE || (part == TXF_MAP_NORMAL && target->channel.component == 2))
        return UNSCORED;
    if (part == TXF_MAP_COLOUR)
        return COLOUR;
    return part == TXF_MAP_NORMAL ? NORMAL : OTHER;
}

static void crop(const txf_targets *targets, uint32_t side, encode_input *out)
{
    const txf_targets_info *info = &targets->info;
    const uint16_t *chosen[TXF_MAX_CHANNELS];
    uint32_t count = 0, counts[UNSCORED] = {0};
    for (int kind = 0; kind < UNSCORED; kind++) {
        for (uint32_t c = 0; c < info->channel_count; c++) {
            if (kind_of(&targets->channels[c]) == kind) {
                chosen[count++] = targets->channels[c].levels[0];
                counts[kind]++;
            }
        }
    }
    // Whole blocks, at half resolution too.
    uint32_t width = TXFI_MIN(side, info->width) / 8 * 8, height = TXFI_MIN(side, info->height) / 8 * 8;
    size_t corner = (size_t)(info->height - height) / 2 * info->width + (info->width - width) / 2;
    out->sample = swatch_create(width, height, count);
    out->sample.desc.wrap = width == info->width && height == info->height;
    out->colours = counts[COLOUR];
    out->normals = counts[NORMAL];
    // Block compression is of bytes, so both sides start from those.
    for (uint32_t c = 0; c < count; c++) {
        for (size_t i = 0; i < (size_t)width * height; i++)
            out->sample.levels[c][0][i] =
                (uint16_t)((chosen[c][corner + i / width * info->width + i % width] + 128) / 257 * 257);
    }
    swatch_reduce(&out->sample);
    out->read_seconds *= (double)width * height / info->width / info->height;
}

static bool visit_set(const txf_map_set *set, uint32_t side, bool (*visit)(void *, encode_input *), void *user)
{
    txf_targets_desc desc = {.struct_size = sizeof desc, .maps = set->maps, .map_count = set->map_count};
    txf_targets *targets;
    double start = bench_seconds();
    if (set->result != TXF_OK || txf_targets_create(&desc, &targets) != TXF_OK)
        return false;
    encode_input input = {.name = set->name, .read_seconds = bench_seconds() - start};
    crop(targets, side, &input);
    txf_targets_destroy(targets);
    bool visited = visit(user, &input);
    swatch_destroy(&input.sample);
    return visited;
}

static bool visit_generated(uint32_t side, bool (*visit)(void *, encode_input *), void *user)
{
    static const char *const names[] = {"smooth", "medium", "rough"};
    bool visited = true;
    for (uint32_t i = 0; i < TXFI_COUNT(names) && visited; i++) {
        encode_input input = {names[i], swatch_generate(side, side, 8, 0.4F + 0.2F * (float)i, i), 3, 2, 0};
        visited = visit(user, &input);
        swatch_destroy(&input.sample);
    }
    return visited;
}

bool encode_inputs_visit(bench *run, uint32_t side, bool (*visit)(void *user, encode_input *input), void *user)
{
    if (!run->data)
        return visit_generated(side, visit, user);
    char folder[4096];
    (void)snprintf(folder, sizeof folder, "%s/materials", run->data);
    const char *paths[] = {folder};
    txf_map_sets_desc desc = {.struct_size = sizeof desc, .paths = {paths, 1}, .tree = true};
    txf_map_sets *sets;
    bool visited = txf_map_sets_find(&desc, &sets) == TXF_OK;
    for (uint32_t i = 0; visited && i < txf_map_sets_count(sets); i++)
        visited = visit_set(txf_map_sets_get(sets, i), side, visit, user);
    txf_map_sets_destroy(sets);
    return visited;
}

// Puts `count` channels of a level through one texture, and returns the sum of their mean squared errors at level 0.
static double texture_error(const swatch *sample, uint32_t first, uint32_t count, uint32_t level, txf_format format)
{
    uint32_t width = sample->desc.width >> level, height = sample->desc.height >> level;
    size_t texels = (size_t)width * height;
    uint8_t(*rgba)[4] = calloc(texels, 4), *blocks = malloc(texels);
    if (!rgba || !blocks)
        abort();
    for (size_t i = 0; i < texels; i++) {
        rgba[i][3] = UINT8_MAX;
        for (uint32_t c = 0; c < count; c++)
            rgba[i][c] = (uint8_t)((sample->levels[first + c][level][i] + 128) / 257);
    }
    txf_encode(format, (uint8_t *)rgba, (size_t)width * 4, width, height, blocks);
    txf_decode(format, blocks, width, height, (uint8_t *)rgba, (size_t)width * 4);

    swatch decoded = swatch_create(width, height, 1);
    decoded.desc.wrap = sample->desc.wrap;
    double sum = 0, full[2] = {sample->desc.width, sample->desc.height};
    for (uint32_t c = 0; c < count; c++) {
        for (size_t i = 0; i < texels; i++)
            decoded.levels[0][0][i] = (uint16_t)(rgba[i][c] * 257);
        for (uint32_t y = 0; y < sample->desc.height; y++) {
            for (uint32_t x = 0; x < sample->desc.width; x++) {
                double error = swatch_read(&decoded, 0, 0, (x + 0.5) / full[0], (y + 0.5) / full[1]) -
                               sample->levels[first + c][0][y * sample->desc.width + x];
                sum += error * error;
            }
        }
    }
    swatch_destroy(&decoded);
    free(rgba);
    free(blocks);
    return sum / full[0] / full[1] / UINT16_MAX / UINT16_MAX;
}

rate_point encode_plainly(const encode_input *input, plain_kind kind)
{
    uint32_t level = kind == PLAIN_LOW_HALF || kind == PLAIN_HIGH_HALF, channels = input->sample.desc.channel_count;
    txf_format of_three = kind == PLAIN_LOW || kind == PLAIN_LOW_HALF ? TXF_FORMAT_BC1 : TXF_FORMAT_BC7;
    double error = 0, bits = 0;
    for (uint32_t first = 0, count = 0; first < channels; first += count) {
        bool is_normal = first == input->colours && input->normals > 0;
        txf_format format = is_normal ? TXF_FORMAT_BC5 : of_three;
        count = is_normal ? input->normals : TXFI_MIN(3U, (first < input->colours ? input->colours : channels) - first);
        error += texture_error(&input->sample, first, count, level, format) / channels;
        bits += txf_pool_block_bytes(txf_format_pool(format)) / (level ? 8.0 : 2.0);
    }
    return (rate_point){bits, -10 * log10(error)};
}
