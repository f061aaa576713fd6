// Finding the files that a scene mentions, and making textures of its images.
#include "scene/draft.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 1024, SPELLING_BYTES = 32 };

// Where the name on disk is kept for what is called `name` in `folder`, in any case.
static void **spelling_of(draft *self, const char *folder, const char *name)
{
    char *key = draft_print(self, "spelling %s/%s", folder, name);
    for (char *letter = strrchr(key, '/'); *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return draft_named(self, key);
}

static void close_folder(void *listing)
{
    if (*(DIR **)listing)
        closedir(*(DIR **)listing);
}

// Once for each folder, however many files are sought in it. Of several spellings, the first by bytes counts.
static void learn_spellings(draft *self, const char *folder)
{
    void **known = draft_named(self, draft_print(self, "folder %s", folder));
    if (*known)
        return;
    DIR **listing = *known = draft_own(self, draft_allocate(self, 1, sizeof(DIR *)), close_folder);
    *listing = opendir(folder);
    for (const struct dirent *entry = NULL; *listing && (entry = readdir(*listing));) {
        self->allowance +=
            3 * strlen(entry->d_name) + strlen(folder) + SPELLING_BYTES; // It is no fault of the scene's.
        void **spelling = spelling_of(self, folder, entry->d_name);
        if (!*spelling || strcmp(entry->d_name, *spelling) < 0)
            *spelling = draft_print(self, "%s", entry->d_name);
    }
    close_folder(listing);
    *listing = NULL;
}

// Gives the last part of `path`, which starts at `part`, the case that it has on disk.
static bool mend_case(draft *self, char *path, char *part)
{
    const char *folder = draft_print(self, "%.*s.", (int)(part - path), path);
    learn_spellings(self, folder);
    const char *spelling = *spelling_of(self, folder, part);
    if (spelling)
        memcpy(part, spelling, strlen(part) + 1);
    return spelling != NULL;
}

static bool exists_in_any_case(draft *self, char *path, size_t start)
{
    bool found = strlen(path) < PATH_MAX - 1;
    for (char *part = path + start; found && *part;) {
        char *end = strchrnul(part, '/'), separator = *end;
        *end = '\0';
        found = end == part || access(path, F_OK) == 0 || mend_case(self, path, part);
        *end = separator;
        part = end + (separator != '\0');
    }
    return found;
}

// What follows the last part that is empty, a drive or made of dots.
static const char *safe_end(const char *path)
{
    const char *end = path;
    for (const char *part = path, *slash = NULL; (slash = strchr(part, '/')); part = slash + 1) {
        if (part + strspn(part, ".") == slash || slash[-1] == ':')
            end = slash + 1;
    }
    return end[strspn(end, ".")] ? end : "image";
}

// So that one file has one spelling: plain slashes, one at a time, and no "./".
static void tidy(char *path)
{
    char *out = path;
    for (const char *at = path; *at; at++) {
        char letter = (char)(*at == '\\' ? '/' : *at);
        bool starts_part = out == path || out[-1] == '/';
        if (starts_part && letter == '.' && (at[1] == '/' || at[1] == '\\'))
            at += strspn(at + 1, "/\\");
        else if (letter != '/' || out == path || !starts_part)
            *out++ = letter;
    }
    *out = '\0';
}

const char *draft_find(draft *self, const char *folder, const char *written, const char **name)
{
    char *wanted = draft_print(self, "%.*s", LONGEST_NAME, written);
    tidy(wanted);
    if (name)
        *name = safe_end(wanted);
    // A path of the author's machine ends as the one here does, so folders are dropped from its start.
    for (const char *rest = wanted; *rest; rest += strcspn(rest, "/"), rest += strspn(rest, "/")) {
        const char *start = *rest == '/' ? "" : folder;
        char *path = draft_print(self, "%s%s", start, rest);
        if (exists_in_any_case(self, path, strlen(start))) {
            if (name)
                *name = safe_end(*rest == '/' ? strrchr(path, '/') : path + strlen(start));
            return path;
        }
    }
    return NULL;
}

static draft_image *add_image(draft *self, const char *name, const char *path, span bytes)
{
    draft_image *image = draft_allocate(self, 1, sizeof *image);
    const scene_source source = {draft_count(self, TABLE_SOURCE_BYTES), (uint32_t)bytes.size, !path};
    *image = (draft_image){name, path, source, TXF_NONE};
    draft_append(self, &self->tables[TABLE_SOURCE_BYTES], bytes.bytes, bytes.size);
    return image;
}

draft_image *draft_image_file(draft *self, const char *folder, const char *written)
{
    const char *name = NULL, *path = draft_find(self, folder, written, &name);
    if (!path)
        path = draft_print(self, "%s%.*s", *written == '/' ? "" : folder, LONGEST_NAME, written);
    draft_spare(self, path);
    void **known = draft_named(self, draft_print(self, "image %s", path));
    if (!*known)
        *known = add_image(self, name, path, (span){path, strlen(path) + 1});
    return *known;
}

draft_image *draft_image_embedded(draft *self, const char *name, span file)
{
    return add_image(self, safe_end(draft_print(self, "%.*s", LONGEST_NAME, name)), NULL, file);
}

uint32_t draft_texture(draft *self, draft_image *image, txf_bake_role role, uint32_t wrap, float cutoff)
{
    cutoff = cutoff > 0 && cutoff <= 1 ? cutoff : 0;
    void **known =
        draft_named(self, draft_print(self, "use %p %d %u %a", (void *)image, (int)role, wrap, (double)cutoff));
    if (*known)
        return *(uint32_t *)*known;
    uint32_t number = draft_count(self, TABLE_TEXTURES);
    *known = memcpy(draft_allocate(self, 1, sizeof number), &number, sizeof number);
    const char *name = image->name;
    for (void **taken = NULL; !taken || *taken != *known;) {
        name = taken ? draft_print(self, "%s~%u", name, number) : name;
        taken = draft_named(self, draft_print(self, "name %s", name));
        *taken = *taken ? *taken : *known;
    }
    image->first = image->first == TXF_NONE ? number : image->first;
    *(scene_texture *)draft_add(self, TABLE_TEXTURES, 1) =
        (scene_texture){draft_count(self, TABLE_STRINGS), image->first, role, wrap, cutoff};
    *(scene_source *)draft_add(self, TABLE_SOURCES, 1) = image->source;
    draft_append(self, &self->tables[TABLE_STRINGS], name, strlen(name) + 1);
    return number;
}
