// Writing pieces, and those that hold a material's images and constants.
#include "material/gpu/compiler.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "material/program.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <texflow/tables.h>

enum { INSTRUCTION_STEPS = 32 };

void txfi_compiler_fail(txfi_compiler *compiler, txf_result result, const char *format, ...)
{
    if (compiler->result != TXF_OK)
        return;
    compiler->result = result;
    va_list arguments;
    va_start(arguments, format);
    if (compiler->problem)
        (void)vsnprintf(compiler->problem, TXF_PROBLEM_SIZE, format, arguments);
    va_end(arguments);
}

static void fail_to_store(txfi_compiler *compiler, txf_result result)
{
    if (result == TXF_ERROR_LIMIT)
        txfi_compiler_fail(compiler, result, "it does not fit in what is left of a material table of %u bytes",
                           compiler->store->capacity * (uint32_t)sizeof(txfi_cell));
    else
        txfi_compiler_fail(compiler, result, "%s", txf_result_text(result));
}

txfi_cell *txfi_compiler_grow(txfi_compiler *compiler, txfi_cell_list *list, uint64_t count)
{
    if (list->count + count > compiler->store->capacity)
        fail_to_store(compiler, TXF_ERROR_LIMIT);
    if (compiler->result != TXF_OK || count == 0)
        return NULL;
    txfi_cell *cells = txfi_reserve(&compiler->store->allocator, list->cells, &list->capacity,
                                    list->count + (uint32_t)count, sizeof *cells);
    if (!cells) {
        fail_to_store(compiler, TXF_ERROR_MEMORY);
        return NULL;
    }
    list->cells = cells;
    list->count += (uint32_t)count;
    return memset(cells + list->count - count, 0, (size_t)count * sizeof *cells);
}

uint32_t txfi_compiler_put(txfi_compiler *compiler, txfi_cell_list *list)
{
    uint32_t first = 0;
    if (compiler->result == TXF_OK && list->count > 0) {
        txf_result result = txfi_cell_store_put(compiler->store, compiler->holder, list->cells, list->count, &first);
        if (result != TXF_OK)
            fail_to_store(compiler, result);
    }
    list->count = 0;
    return first;
}

void txfi_compiler_emit(txfi_compiler *compiler, txfi_instruction instruction, uint32_t steps)
{
    compiler->steps += INSTRUCTION_STEPS + steps;
    if (compiler->steps > TXF_MAX_GPU_STEPS)
        txfi_compiler_fail(compiler, TXF_ERROR_LIMIT, "a pixel of it takes over %u steps, which is the limit on a GPU",
                           TXF_MAX_GPU_STEPS);
    txfi_cell *cell = txfi_compiler_grow(compiler, &compiler->code, 1);
    if (cell)
        *cell = (txfi_cell){{instruction.op | instruction.to << 8 | instruction.a << 16 | instruction.b << 24,
                             instruction.y, instruction.z, instruction.w}};
}

// A texel must not straddle two words.
static uint32_t texel_bytes(const txf_latent_plane *plane)
{
    return plane->components == 3 ? 4 : plane->components;
}

static uint64_t level_cells(const txf_latent *image, uint32_t plane, uint32_t level)
{
    uint64_t texels = (uint64_t)txf_level_size(image->width, level) * txf_level_size(image->height, level);
    return (texels * texel_bytes(&image->planes[plane]) + sizeof(txfi_cell) - 1) / sizeof(txfi_cell);
}

static uint64_t image_cells(const txf_latent *image, txf_image_home home)
{
    uint64_t cells = TXFI_IMAGE_CELLS + image->plane_count;
    for (uint32_t plane = 0; home == TXF_IMAGES_IN_TABLE && plane < image->plane_count; plane++) {
        cells += image->level_count;
        for (uint32_t level = image->planes[plane].scale; level < image->level_count; level++)
            cells += level_cells(image, plane, level);
    }
    return cells;
}

static uint32_t network_cells(const txf_network *network)
{
    uint32_t inputs = txfi_fours(network->inputs);
    uint32_t cells = network->skip ? txfi_fours(network->outputs) * (1 + 4 * inputs) : 0;
    for (uint32_t i = 0; i <= network->hidden_count; i++) {
        uint32_t outputs = txfi_fours(i < network->hidden_count ? network->hidden[i] : network->outputs);
        cells += outputs * (1 + 4 * inputs);
        inputs = outputs;
    }
    return cells;
}

