// A whole bake: finding the inputs, sharing them out, and writing the pack.
#include "material/maps/bake.h"
#include "bake/oven.h"
#include "bake/rules.h"
#include "base/desc.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "catalog/scan.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <texflow/images.h>
#include <xxhash.h>

typedef struct bake {
    txfi_oven oven;
    txfi_rules rules;
    txfi_materials materials;
    const char **paths; // Those to scan from the start, and packs from the end.
    size_t scanned_count;
    txf_scan *scan;
    txf_scan_stats found;

    pthread_mutex_t lock;
    uint64_t done;
    size_t materials_done;
    txf_result result; // Why it stopped.
    uint32_t doubts;   // Names that may be those of maps, and are baked as colour.
    const char *first_doubt;
} bake;

static txf_result open_pack(const txf_bake_desc *desc, const char *name, txf_files *files, txf_log log, txf_pack **out)
{
    return txf_pack_open(&(txf_pack_desc){.struct_size = sizeof(txf_pack_desc),
                                          .name = name,
                                          .files = files,
                                          .known_sections = desc->known_sections,
                                          .known_section_count = desc->known_section_count,
                                          .allocator = desc->allocator,
                                          .log = log},
                         out);
}

static bool is_pack(const txf_bake_desc *desc, const char *path)
{
    struct stat status;
    const char *dot = strrchr(path, '.');
    bool named = dot && strcasecmp(dot, ".txf") == 0;
    if (stat(path, &status) != 0)
        return named || strstr(path, "://");
    if (!S_ISREG(status.st_mode) || txf_images_has_extension(path))
        return false;
    txf_pack *pack = NULL;
    txf_result result = named ? TXF_OK : open_pack(desc, path, NULL, txfi_log_silent(), &pack);
    txf_pack_close(pack);
    return result == TXF_OK;
}

static txf_result find_inputs(bake *self)
{
    const txf_bake_desc *desc = &self->oven.desc;
    self->paths = txfi_allocate(&desc->allocator, desc->paths.count + 1, sizeof *self->paths);
    if (!self->paths)
        return TXF_ERROR_MEMORY;
    for (size_t i = 0, last = desc->paths.count; i < desc->paths.count; i++)
        self->paths[is_pack(desc, desc->paths.words[i]) ? --last : self->scanned_count++] = desc->paths.words[i];
    if (self->scanned_count == 0)
        return TXF_OK;

    txf_scan_desc scan = {.struct_size = sizeof scan,
                          .paths = {self->paths, self->scanned_count},
                          .include = desc->include,
                          .exclude = desc->exclude,
                          .allocator = desc->allocator,
                          .log = desc->log};
    txf_result result = txf_scan_create(&scan, &self->scan);
    if (result != TXF_OK)
        return result;
    self->oven.tars = self->scan->tars;
    while (txf_scan_step(self->scan) != TXF_STEP_DONE)
        continue;
    txf_scan_get_stats(self->scan, &self->found);
    self->oven.failed += self->found.missing + self->found.unreadable;
    for (uint32_t i = 0; i < self->found.images; i++)
        if (!txfi_materials_add(&self->materials, &desc->allocator, txf_scan_file(self->scan, i).name))
            return TXF_ERROR_MEMORY;
    txfi_materials_settle(&self->materials);
    return self->found.result;
}

static uint64_t pack_count(const bake *self)
{
    return self->oven.desc.paths.count - self->scanned_count;
}

// The packs come first, then what the scan found, then the named files. NULL for the first two.
static const txf_image_file *named_file(const bake *self, uint64_t item)
{
    uint64_t first = pack_count(self) + self->found.images;
    return item >= first ? &self->oven.desc.named[item - first] : NULL;
}

static const char *path_of(const bake *self, uint64_t item)
{
    if (named_file(self, item))
        return named_file(self, item)->path;
    return item < pack_count(self) ? self->paths[self->scanned_count + item]
                                   : txf_scan_file(self->scan, (uint32_t)(item - pack_count(self))).path;
}

