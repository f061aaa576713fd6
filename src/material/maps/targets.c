#include "material/maps/targets.h"

#include "base/desc.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "material/maps/roles.h"
#include "material/maps/survey.h"

uint32_t txfi_targets_find(const txf_targets *targets, txf_map_role part)
{
    for (uint32_t i = 0; i < targets->info.channel_count; i++)
        if (txf_map_role_part(targets->channels[i].role) == part)
            return i;
    return TXF_NONE;
}

void txfi_targets_shrunk(const txf_targets *targets, uint32_t max_size, txf_targets *out)
{
    uint32_t dropped = txf_level_fitting(targets->info.width, targets->info.height, max_size);
    *out = *targets;
    out->info.width = txf_level_size(targets->info.width, dropped);
    out->info.height = txf_level_size(targets->info.height, dropped);
    out->info.level_count -= dropped;
    for (uint32_t i = 0; i < out->info.channel_count; i++)
        for (uint32_t level = 0; level < out->info.level_count; level++)
            out->channels[i].levels[level] = targets->channels[i].levels[level + dropped];
    for (txf_material_map *map = out->maps; map < out->maps + out->map_count; map++) {
        map->width = txf_level_size(map->width, dropped);
        map->height = txf_level_size(map->height, dropped);
    }
}

static bool map_is_valid(const txf_map *map)
{
    if (!map->path || !txfi_roles_are_valid(map->roles))
        return false;
    if (!map->data || map->components == 0)
        return true;
    size_t alignment = (size_t)1 << (map->samples & 3);
    return map->components <= 4 && map->samples <= TXF_MAP_FLOATS && map->width > 0 && map->height > 0 &&
           ((uintptr_t)map->data | map->stride) % alignment == 0 &&
           (map->stride == 0 || map->stride >= alignment * map->width * map->components);
}

static bool desc_is_valid(const txf_targets_desc *desc)
{
    bool valid = desc->maps && desc->map_count > 0 && desc->map_count <= TXF_MAPS_MAX && desc->cutoff <= 1;
    for (uint32_t i = 0; valid && i < desc->map_count; i++)
        valid = map_is_valid(&desc->maps[i]);
    return valid;
}

static float choose_cutoff(const txf_targets *targets, float asked)
{
    uint32_t opacity = txfi_targets_find(targets, TXF_MAP_OPACITY);
    if (opacity == TXF_NONE || asked < 0)
        return 0;
    txfi_plane plane = {targets->channels[opacity].levels[0], targets->info.width, targets->info.height};
    return asked > 0 ? asked : txfi_opacity_is_cut_out(plane) ? 0.5F : 0;
}

// A constant needs no texture.
static void count_block_bits(txf_targets *targets)
{
    uint32_t parts = 0, others = 0;
    for (const txfi_target *each = targets->channels; each < targets->channels + targets->info.channel_count; each++) {
        bool own_texture = txfi_role_is_triple(each->role) && each->role != TXF_MAP_SPECULAR;
        parts |= each->constant || !own_texture ? 0 : 1U << txf_map_role_part(each->role);
        others += !each->constant && !own_texture;
    }
    uint32_t normals = parts >> TXF_MAP_NORMAL & 1, colours = (uint32_t)__builtin_popcount(parts) - normals;
    targets->info.bc_low_bits = (float)(8 * normals + 4 * (colours + txfi_divide_up(others, 3)));
    // One channel that is left over takes BC4.
    uint32_t high_bits = 8 * (normals + colours + others / 3) + 4 * (others % 3);
    targets->info.bc_high_bits = (float)high_bits;
}

static txf_result fill(txf_targets *self, const txf_targets_desc *desc)
{
    self->shop = (txfi_workshop){desc->allocator, desc->log, desc->threads};
    self->wrap = !desc->clamp;
    txfi_curve_tables_fill(&self->curve);
    txf_result result = txfi_targets_gather(self, desc->maps, desc->map_count);
    if (result != TXF_OK)
        return result;
    self->info.level_count = txf_full_level_count(self->info.width, self->info.height);
    self->info.cutoff = choose_cutoff(self, desc->cutoff);
    count_block_bits(self);
    return txfi_targets_make_levels(self);
}

txf_result txf_targets_create(const txf_targets_desc *desc, txf_targets **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_targets_desc, desc);
    if (!desc)
        return TXF_ERROR_ARGUMENT;
    if (!desc_is_valid(desc)) {
        txfi_log(&desc->log, TXF_MESSAGE_SETUP,
                 "a material takes 1 to %u maps, each with a path, a role and sound pixels", TXF_MAPS_MAX);
        return TXF_ERROR_ARGUMENT;
    }
    txf_targets *self = txfi_allocate_zeroed(&desc->allocator, 1, sizeof *self);
    txf_result result = self ? fill(self, desc) : TXF_ERROR_MEMORY;
    if (result == TXF_ERROR_MEMORY)
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: there is too little memory for its material", desc->maps[0].path);
    if (result == TXF_OK)
        *out = self;
    else
        txf_targets_destroy(self);
    return result;
}

void txf_targets_destroy(txf_targets *targets)
{
    if (!targets)
        return;
    txf_allocator allocator = targets->shop.allocator;
    for (uint32_t i = 0; i < targets->info.channel_count; i++) {
        txfi_release(&allocator, targets->channels[i].levels[0]);
        txfi_release(&allocator, targets->channels[i].levels[1]);
    }
    txfi_release(&allocator, targets);
}

const txf_targets_info *txf_targets_get_info(const txf_targets *targets)
{
    return &targets->info;
}
