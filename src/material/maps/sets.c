// From folders to sets of maps.
#include "base/desc.h"
#include "base/log.h"
#include "base/memory.h"
#include "catalog/names.h"
#include "images/input.h"
#include "material/maps/choose.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct owned_set {
    txf_map_set set;
    void *memory; // Its two lists.
} owned_set;

struct txf_map_sets {
    txf_map_sets_desc desc; // Its lists are not read after the search.
    txf_scan *scan;         // It holds the paths.
    txfi_strings strings;
    owned_set *sets;
    uint32_t count, capacity;
    uint32_t unreadable;
    size_t folder_count; // Among the paths.
};

// The files of one folder.
typedef struct group {
    const txf_image_file *files;
    uint32_t count;
    uint32_t least_maps; // How many of its names must be convincing, for it to be a material.
} group;

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static const char *name_set(txf_map_sets *self, txf_image_file file, const char *asset)
{
    char root[PATH_MAX], real[PATH_MAX], name[2 * PATH_MAX];
    int below = (int)folder_length(file.name);
    (void)snprintf(root, sizeof root, "%.*s.", (int)(file.name - file.path), file.path);
    const char *own = realpath(root, real) && real[1] ? strrchr(real, '/') + 1 : "material";
    bool rooted = self->folder_count > 1 || (below == 0 && !*asset);
    int length =
        snprintf(name, sizeof name, "%s%s%.*s%s", rooted ? own : "", rooted ? "/" : "", below, file.name, asset);
    name[length - !*asset] = '\0';
    return txfi_strings_copy(&self->strings, &self->desc.allocator, name);
}

static txf_result add_set(txf_map_sets *self, const char *name, const txf_map *overrides, const txfi_file_name *names,
                          uint32_t count)
{
    const txf_allocator *allocator = &self->desc.allocator;
    uint32_t override_count = self->desc.override_count;
    owned_set *sets = txfi_reserve(allocator, self->sets, &self->capacity, self->count + 1, sizeof *sets);
    self->sets = sets ? sets : self->sets;
    size_t files = (size_t)count + override_count, room = files < TXF_MAPS_MAX ? files : TXF_MAPS_MAX;
    txf_map *maps =
        name && sets ? txfi_allocate(allocator, 1, room * sizeof *maps + files * sizeof(txf_map_skipped)) : NULL;
    if (!maps)
        return TXF_ERROR_MEMORY;
    txfi_choice choice = {.log = &self->desc.log, .skipped = (txf_map_skipped *)(maps + room)};
    for (uint32_t i = 0; i < override_count; i++)
        txfi_choice_settle(&choice, &overrides[i]);
    txfi_choice_make(&choice, names, count);
    if (choice.result == TXF_OK && choice.map_count == 0) {
        txfi_log(choice.log, TXF_MESSAGE_SETUP,
                 "%s: neither its name nor any beside it says which map it is: give roles with --map ROLE=FILE",
                 choice.skipped[0].path);
        choice.result = TXF_ERROR_ARGUMENT;
    }
    memcpy(maps, choice.maps, choice.map_count * sizeof *maps);
    sets[self->count++] =
        (owned_set){{name, choice.result, maps, choice.map_count, choice.skipped, choice.skipped_count}, maps};
    return TXF_OK;
}

static int compare_assets(const void *a, const void *b)
{
    const txfi_file_name *first = a, *second = b;
    return first->asset != second->asset ? (first->asset > second->asset) - (first->asset < second->asset)
                                         : strcmp(first->path, second->path);
}

// Whether two assets have a kind of map in common. If not, they are one material with untidy names.
static bool has_rivals(const txfi_file_name *names, uint32_t count)
{
    const txfi_file_name *holders[TXF_MAP_ROLE_COUNT] = {0};
    for (const txfi_file_name *name = names; name < names + count; name++) {
        txf_map_role part = txf_map_role_part(name->roles[0]);
        if (!name->convincing || part == TXF_MAP_MASK)
            continue;
        if (holders[part] && holders[part]->asset != name->asset)
            return true;
        holders[part] = name;
    }
    return false;
}

static txf_result add_each_asset(txf_map_sets *self, txf_image_file first, txfi_file_name *names, uint32_t count)
{
    qsort(names, count, sizeof *names, compare_assets);
    txf_result result = TXF_OK;
    for (uint32_t start = 0, end = 0; start < count && result == TXF_OK; start = end) {
        const txfi_file_name *telling = NULL;
        for (; end < count && names[end].asset == names[start].asset; end++)
            telling = !telling && names[end].convincing ? &names[end] : telling;
        if (telling) {
            char asset[TXFI_ASSET_NAME_SIZE];
            txfi_name_asset(telling, asset);
            result = add_set(self, name_set(self, first, asset), NULL, names + start, end - start);
        }
    }
    return result;
}