static bool is_file(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

// Opens what is at the output's path, unless that is one of the inputs.
static txf_result look_at_output(bake *self)
{
    const txf_bake_desc *desc = &self->oven.desc;
    struct stat output;
    if (stat(desc->output, &output) != 0 || !S_ISREG(output.st_mode))
        return TXF_OK;
    bool is_input = self->oven.tars && txfi_tars_include(self->oven.tars, desc->output);
    for (uint64_t item = 0; item < self->oven.crew.items && !is_input; item++)
        is_input = is_file(path_of(self, item), &output);
    for (size_t i = 0; i < desc->material_count; i++)
        for (uint32_t map = 0; map < desc->materials[i].map_count; map++)
            is_input |= is_file(desc->materials[i].maps[map].path, &output);
    if (is_input) {
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: it is one of the inputs, and is not written over", desc->output);
        return TXF_ERROR_ARGUMENT;
    }
    // Whatever cannot be read from it is baked again.
    (void)open_pack(desc, desc->output, NULL, txfi_log_silent(), &self->oven.earlier);
    return TXF_OK;
}

// By name, so that a texture stays in its shard when others come and go.
static bool is_in_shard(const txf_bake_desc *desc, const char *name)
{
    return desc->shard_count == 0 || XXH3_64bits(name, strlen(name)) % desc->shard_count == desc->shard - 1;
}

static txf_result copy_pack(txfi_oven *oven, txf_pack *pack)
{
    const txf_bake_desc *desc = &oven->desc;
    txf_result result = txf_pack_writer_copy_sections(oven->writer, pack);
    for (uint32_t index = 0; index < txf_pack_get_info(pack)->textures && result == TXF_OK; index++) {
        char name[TXF_PACK_NAME_SIZE];
        result = txf_pack_name(pack, index, name);
        if (result == TXF_OK && is_in_shard(desc, name) && txfi_name_is_taken(desc->include, desc->exclude, name)) {
            result = txfi_bake_copy(oven, pack, index, name);
            oven->copied += result == TXF_OK;
        }
        // Such a texture fails alone. Any other failure would meet all the rest too, and ends the bake.
        if (result == TXF_ERROR_CORRUPT || result == TXF_ERROR_UNSUPPORTED) {
            oven->failed++;
            result = TXF_OK;
        }
    }
    return result;
}

static txf_result take_pack(bake *self, const char *path)
{
    txfi_oven *oven = &self->oven;
    txf_pack *pack = NULL;
    if (open_pack(&oven->desc, path, oven->desc.files, oven->desc.log, &pack) != TXF_OK) {
        oven->failed++;
        return TXF_OK;
    }
    txf_result result = copy_pack(oven, pack);
    txf_pack_close(pack);
    return result;
}

static txf_result take_image(bake *self, txf_image_file file)
{
    // Other shards' names are looked at too, to learn which rules are in use.
    txfi_intent intent = txfi_rules_intent(&self->rules, &self->materials, file.name);
    if (!is_in_shard(&self->oven.desc, file.name))
        return TXF_OK;
    if (txfi_rules_leave_doubt(&self->rules, &self->materials, file.name)) {
        pthread_mutex_lock(&self->lock);
        if (self->doubts++ == 0 || strcmp(file.name, self->first_doubt) < 0)
            self->first_doubt = file.name;
        pthread_mutex_unlock(&self->lock);
    }
    return txfi_bake_file(&self->oven, file.path, file.name, &intent);
}

// In one message, since a folder of photographs may have thousands.
static void report_doubts(const bake *self)
{
    if (self->doubts > 0)
        txfi_log(&self->oven.desc.log, TXF_MESSAGE_SCAN,
                 "%s: baked as colour, since no other map of its material is beside it. If it is a map, give it a role "
                 "in a manifest (names like this: %" PRIu32 ")",
                 self->first_doubt, self->doubts);
}

static bool take_item(void *user, uint64_t item)
{
    bake *self = user;
    const txf_bake_desc *desc = &self->oven.desc;
    txf_result result =
        named_file(self, item) ? take_image(self, *named_file(self, item))
        : item < pack_count(self)
            ? take_pack(self, path_of(self, item))
            : take_image(self, txf_scan_file(self->scan,
                                             txf_scan_place_to_read(self->scan, (uint32_t)(item - pack_count(self)))));
    pthread_mutex_lock(&self->lock);
    if (desc->progress && !desc->progress(desc->user, ++self->done, self->oven.crew.items) && result == TXF_OK)
        result = TXF_ERROR_CANCELLED;
    if (self->result == TXF_OK)
        self->result = result;
    pthread_mutex_unlock(&self->lock);
    return result == TXF_OK;
}

static bool report_encoding(void *user, float done)
{
    const bake *self = user;
    const txf_bake_desc *desc = &self->oven.desc;
    txf_progress all = desc->encoding_progress;
    return !all.report || all.report(all.user, ((float)self->materials_done + done) / (float)desc->material_count);
}

static bool count_material(void *user, const txf_material_outcome *outcome)
{
    bake *self = user;
    self->oven.failed += outcome->result != TXF_OK;
    self->oven.reused += outcome->reused;
    self->oven.decoded += outcome->material != NULL;
    return report_encoding(self, 1);
}

// False if the bake is cancelled.
static bool take_material(bake *self, const txf_bake_material *material)
{
    const txf_bake_desc *desc = &self->oven.desc;
    const txf_material_bake_desc one = {
        .sets = &(txf_map_set){.name = material->name, .maps = material->maps, .map_count = material->map_count},
        .output = desc->output,
        .encoding = desc->encoding,
        .clamp = material->clamp,
        .cutoff = material->cutoff,
        .threads = desc->threads,
        .progress = {report_encoding, self},
        .finished = count_material,
        .user = self,
        .allocator = desc->allocator,
        .log = desc->log,
    };
    return !is_in_shard(desc, material->name) ||
           txfi_material_bake_into(&one, self->oven.writer, self->oven.earlier, desc->max_size);
}

static txf_result fill_pack(bake *self, txf_pack_info *info)
{
    txfi_oven *oven = &self->oven;
    const txf_bake_desc *desc = &oven->desc;
    uint32_t threads = desc->threads == TXF_NONE ? 1 : desc->threads;
    for (; self->materials_done < desc->material_count; self->materials_done++)
        if (!take_material(self, &desc->materials[self->materials_done]))
            return TXF_ERROR_CANCELLED;
    txfi_journal_open(&oven->journal, desc);
    txfi_crew_run(&oven->crew, threads > 0 ? threads : txf_cpu_count(), &desc->allocator);
    txf_result result = self->result;
    if (result == TXF_OK) {
        txfi_rules_report(&self->rules);
        report_doubts(self);
    }
    // An empty shard is a part of the whole, but a mistyped path must not put an empty pack in place of a good one.
    bool nothing = oven->decoded + oven->reused + oven->copied == 0 && desc->section_count == 0;
    if (result == TXF_OK && nothing &&
        (oven->failed > 0 || oven->crew.items + desc->material_count == 0 || desc->shard_count == 0)) {
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: not written, since no image could be %s", desc->output,
                 oven->failed > 0 && oven->crew.items > 0 ? "read" : "found");
        result = TXF_ERROR_IO;
    }
    if (result == TXF_OK)
        result = txf_pack_writer_finish(oven->writer, info);
    if (result == TXF_OK && desc->material_count > 0)
        txfi_material_parts_remove(desc->output);
    txfi_journal_close(&oven->journal, result == TXF_OK);
    return result;
}