// A program is in the code of the surface, of the channels and of its own result, and may be a decoder in each.
static uint64_t program_cells(const txf_material *material, const txf_program *program)
{
    enum { USES = 3, MOST_FOR_A_RUN = 2 * TXF_REGISTERS + TXF_MAX_HIDDEN_LAYERS };
    uint64_t cells = USES;
    uint32_t columns = 0;
    uint32_t passes = 0;
    for (const txf_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
        bool network = node->op == TXF_OP_EVAL_NETWORK || node->op == TXF_OP_EVAL_WIDE;
        uint32_t lanes = network ? 0 : txfi_node_lanes(node, material);
        uint32_t units =
            network ? TXFI_MIN(txfi_network_of(material, node).network->hidden[0], TXFI_MOST_DECODER_UNITS) : 0;
        columns = TXFI_MAX(columns, 1 + lanes);
        passes = TXFI_MAX(passes, network ? TXFI_MAX(txfi_divide_up(units, TXFI_NEAR_LANES), 1) : 0);
        cells += network || node->op == TXF_OP_SAMPLE_PLANES ? USES * MOST_FOR_A_RUN : USES;
        if (node->op == TXF_OP_SAMPLE_PLANES)
            cells += (uint64_t)txfi_divide_up(lanes, TXFI_NEAR_LANES) * (1 + lanes) * TXFI_NEAR_REGISTERS;
    }
    return cells + (uint64_t)USES * passes * (columns * 2 + TXFI_NEAR_LANES) * TXFI_NEAR_REGISTERS;
}

// A network may be run both wide and narrow.
uint64_t txf_material_table_bytes(const txf_material *material, txf_image_home home)
{
    uint64_t cells = 2 + 2 * TXFI_RECORD_CELLS + 2 * (TXF_MAX_CHANNELS + 1) + material->constant_count;
    for (uint32_t i = 0; i < material->program_count; i++)
        cells += program_cells(material, &material->programs[i]);
    for (uint32_t i = 0; i < material->network_count; i++)
        cells += UINT64_C(2) * network_cells(&material->networks[i]);
    for (uint32_t i = 0; i < material->latent_count + material->block_count; i++)
        cells += image_cells(txf_material_image(material, i), home);
    return cells * sizeof(txfi_cell);
}

static uint32_t put_texels(txfi_compiler *compiler, const txf_latent *image, uint32_t index)
{
    const txf_latent_plane *plane = &image->planes[index];
    if (image->floats || !plane->texels)
        txfi_compiler_fail(compiler, TXF_ERROR_ARGUMENT, "an image has no texels in bytes to put in the table");
    txfi_cell_list *data = &compiler->data;
    txfi_compiler_grow(compiler, data, image->level_count);
    for (uint32_t level = plane->scale; level < image->level_count; level++) {
        uint32_t start = data->count * (uint32_t)sizeof(txfi_cell);
        uint8_t *to = (uint8_t *)txfi_compiler_grow(compiler, data, level_cells(image, index, level));
        if (!to)
            break;
        uint32_t width = txf_level_size(image->width, level);
        uint32_t height = txf_level_size(image->height, level);
        data->cells[level] = (txfi_cell){{start, width, height, texel_bytes(plane)}};
        const uint8_t *from = (const uint8_t *)plane->texels + txf_latent_texel_offset(image, index, level);
        size_t count = (size_t)width * height;
        if (plane->components != 3)
            memcpy(to, from, count * plane->components);
        for (size_t i = 0; plane->components == 3 && i < count; i++)
            memcpy(to + 4 * i, from + 3 * i, 3);
    }
    return txfi_compiler_put(compiler, data);
}

static uint32_t put_planes(txfi_compiler *compiler, const txf_latent *image, bool streamed)
{
    txfi_cell planes[TXF_MAX_PLANES];
    for (uint32_t i = 0; i < image->plane_count; i++) {
        const txf_latent_plane *plane = &image->planes[i];
        planes[i] = (txfi_cell){{streamed ? 0 : put_texels(compiler, image, i), 0, plane->components,
                                 (uint32_t)plane->format << TXFI_TEXTURE_FORMAT_SHIFT}};
        planes[i].floats[1] = (float)plane->scale;
    }
    txfi_cell *cells = txfi_compiler_grow(compiler, &compiler->data, image->plane_count);
    if (cells)
        memcpy(cells, planes, image->plane_count * sizeof *cells);
    return txfi_compiler_put(compiler, &compiler->data);
}

void txfi_compile_resources(txfi_compiler *compiler, const txf_texture *textures)
{
    const txf_material *material = compiler->material;
    txfi_cell_list *images = &compiler->code; // Not yet in use.
    for (uint32_t i = 0; i < material->latent_count + material->block_count; i++) {
        const txf_latent *image = txf_material_image(material, i);
        uint32_t planes = put_planes(compiler, image, textures != NULL);
        txfi_cell *cells = txfi_compiler_grow(compiler, images, TXFI_IMAGE_CELLS);
        if (!cells)
            break;
        cells[0] = (txfi_cell){{planes, image->plane_count, textures ? textures[i].id : TXFI_IN_TABLE}};
        cells[1] = (txfi_cell){
            .floats = {(float)image->width, (float)image->height, (float)image->level_count - 1, (float)image->shift}};
    }
    compiler->images = txfi_compiler_put(compiler, images);

    txfi_cell *constants = txfi_compiler_grow(compiler, &compiler->data, material->constant_count);
    if (constants)
        memcpy(constants, material->constants, material->constant_count * sizeof *constants);
    compiler->constants = txfi_compiler_put(compiler, &compiler->data);
}
