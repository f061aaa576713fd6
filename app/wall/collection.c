#include "wall/collection.h"

#include "cli/message.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <texflow/images.h>

// Files, or folders that wait to be read. A folder's `name` is where the names of its pictures will start.
typedef struct entry_list {
    picture *entries;
    size_t count, capacity;
} entry_list;

typedef struct file_identity {
    dev_t device;
    ino_t inode;
} file_identity;

typedef struct scan {
    const word_list *include, *exclude;
    entry_list files;
    entry_list folders;
    entry_list links; // To folders. They are read last, so that a picture has its real name if it can.
    void *visited;    // A tree of file_identity.
    uint32_t skipped;
    bool out_of_memory;
} scan;

// Takes `path`, which is NULL if it could not be made.
static void append(scan *state, entry_list *list, char *path, size_t name_start)
{
    if (path && list->count == list->capacity) {
        size_t capacity = list->capacity * 2 + 64;
        picture *entries = reallocarray(list->entries, capacity, sizeof *entries);
        if (entries)
            *list = (entry_list){entries, list->count, capacity};
    }
    if (path && list->count < list->capacity) {
        list->entries[list->count++] = (picture){path, path + name_start};
    } else {
        free(path);
        state->out_of_memory = true;
    }
}

static void free_entries(picture *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(entries[i].path);
    free(entries);
}

static char *join(const char *first, const char *second, const char *third)
{
    char *text = NULL;
    return asprintf(&text, "%s%s%s", first, second, third) < 0 ? NULL : text;
}

// A pattern with a slash is matched from the start of the name, and any other against each part of it.
// Matching a folder matches all that it holds.
static bool matches_any(const word_list *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++) {
        // "trip/" is "trip/*".
        const char *given = patterns->words[i];
        char pattern[PATH_MAX];
        (void)snprintf(pattern, sizeof pattern, "%s%s", given, *given && !*basename(given) ? "*" : "");
        for (const char *part = name; part;) {
            if (fnmatch(pattern, part, FNM_LEADING_DIR) == 0)
                return true;
            part = strchr(pattern, '/') ? NULL : strchr(part, '/');
            part = part ? part + 1 : NULL;
        }
    }
    return false;
}

static void add_file(scan *state, char *path, size_t name_start)
{
    if (path && (matches_any(state->exclude, path + name_start) ||
                 (state->include->count > 0 && !matches_any(state->include, path + name_start))))
        free(path);
    else
        append(state, &state->files, path, name_start);
}

static int compare_identities(const void *left, const void *right)
{
    const file_identity *a = left;
    const file_identity *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static bool identify(const char *path, file_identity *out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *out = (file_identity){status.st_dev, status.st_ino};
    return true;
}

static bool is_file(const char *path, const file_identity *identity)
{
    file_identity other;
    return identify(path, &other) && compare_identities(identity, &other) == 0;
}

static bool is_first_visit(scan *state, const char *folder)
{
    file_identity identity;
    if (!identify(folder, &identity))
        return true; // Opening it will say why.
    if (tfind(&identity, &state->visited, compare_identities))
        return false;
    file_identity *copy = malloc(sizeof *copy);
    if (copy && tsearch(memcpy(copy, &identity, sizeof *copy), &state->visited, compare_identities))
        return true; // NOLINT(clang-analyzer-unix.Malloc): the tree owns it.
    free(copy);
    state->out_of_memory = true;
    return false;
}

// Following such a link would climb out of the folder that was asked for.
static bool leads_to_ancestor(const char *folder, const char *link)
{
    char *inner = realpath(folder, NULL);
    char *target = realpath(link, NULL);
    size_t length = target ? strlen(target) : 0;
    bool above = inner && target && strncmp(inner, target, length) == 0 && (inner[length] == '/' || length == 1);
    free(inner);
    free(target);
    return above;
}

static void add_entry(scan *state, const picture *folder, const struct dirent *entry)
{
    const char *name = entry->d_name;
    if (name[0] == '.' || strcmp(name, "@eaDir") == 0 || strcmp(name, "#recycle") == 0)
        return;
    size_t name_start = (size_t)(folder->name - folder->path);
    char *path = join(folder->path, name, "");
    struct stat status;
    unsigned type = entry->d_type;
    if (path && type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = IFTODT(status.st_mode);

    if (type == DT_DIR) {
        append(state, &state->folders, join(folder->path, name, "/"), name_start);
    } else if (path && type == DT_LNK && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (!leads_to_ancestor(folder->path, path))
            append(state, &state->links, join(folder->path, name, "/"), name_start);
    } else if (txf_images_has_extension(name)) {
        add_file(state, path, name_start);
        return;
    } else {
        state->skipped++;
    }
    free(path);
}

// The folder's path ends in a slash.
static void read_folder(scan *state, const picture *folder)
{
    if (!is_first_visit(state, folder->path))
        return;
    DIR *stream = opendir(folder->path);
    while (stream && !state->out_of_memory) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        add_entry(state, folder, entry);
    }
    if (errno != 0)
        complain("cannot read the folder %s: %s", folder->path, strerror(errno));
    if (stream)
        closedir(stream);
}

static int compare_names(const void *left, const void *right)
{
    const picture *a = left;
    const picture *b = right;
    int order = strverscmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->path, b->path);
}