static txf_result run(bake *self, txf_pack_info *info)
{
    txfi_oven *oven = &self->oven;
    const txf_bake_desc *desc = &oven->desc;
    txf_result result = txfi_rules_init(&self->rules, desc);
    if (result == TXF_OK)
        result = find_inputs(self);
    oven->crew = (txfi_crew){.work = take_item,
                             .user = self,
                             .items = pack_count(self) + self->found.images + desc->named_count,
                             .memory_bytes = desc->memory_bytes > 0 ? desc->memory_bytes : 1024 * TXFI_MIB};
    if (result == TXF_OK)
        result = look_at_output(self);
    txf_pack_writer_desc writer = {.struct_size = sizeof writer,
                                   .path = desc->output,
                                   .order = desc->order,
                                   .allocator = desc->allocator,
                                   .log = desc->log};
    if (result == TXF_OK)
        result = txf_pack_writer_create(&writer, &oven->writer);
    for (size_t i = 0; i < desc->section_count && result == TXF_OK; i++) {
        const txf_bake_section *section = &desc->sections[i];
        result = txf_pack_writer_section(oven->writer, section->type, section->required, section->data, section->size);
    }
    return result == TXF_OK ? fill_pack(self, info) : result;
}

txf_result txf_bake(const txf_bake_desc *desc, txf_bake_report *report)
{
    *report = (txf_bake_report){0};
    desc = TXFI_WHOLE_DESC(txf_bake_desc, desc);
    if (!desc || !desc->output ||
        desc->paths.count + desc->named_count + desc->section_count + desc->material_count == 0 ||
        desc->shard > desc->shard_count || (desc->shard == 0 && desc->shard_count > 0) ||
        !(desc->cutoff >= 0 && desc->cutoff <= 1))
        return TXF_ERROR_ARGUMENT;

    bake self = {.oven.desc = *desc};
    txfi_oven *oven = &self.oven;
    desc = &oven->desc;
    pthread_mutex_init(&self.lock, NULL);
    txfi_colours_init(&oven->colours, &desc->allocator);
    txf_result result = run(&self, &report->pack);
    if (result == TXF_ERROR_MEMORY)
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: %s", desc->output, txf_result_text(result));
    report->decoded = oven->decoded;
    report->reused = oven->reused;
    report->failed = oven->failed;
    report->skipped = self.found.skipped;

    txf_pack_writer_destroy(oven->writer);
    txf_pack_close(oven->earlier);
    txfi_spares_finish(&oven->spares);
    txfi_colours_finish(&oven->colours);
    txf_scan_destroy(self.scan);
    txfi_materials_free(&self.materials, &desc->allocator);
    txfi_rules_finish(&self.rules);
    txfi_release(&desc->allocator, self.paths);
    pthread_mutex_destroy(&self.lock);
    return result;
}
