// A file of materials, whether a pack or a .drft.
#include "base/desc.h"
#include "base/log.h"
#include "base/memory.h"
#include "material/drft/drft.h"
#include "material/latent.h"
#include "pack/txf/layout.h"

#include <stdio.h>
#include <string.h>

struct txf_material_file {
    txf_allocator allocator;
    txf_log log;
    txf_files *own_files;
    txf_file *file;
    uint32_t count;

    txf_pack *pack;
    uint32_t *indices; // Of its materials.
    uint32_t capacity;

    txfi_drft drft; // Open if it has a file.
};

static txf_result complain(const txf_material_file *file, txf_result result, const char *cause)
{
    txfi_log(&file->log, TXF_MESSAGE_LOAD_FAILED, "%s: %s", txf_file_name(file->file),
             cause && cause[0] ? cause : txf_result_text(result));
    return result;
}

static txf_result open_pack(txf_material_file *file, const txf_material_file_desc *desc, txf_files *files)
{
    txf_pack_desc pack = {.struct_size = sizeof pack,
                          .name = desc->name,
                          .files = files,
                          .known_sections = desc->known_sections,
                          .known_section_count = desc->known_section_count,
                          .allocator = desc->allocator,
                          .log = desc->log};
    txf_result result = txf_pack_open(&pack, &file->pack);
    for (uint32_t index = 0; result == TXF_OK; index++) {
        result = txf_pack_next_material(file->pack, index, &index);
        if (index == TXF_NONE)
            break;
        uint32_t *indices =
            txfi_reserve(&file->allocator, file->indices, &file->capacity, file->count + 1, sizeof index);
        if (!indices)
            return complain(file, TXF_ERROR_MEMORY, NULL);
        file->indices = indices;
        indices[file->count++] = index;
    }
    if (result == TXF_OK && file->count == 0)
        return complain(file, TXF_ERROR_UNSUPPORTED, "this pack holds no material");
    return result;
}

static txf_result open_either(txf_material_file *file, const txf_material_file_desc *desc, txf_files *files)
{
    char start[4];
    txf_read read = {.size = sizeof start, .data = start};
    txf_file_read(file->file, &read);
    if (txf_read_wait(&read) != TXF_OK)
        return complain(file, read.result, read.cause);
    if (memcmp(start, TXFI_PACK_MAGIC, sizeof start) == 0)
        return open_pack(file, desc, files);
    if (!txf_drft_recognise(start, sizeof start))
        return complain(file, TXF_ERROR_UNSUPPORTED, "neither a texflow pack nor a .drft");
    char cause[TXFI_DRFT_CAUSE_SIZE];
    file->drft = (txfi_drft){.file = file->file, .allocator = file->allocator};
    txf_result result = txfi_drft_open(&file->drft, read.file_size, cause);
    file->count = file->drft.count;
    return result == TXF_OK ? TXF_OK : complain(file, result, cause);
}

txf_result txf_material_file_open(const txf_material_file_desc *desc, txf_material_file **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_material_file_desc, desc);
    if (!desc || !desc->name)
        return TXF_ERROR_ARGUMENT;
    txf_material_file *file = txfi_allocate_zeroed(&desc->allocator, 1, sizeof *file);
    txf_result result = file ? TXF_OK : TXF_ERROR_MEMORY;
    txf_files *files = desc->files;
    if (file) {
        file->allocator = desc->allocator;
        file->log = desc->log;
    }
    if (file && !files) {
        txf_files_desc own = {.struct_size = sizeof own, .allocator = desc->allocator};
        result = txf_files_create(&own, &file->own_files);
        files = file->own_files;
    }
    if (result == TXF_OK)
        result = txf_file_open(files, desc->name, &file->file);
    if (result == TXF_OK)
        result = open_either(file, desc, files);
    else
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "a file of materials cannot be opened: %s", txf_result_text(result));
    if (result == TXF_OK)
        *out = file;
    else
        txf_material_file_close(file);
    return result;
}

void txf_material_file_close(txf_material_file *file)
{
    if (!file)
        return;
    txf_allocator allocator = file->allocator;
    if (file->drft.file)
        txfi_drft_close(&file->drft);
    txf_pack_close(file->pack);
    txf_file_close(file->file);
    txf_files_destroy(file->own_files);
    txfi_release(&allocator, file->indices);
    txfi_release(&allocator, file);
}

uint32_t txf_material_file_count(const txf_material_file *file)
{
    return file->count;
}

txf_pack *txf_material_file_pack(txf_material_file *file)
{
    return file->pack;
}

txf_result txf_material_file_read(txf_material_file *file, uint32_t number, txf_material_reading reading,
                                  txf_material **out)
{
    *out = NULL;
    if (number >= file->count)
        return complain(file, TXF_ERROR_ARGUMENT, "there is no such material");
    if (file->pack)
        return txf_pack_read_material(file->pack, file->indices[number], reading, out);
    bool whole = reading == TXF_MATERIAL_WHOLE;
    txf_material *material = txfi_material_clone(file->drft.textures[number].material,
                                                 whole ? TXFI_ROOM_EVERYWHERE : TXFI_ROOM_AS_GIVEN, &file->allocator);
    if (!material)
        return complain(file, TXF_ERROR_MEMORY, NULL);
    if (whole) {
        char cause[TXFI_DRFT_CAUSE_SIZE];
        txf_latent *latent = txfi_writable(material->latents);
        latent->source = NULL;
        latent->key = 0;
        txf_result result = txfi_drft_read_latent(&file->drft, number, latent, cause);
        if (result != TXF_OK) {
            txf_material_destroy(material);
            return complain(file, result, cause);
        }
    }
    *out = material;
    return TXF_OK;
}
