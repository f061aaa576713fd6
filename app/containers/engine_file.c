// KTX2 and DDS files as containers of one texture, which has the file's base name.
#include "cli/message.h"
#include "containers/container.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct engine_file {
    container file;
    txf_container *texture;
    const txf_container_info *info;
} engine_file;

static txf_container *texture_of(container *file)
{
    return ((engine_file *)file)->texture;
}

static container *open_file(container_io *io, const char *path)
{
    engine_file *self = calloc(1, sizeof *self);
    if (!self) {
        complain("out of memory");
        return NULL;
    }
    const txf_container_desc desc = {.struct_size = sizeof desc, .name = path};
    if (txf_container_open(io->engine_files, &desc, &self->texture) != TXF_OK) {
        free(self);
        return NULL;
    }
    const txf_container_info *info = self->info = txf_container_get_info(self->texture);
    // The two kinds differ only in how they are recognised.
    self->file = (container){.kind = &ktx2_container, .name = txf_container_file_name(self->texture), .textures = 1};
    self->file.pool_bytes[txf_format_pool(info->format)] =
        txf_format_bytes(info->format, info->width + TXF_BLOCK_SIZE, info->height + TXF_BLOCK_SIZE) * 3 / 2;
    return &self->file;
}

static void close_file(container *file)
{
    txf_container_close(texture_of(file));
    free(file);
}

static bool get_name(container *file, uint32_t index, char name[TXF_PACK_NAME_SIZE])
{
    (void)index;
    return snprintf(name, TXF_PACK_NAME_SIZE, "%s", container_base_name(file)) < (int)TXF_PACK_NAME_SIZE ||
           complain("%s: the name is too long", file->name);
}

static uint32_t find(container *file, const char *name)
{
    return strcmp(name, container_base_name(file)) == 0 || strcmp(name, file->name) == 0 ? 0 : TXF_NONE;
}

static bool describe(container *file, uint32_t index, txf_texture_desc *out)
{
    (void)index;
    *out = (txf_texture_desc){0};
    txf_container_describe(texture_of(file), out);
    return true;
}

// The values are as stored, even if they are premultiplied.
static bool read_band(container *file, const container_band *band)
{
    const txf_container_info *info = ((engine_file *)file)->info;
    uint32_t level = band->level < info->levels ? band->level : info->levels - 1;
    return txf_container_read(texture_of(file), level, band->top, band->rows, band->rgba,
                              (size_t)4 * txf_level_size(info->width, level)) == TXF_OK;
}

static bool print_info(container *file, bool json)
{
    const txf_container_info *info = ((engine_file *)file)->info;
    uint64_t tiles = 0; // As in a pack, the base page is not one.
    for (uint32_t level = 0; level < txf_level_fitting(info->width, info->height, TXF_BASE_SIZE); level++)
        tiles += (uint64_t)txf_level_tiles(info->width, level) * txf_level_tiles(info->height, level);
    if (json)
        printf("{\"kind\": \"%s\", \"textures\": 1, \"tiles\": %" PRIu64 ", \"unique_tiles\": %" PRIu64 ", ",
               info->kind, tiles, tiles);
    else
        printf("kind           %s\ntiles          %" PRIu64 "\n", info->kind, tiles);
    printf(json ? "\"width\": %" PRIu32 ", \"height\": %" PRIu32 ", \"format\": \"%s\", \"stored_levels\": %" PRIu32
                  ", \"compression\": \"%s\", \"bytes\": %" PRIu64 "}\n"
                : "size           %" PRIu32 "x%" PRIu32 "\nformat         %s\nstored levels  %" PRIu32
                  "\ncompression    %s\nbytes          %" PRIu64 "\n",
           info->width, info->height, txf_format_name(info->format), info->stored_levels, info->zstd ? "zstd" : "none",
           info->bytes);
    return true;
}

static bool verify(container *file)
{
    return txf_container_verify(texture_of(file)) == TXF_OK;
}

#define ENGINE_FILE_FUNCTIONS                                                                                          \
    .open = open_file, .close = close_file, .name = get_name, .find = find, .describe = describe,                      \
    .read_band = read_band, .print_info = print_info, .verify = verify

const container_kind ktx2_container = {.extension = ".ktx2", .magic = "\xabKTX", ENGINE_FILE_FUNCTIONS};
const container_kind dds_container = {.extension = ".dds", .magic = "DDS ", ENGINE_FILE_FUNCTIONS};
