// A material as bytes. docs/pack-format.md has the layout.
#include "base/memory.h"
#include "base/numbers.h"
#include "material/latent.h"
#include "material/program.h"
#include "pack/txf/layout.h"

enum { VERSION = 1 };

_Static_assert(sizeof(txf_channel) == 4 && sizeof(txf_factors) == 56, "these are used as files hold them");

static void put_image(txfi_word_writer *writer, const txf_latent *image)
{
    const uint32_t head[] = {image->width, image->height, image->level_count, image->shift, image->plane_count};
    txfi_put_bytes(writer, head, sizeof head);
    for (uint32_t i = 0; i < image->plane_count; i++) {
        const txf_latent_plane *plane = &image->planes[i];
        txfi_put_word(writer, txfi_format_number(plane->format) | plane->scale << 8 | plane->components << 16);
    }
}

static void put_network(txfi_word_writer *writer, const txf_network *network)
{
    const uint32_t head[] = {network->inputs, network->outputs, network->hidden_count, network->skip};
    txfi_put_bytes(writer, head, sizeof head);
    txfi_put_bytes(writer, network->hidden, network->hidden_count * sizeof(uint32_t));
    txfi_put_bytes(writer, network->weights, txf_network_weight_count(network) * sizeof(float));
}

void txfi_map_put(txfi_word_writer *writer, const txf_material_map *map)
{
    const uint32_t head[] = {map->width, map->height, map->depth | (uint32_t)map->components << 8};
    uint32_t name_size = (uint32_t)strlen(map->name) + 1;
    txfi_put_bytes(writer, head, sizeof head);
    txfi_put_bytes(writer, map->channels, sizeof map->channels);
    txfi_put_bytes(writer, map->constants, sizeof map->constants);
    txfi_put_word(writer, name_size);
    txfi_put_bytes(writer, map->name, name_size);
}

static void put_material(txfi_word_writer *writer, const txf_material *material)
{
    const uint32_t head[] = {VERSION,
                             material->width,
                             material->height,
                             material->program_count,
                             material->latent_count,
                             material->block_count,
                             material->network_count,
                             material->constant_count,
                             material->map_count,
                             material->channel_count};
    txfi_put_bytes(writer, head, sizeof head);
    txfi_put_bytes(writer, &material->factors, sizeof material->factors);
    for (uint32_t i = 0; i < TXF_OUTPUT_COUNT; i++) {
        txf_output output = material->outputs[i].used ? material->outputs[i] : (txf_output){0};
        txfi_put_word(writer, output.used ? output.program : TXF_NONE);
        txfi_put_bytes(writer, output.lanes, sizeof output.lanes);
    }
    txfi_put_bytes(writer, material->channels, material->channel_count * sizeof(txf_channel));
    for (uint32_t i = 0; i < material->program_count; i++)
        txfi_program_put(writer, &material->programs[i]);
    for (uint32_t i = 0; i < txfi_image_count(material); i++)
        put_image(writer, txf_material_image(material, i));
    for (uint32_t i = 0; i < material->network_count; i++)
        put_network(writer, &material->networks[i]);
    txfi_put_bytes(writer, material->constants, material->constant_count * sizeof(float[4]));
    for (uint32_t i = 0; i < material->map_count; i++)
        txfi_map_put(writer, &material->maps[i]);
}

size_t txf_material_serialise(const txf_material *material, void *bytes, size_t capacity)
{
    txfi_word_writer measure = {0};
    put_material(&measure, material);
    if (measure.size <= capacity)
        put_material(&(txfi_word_writer){.bytes = bytes}, material);
    return measure.size;
}

// Whatever is out of range is kept, or made invalid, for txf_material_validate to refuse.
static txf_latent take_image(txfi_word_reader *reader)
{
    txf_latent image = {0};
    image.width = txfi_take_word(reader);
    image.height = txfi_take_word(reader);
    image.level_count = txfi_take_word(reader);
    image.shift = txfi_take_word(reader);
    image.plane_count = txfi_take_word(reader);
    for (uint32_t i = 0; i < TXFI_MIN(image.plane_count, TXF_MAX_PLANES); i++) {
        uint32_t word = txfi_take_word(reader);
        uint32_t format = 0;
        while (format < TXF_FORMAT_COUNT && txfi_format_number(format) != (word & 0xFF))
            format++;
        image.planes[i] = (txf_latent_plane){.format = format, .scale = word >> 8 & 0xFF, .components = word >> 16};
    }
    return image;
}

static txf_network take_network(txfi_word_reader *reader)
{
    txf_network network = {0};
    network.inputs = txfi_take_word(reader);
    network.outputs = txfi_take_word(reader);
    network.hidden_count = txfi_take_word(reader);
    network.skip = txfi_take_word(reader) != 0;
    txfi_take_into(reader, network.hidden, TXFI_MIN(network.hidden_count, TXF_MAX_HIDDEN_LAYERS) * sizeof(uint32_t));
    network.weights = txfi_take_bytes(reader, txf_network_weight_count(&network) * sizeof(float));
    return network;
}