// Every download from some sites has its maps in "textures", and their packs would replace one another.
static const char *name_whole_folder(txf_map_sets *self, txf_image_file first, const txfi_file_name *names,
                                     uint32_t count)
{
    const char *name = name_set(self, first, "");
    if (!name || strcasecmp(name, "textures") != 0)
        return name;
    char asset[TXFI_ASSET_NAME_SIZE] = "";
    for (uint32_t i = 0; i < count && !*asset; i++)
        if (names[i].convincing)
            txfi_name_asset(&names[i], asset);
    return *asset ? txfi_strings_copy(&self->strings, &self->desc.allocator, asset) : name;
}

static bool ends_in_path(const char *path, const char *end)
{
    size_t length = strlen(path), tail = strlen(end);
    return tail <= length && strcmp(path + length - tail, end) == 0 &&
           (tail == length || path[length - tail - 1] == '/');
}

// Takes the files that overrides name out of `names`, and gives each override its path. Returns how many are left.
static uint32_t match_overrides(const txf_map_sets *self, txfi_file_name *names, uint32_t count, txf_map *overrides)
{
    for (txf_map *override = overrides; override < overrides + self->desc.override_count; override++) {
        uint64_t version = txfi_file_version(override->path);
        uint32_t found = 0;
        while (found < count && !ends_in_path(names[found].path, override->path))
            found++;
        for (uint32_t i = 0; found == count && version != 0 && i < count; i++)
            found = txfi_file_version(names[i].path) == version ? i : count;
        if (found < count) {
            override->path = names[found].path;
            memmove(names + found, names + found + 1, (--count - found) * sizeof *names);
        }
    }
    return count;
}

static txf_result add_group_with(txf_map_sets *self, group files, txfi_file_name *names, txf_map *overrides)
{
    const txf_map_sets_desc *desc = &self->desc;
    for (uint32_t i = 0; i < files.count; i++)
        names[i].path = files.files[i].path;
    for (uint32_t i = 0; i < desc->override_count; i++) {
        overrides[i] = desc->overrides[i];
        if (!(overrides[i].path = txfi_strings_copy(&self->strings, &desc->allocator, overrides[i].path)))
            return TXF_ERROR_MEMORY;
    }
    if (!txfi_names_read(names, files.count, &desc->allocator))
        return TXF_ERROR_MEMORY;
    uint32_t count = match_overrides(self, names, files.count, overrides);
    uint32_t convincing = 0;
    for (uint32_t i = 0; i < count; i++)
        convincing += names[i].convincing;
    if (convincing < files.least_maps && count == files.count)
        return TXF_OK;
    if (desc->tree && desc->override_count == 0 && has_rivals(names, count))
        return add_each_asset(self, files.files[0], names, count);
    const char *path = overrides[0].path;
    txf_image_file first = files.count > 0 ? files.files[0] : (txf_image_file){path, path + folder_length(path)};
    return add_set(self, name_whole_folder(self, first, names, count), overrides, names, count);
}

static txf_result add_group(txf_map_sets *self, group files)
{
    const txf_allocator *allocator = &self->desc.allocator;
    txfi_file_name *names = txfi_allocate(allocator, (size_t)files.count + 1, sizeof *names);
    txf_map *overrides = txfi_allocate_zeroed(allocator, (size_t)self->desc.override_count + 1, sizeof *overrides);
    txf_result result = names && overrides ? add_group_with(self, files, names, overrides) : TXF_ERROR_MEMORY;
    txfi_release(allocator, names);
    txfi_release(allocator, overrides);
    return result;
}

static txf_result scan(txf_map_sets *self, bool flat, txf_scan_stats *stats)
{
    static const char *const passed_over[] = {"*.tar", "*.tar.gz", "*.tgz"};
    const size_t own = sizeof passed_over / sizeof *passed_over;
    const txf_map_sets_desc *desc = &self->desc;
    const char **exclude = txfi_allocate(&desc->allocator, own + desc->exclude.count, sizeof *exclude);
    for (size_t i = 0; exclude && i < own + desc->exclude.count; i++)
        exclude[i] = i < own ? passed_over[i] : desc->exclude.words[i - own];
    txf_scan_desc search = {.struct_size = sizeof search,
                            .paths = desc->paths,
                            .include = desc->include,
                            .exclude = {exclude, own + desc->exclude.count},
                            .flat = flat,
                            .allocator = desc->allocator,
                            .log = desc->log};
    txf_scan_destroy(self->scan);
    self->scan = NULL;
    txf_result result = exclude ? txf_scan_create(&search, &self->scan) : TXF_ERROR_MEMORY;
    txfi_release(&desc->allocator, (void *)exclude);
    if (result != TXF_OK)
        return result;
    while (txf_scan_step(self->scan) != TXF_STEP_DONE)
        continue;
    txf_scan_get_stats(self->scan, stats);
    self->unreadable = stats->missing + stats->unreadable;
    return stats->result;
}

static int compare_folders(const char *first, const char *second)
{
    size_t length = folder_length(first), other = folder_length(second);
    return length != other ? (length > other) - (length < other) : memcmp(first, second, length);
}

static int compare_files(const void *a, const void *b)
{
    const char *first = ((const txf_image_file *)a)->path, *second = ((const txf_image_file *)b)->path;
    int order = compare_folders(first, second);
    return order != 0 ? order : strcmp(first, second);
}