static void sort_entries(entry_list *list)
{
    if (list->count > 1)
        qsort(list->entries, list->count, sizeof *list->entries, compare_names);
}

// A level at a time and in order, so that a folder that can be reached in two ways always gets the same name.
static void read_folders(scan *state)
{
    while (state->folders.count > 0 || state->links.count > 0) {
        entry_list *waiting = state->folders.count > 0 ? &state->folders : &state->links;
        entry_list level = *waiting;
        *waiting = (entry_list){0};
        sort_entries(&level);
        for (size_t i = 0; i < level.count; i++)
            read_folder(state, &level.entries[i]);
        free_entries(level.entries, level.count);
    }
}

static bool add_root(scan *state, const char *root, bool alone)
{
    struct stat status;
    if (stat(root, &status) != 0)
        return complain("cannot open %s: %s", root, strerror(errno));
    if (!S_ISDIR(status.st_mode)) {
        add_file(state, strdup(root), (size_t)(basename(root) - root));
        return true;
    }
    size_t length = strlen(root);
    while (length > 0 && root[length - 1] == '/')
        length--;
    // Its name may have to go in front, and "." or ".." is no name.
    char *folder = !alone && length > 0 && root[length - 1] == '.' ? realpath(root, NULL) : strndup(root, length);
    char *path = folder ? join(folder, "/", "") : NULL;
    append(state, &state->folders, path, path ? strlen(path) : 0);
    free(folder);
    return true;
}

// Puts one more part of the path in front of the name, if there is one.
static bool lengthen_name(picture *each)
{
    if (each->name == each->path)
        return false;
    do
        each->name--;
    while (each->name > each->path && each->name[-1] != '/');
    return true;
}

// Of a sorted list: drops a file that was given twice, and lengthens the names that clash. True if any name changed.
static bool separate_names(entry_list *files)
{
    picture *all = files->entries;
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        file_identity identity;
        if (kept > 0 && strcmp(all[i].name, all[kept - 1].name) == 0 && identify(all[i].path, &identity) &&
            is_file(all[kept - 1].path, &identity))
            free(all[i].path);
        else
            all[kept++] = all[i];
    }
    files->count = kept;

    bool changed = false;
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && strcmp(all[end].name, all[first].name) == 0)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            changed |= lengthen_name(&all[i]);
    }
    return changed;
}

bool collection_scan(const word_list *paths, const word_list *include, const word_list *exclude, collection *out)
{
    scan state = {.include = include, .exclude = exclude};
    bool found_all = true;
    for (size_t i = 0; i < paths->count; i++)
        found_all &= add_root(&state, paths->words[i], paths->count == 1);
    if (found_all)
        read_folders(&state);
    free_entries(state.folders.entries, state.folders.count);
    tdestroy(state.visited, free);
    do
        sort_entries(&state.files);
    while (separate_names(&state.files));
    *out = (collection){state.files.entries, (uint32_t)state.files.count, state.skipped};
    return state.out_of_memory ? complain("out of memory while looking for images") : found_all;
}

void collection_free(collection *found)
{
    free_entries(found->pictures, found->count);
    *found = (collection){0};
}

uint32_t collection_find(const collection *found, const char *name)
{
    for (uint32_t i = 0; i < found->count; i++) {
        if (strcmp(found->pictures[i].name, name) == 0)
            return i;
    }
    return collection_find_file(found, name);
}

uint32_t collection_find_file(const collection *found, const char *path)
{
    file_identity identity;
    if (!identify(path, &identity))
        return TXF_NONE;
    for (uint32_t i = 0; i < found->count; i++) {
        if (is_file(found->pictures[i].path, &identity))
            return i;
    }
    return TXF_NONE;
}