txf_material_map txfi_map_take(txfi_word_reader *reader)
{
    txf_material_map map = {0};
    map.width = txfi_take_word(reader);
    map.height = txfi_take_word(reader);
    uint32_t shape = txfi_take_word(reader);
    map.depth = (uint8_t)shape;
    map.components = (uint8_t)TXFI_MIN(shape >> 8, UINT8_MAX);
    txfi_take_into(reader, map.channels, sizeof map.channels);
    txfi_take_into(reader, map.constants, sizeof map.constants);
    uint32_t name_size = txfi_take_word(reader);
    const char *name = txfi_take_bytes(reader, name_size);
    map.name = name && strnlen(name, name_size) + 1 == name_size ? name : NULL;
    return map;
}

static void take_head(txfi_word_reader *reader, txf_material *material)
{
    uint32_t *counts[] = {&material->width,          &material->height,      &material->program_count,
                          &material->latent_count,   &material->block_count, &material->network_count,
                          &material->constant_count, &material->map_count,   &material->channel_count};
    for (size_t i = 0; i < TXFI_COUNT(counts); i++)
        *counts[i] = txfi_take_word(reader);
    txfi_take_into(reader, &material->factors, sizeof material->factors);
    for (uint32_t i = 0; i < TXF_OUTPUT_COUNT; i++) {
        txf_output *output = &material->outputs[i];
        uint32_t program = txfi_take_word(reader);
        output->used = program != TXF_NONE;
        output->program = output->used ? (uint8_t)TXFI_MIN(program, UINT8_MAX) : 0;
        txfi_take_into(reader, output->lanes, sizeof output->lanes);
    }
    txfi_take_into(reader, material->channels,
                   TXFI_MIN(material->channel_count, TXF_MAX_CHANNELS) * sizeof(txf_channel));
}

// The lists of a material that is being read. Its arrays of words point into an aligned copy of the bytes.
typedef struct lists {
    txf_program programs[TXF_MAX_PROGRAMS];
    txf_material_map maps[TXF_MAX_CHANNELS];
    txf_latent *images;
    txf_network *networks;
    void *words;
} lists;

static void take_lists(txfi_word_reader *reader, lists *read, txf_material *material)
{
    for (uint32_t i = 0; i < material->program_count; i++)
        read->programs[i] = txfi_program_take(reader);
    for (uint32_t i = 0; i < txfi_image_count(material); i++)
        read->images[i] = take_image(reader);
    for (uint32_t i = 0; i < material->network_count; i++)
        read->networks[i] = take_network(reader);
    material->constants = txfi_take_bytes(reader, material->constant_count * sizeof(float[4]));
    for (uint32_t i = 0; i < material->map_count; i++)
        read->maps[i] = txfi_map_take(reader);
    material->programs = read->programs;
    material->latents = read->images;
    material->blocks = read->images + material->latent_count;
    material->networks = read->networks;
    material->maps = read->maps;
}

static txf_result refuse(txf_result result, char *problem)
{
    txfi_problem(problem, "%s", result == TXF_ERROR_UNSUPPORTED ? "it needs a later texflow" : txf_result_text(result));
    return result;
}

static txf_result read_lists(txfi_word_reader reader, txf_material material, const txf_allocator *allocator,
                             txf_material **out, char *problem)
{
    lists read = {
        .images = txfi_allocate(allocator, txfi_image_count(&material) + 1, sizeof(txf_latent)),
        .networks = txfi_allocate(allocator, material.network_count + 1, sizeof(txf_network)),
        .words = txfi_allocate(allocator, reader.left + 1, 1),
    };
    txf_result result = TXF_ERROR_MEMORY;
    if (read.images && read.networks && read.words) {
        reader.next = memcpy(read.words, reader.next, reader.left);
        take_lists(&reader, &read, &material);
        if (reader.cut)
            result = TXF_ERROR_TRUNCATED;
        else if (txf_material_validate(&material, problem) != TXF_OK)
            result = TXF_ERROR_CORRUPT;
        else
            *out = txfi_material_clone(&material, TXFI_ROOM_AS_GIVEN, allocator);
    }
    txfi_release(allocator, read.images);
    txfi_release(allocator, read.networks);
    txfi_release(allocator, read.words);
    if (*out)
        return TXF_OK;
    return result == TXF_ERROR_CORRUPT ? result : refuse(result, problem);
}

txf_result txf_material_deserialise(const void *bytes, size_t size, const txf_allocator *allocator, txf_material **out,
                                    char problem[TXF_PROBLEM_SIZE])
{
    *out = NULL;
    txfi_word_reader reader = {.next = bytes, .left = size};
    if (txfi_take_word(&reader) != VERSION && !reader.cut)
        return refuse(TXF_ERROR_UNSUPPORTED, problem);
    txf_material material = {0};
    take_head(&reader, &material);
    if (reader.cut)
        return refuse(TXF_ERROR_TRUNCATED, problem);
    if (!txfi_counts_fit(&material)) {
        (void)txf_material_validate(&material, problem); // It names the limits, and looks no further.
        return TXF_ERROR_LIMIT;
    }
    return read_lists(reader, material, allocator ? allocator : &(txf_allocator){0}, out, problem);
}