// One map at the top could be a preview or a banner, with the materials below it.
typedef enum search { SEARCH_TOP, SEARCH_FOLDERS, SEARCH_TOP_REGARDLESS } search;

static txf_result look(txf_map_sets *self, search how)
{
    txf_scan_stats stats = {0};
    txf_result result = scan(self, how != SEARCH_FOLDERS, &stats);
    if (result != TXF_OK || (how != SEARCH_FOLDERS && self->unreadable > 0))
        return result != TXF_OK ? result : TXF_ERROR_IO;
    txf_image_file *files = txfi_allocate(&self->desc.allocator, (size_t)stats.images + 1, sizeof *files);
    if (!files)
        return TXF_ERROR_MEMORY;
    for (uint32_t i = 0; i < stats.images; i++)
        files[i] = txf_scan_file(self->scan, i);
    qsort(files, stats.images, sizeof *files, compare_files);
    if (how != SEARCH_FOLDERS && stats.images + self->desc.override_count > 0)
        result = add_group(self, (group){files, stats.images, how == SEARCH_TOP ? 2 : 0});
    for (uint32_t start = 0, end = 0; how == SEARCH_FOLDERS && start < stats.images && result == TXF_OK; start = end) {
        while (end < stats.images && compare_folders(files[start].path, files[end].path) == 0)
            end++;
        result = add_group(self, (group){files + start, end - start, 1});
    }
    txfi_release(&self->desc.allocator, files);
    return result;
}

static int compare_sets(const void *a, const void *b)
{
    return strcmp(((const owned_set *)a)->set.name, ((const owned_set *)b)->set.name);
}

static txf_result check_sets(txf_map_sets *self)
{
    const txf_map_sets_desc *desc = &self->desc;
    const char *where = desc->paths.count > 0 ? desc->paths.words[0] : "";
    if (self->count == 0) {
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: there is no material here", where);
        return TXF_ERROR_ARGUMENT;
    }
    if (self->count > 1 && desc->override_count > 0) {
        txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: --map is for one material, and there are %u here", where,
                 self->count);
        return TXF_ERROR_ARGUMENT;
    }
    qsort(self->sets, self->count, sizeof *self->sets, compare_sets);
    for (owned_set *each = self->sets + 1; each < self->sets + self->count; each++) {
        if (each->set.result == TXF_OK && compare_sets(each - 1, each) == 0) {
            txfi_log(&desc->log, TXF_MESSAGE_SETUP, "%s: another material is called %s too", each->set.maps[0].path,
                     each->set.name);
            each->set.result = TXF_ERROR_ARGUMENT;
        }
    }
    return TXF_OK;
}

static txf_result find(txf_map_sets *self)
{
    const txf_map_sets_desc *desc = &self->desc;
    for (size_t i = 0; i < desc->paths.count; i++) {
        struct stat there;
        self->folder_count += stat(desc->paths.words[i], &there) == 0 && S_ISDIR(there.st_mode);
    }
    txf_result result = TXF_OK;
    if (self->folder_count == 1 && !desc->tree)
        result = look(self, SEARCH_TOP);
    if (result == TXF_OK && self->count == 0 && self->folder_count > 0)
        result = look(self, SEARCH_FOLDERS);
    if (result == TXF_OK && self->count == 0 && self->folder_count <= 1)
        result = look(self, SEARCH_TOP_REGARDLESS);
    return result == TXF_OK ? check_sets(self) : result;
}

txf_result txf_map_sets_find(const txf_map_sets_desc *desc, txf_map_sets **out)
{
    *out = NULL;
    desc = TXFI_WHOLE_DESC(txf_map_sets_desc, desc);
    if (!desc)
        return TXF_ERROR_ARGUMENT;
    for (const txf_map *override = desc->overrides; override && override < desc->overrides + desc->override_count;
         override++)
        if (!override->path || (txfi_roles_count(override->roles) > 0 && !txfi_roles_are_valid(override->roles)))
            return TXF_ERROR_ARGUMENT;
    txf_map_sets *self = txfi_allocate_zeroed(&desc->allocator, 1, sizeof *self);
    if (!self)
        return TXF_ERROR_MEMORY;
    self->desc = *desc;
    txf_result result = find(self);
    if (result == TXF_OK)
        *out = self;
    else
        txf_map_sets_destroy(self);
    return result;
}

void txf_map_sets_destroy(txf_map_sets *sets)
{
    if (!sets)
        return;
    txf_allocator allocator = sets->desc.allocator;
    for (uint32_t i = 0; i < sets->count; i++)
        txfi_release(&allocator, sets->sets[i].memory);
    txfi_release(&allocator, sets->sets);
    txfi_strings_free(&sets->strings, &allocator);
    txf_scan_destroy(sets->scan);
    txfi_release(&allocator, sets);
}

uint32_t txf_map_sets_count(const txf_map_sets *sets)
{
    return sets->count;
}

const txf_map_set *txf_map_sets_get(const txf_map_sets *sets, uint32_t index)
{
    return &sets->sets[index].set;
}

uint32_t txf_map_sets_unreadable(const txf_map_sets *sets)
{
    return sets->unreadable;
}
