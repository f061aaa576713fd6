#include "material/drft/format.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "material/latent.h"
#include "material/program.h"

bool txf_drft_recognise(const void *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "DRFT", 4) == 0;
}

uint64_t txfi_tile_hash_more(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

uint64_t txf_tile_hash(const void *bytes, size_t size)
{
    return txfi_tile_hash_more(TXFI_TILE_HASH_START, bytes, size);
}

txfi_dtex_grid txfi_dtex_grid_of(const txfi_dtex_header *header)
{
    uint32_t size = header->tile_size > 0 ? header->tile_size : UINT32_MAX;
    return (txfi_dtex_grid){header->width,
                            header->height,
                            header->components,
                            TXFI_MIN(size, header->width),
                            TXFI_MIN(size, header->height),
                            txfi_divide_up(header->width, size),
                            txfi_divide_up(header->height, size)};
}

txf_rect txfi_dtex_tile(const txfi_dtex_grid *grid, uint32_t number)
{
    uint32_t left = number % grid->across * grid->tile_width;
    uint32_t top = number / grid->across * grid->tile_height;
    return (txf_rect){(int32_t)left, (int32_t)top, TXFI_MIN(grid->width - left, grid->tile_width),
                      TXFI_MIN(grid->height - top, grid->tile_height)};
}

txfi_matl_entry txfi_matl_default(void)
{
    return (txfi_matl_entry){.colour = {0.8F, 0.8F, 0.8F},
                             .roughness = 0.4277F,
                             .emissive_colour = {-1, -1, -1},
                             .opacity = 1,
                             .albedo_map = -1,
                             .other_maps = {-1, -1, -1},
                             .roughness_scale = 1,
                             .metallic_scale = 1};
}

uint32_t txfi_dtex_lanes(const txf_material *material)
{
    const txf_program *program = &material->programs[0];
    const txf_node *last = &program->nodes[program->node_count - 1];
    if (last->op != TXF_OP_EVAL_NETWORK || last->out != program->result)
        return 4;
    const txf_network *network = &material->networks[last->b];
    return network->inputs <= 4 && network->outputs <= TXF_MAX_WIDE_OUTPUTS ? txfi_round_up(network->outputs, 4) : 4;
}

static bool converts_already(const txf_program *program, txf_channel channel)
{
    bool found = false;
    for (uint32_t i = 0; i < program->node_count; i++)
        found |= program->nodes[i].op == TXF_OP_REMAP_CHANNEL &&
                 program->nodes[i].b == txf_remap_operand(channel.semantic, channel.lane);
    return found && channel.lane < 4;
}

bool txfi_dtex_converting(const txf_material *material, txf_node *storage, txf_program *out)
{
    const txf_program *given = &material->programs[0];
    txf_program_builder builder = {storage, given->node_count + TXFI_DTEX_EXTRA_NODES, *given};
    builder.program.nodes = memcpy(storage, given->nodes, given->node_count * sizeof *storage);
    txf_channel left[TXF_MAX_CHANNELS] = {0};
    uint32_t count = 0;
    bool wide = false;
    for (uint32_t i = 0; i < material->channel_count; i++) {
        wide |= material->channels[i].lane >= 4;
        if (!converts_already(given, material->channels[i]))
            left[count++] = material->channels[i];
    }
    if (wide) {
        storage[given->node_count - 1].op = TXF_OP_EVAL_WIDE;
        storage[given->node_count - 1].out = builder.program.result = 0;
    }
    (void)txf_program_add_conversions(&builder, left, count);
    *out = builder.program;
    return wide || out->node_count > given->node_count;
}

txf_result txfi_dtex_complete(const txf_material *material, uint32_t room, const txf_allocator *allocator,
                              txf_material **out, char *problem)
{
    *out = NULL;
    txf_program programs[2] = {material->programs[0]};
    txf_node *storage = txfi_allocate(allocator, programs[0].node_count + TXFI_DTEX_EXTRA_NODES, sizeof *storage);
    if (!storage)
        return TXF_ERROR_MEMORY;
    txf_material whole = *material;
    whole.programs = programs;
    whole.program_count = txfi_dtex_converting(material, storage, &programs[1]) ? 2 : 1;
    for (uint32_t i = 0; i < whole.channel_count; i++)
        whole.channels[i].program = (uint8_t)(whole.program_count - 1);
    txf_material_route_channels(&whole);
    txf_result result = txf_material_validate(&whole, problem);
    if (result == TXF_OK)
        *out = txfi_material_clone(&whole, room, allocator);
    txfi_release(allocator, storage);
    return result == TXF_OK && !*out ? TXF_ERROR_MEMORY : result;
}
