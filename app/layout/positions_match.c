// Which picture a row means. Each form that a name can take is tried in turn, on the rows that are still unmatched.
#include "layout/positions.h"

#include "cli/message.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>
#include <xxhash.h>

enum { NAMED_STRAYS = 5 };

// As a place: more than one picture has the key.
#define SEVERAL (TXF_NONE - 1)

typedef enum form {
    BY_NAME,
    BY_FILE,      // A path from the working folder, or from the table's.
    BY_ENDING,    // A path from another machine, which ends in the picture's root folder and its name.
    BY_BASE_NAME, // If only one picture has it.
    FORMS,
} form;

typedef struct entry {
    uint64_t key; // 0 if it is vacant.
    uint32_t place;
} entry;

// The last folder that was resolved.
typedef struct resolver {
    char given[PATH_MAX], real[PATH_MAX];
} resolver;

typedef struct matcher {
    entry *entries;
    size_t slots;
    resolver from_here, from_table;
} matcher;

// The same for NFC and NFD, either kind of slash, and any "./" or doubled slash.
static uint64_t key_of(const char *text)
{
    bool plain = true;
    for (const char *at = text; *at; at++)
        plain &= (unsigned char)*at < 0x80;
    char *composed = plain ? NULL : (char *)utf8proc_NFC((const utf8proc_uint8_t *)text);
    uint64_t key = *text == '/';
    for (const char *part = composed ? composed : text; *part;) {
        size_t length = strcspn(part, "/\\");
        if (length > 1 || (length == 1 && *part != '.'))
            key = XXH3_64bits_withSeed(part, length, key);
        part += length + (part[length] != '\0');
    }
    free(composed);
    return key | 1;
}

// The key of the file at `path`, from the folder of `beside`. Links are followed as far as the folders exist.
static uint64_t file_key(resolver *known, const char *beside, const char *path)
{
    char folder[PATH_MAX], whole[2 * PATH_MAX];
    const char *base = basename(path);
    (void)snprintf(folder, sizeof folder, "%s%.*s%.*s", *path == '/' || *beside == '/' ? "" : "./",
                   *path == '/' ? 0 : (int)(basename(beside) - beside), beside, (int)(base - path), path);
    if (strcmp(folder, known->given) != 0) {
        memcpy(known->given, folder, strlen(folder) + 1);
        char *slash = NULL;
        bool found = false;
        while (!(found = realpath(folder, whole) != NULL) && (slash = strrchr(folder, '/')))
            *slash = '\0';
        size_t length = found ? strlen(whole) : 0;
        (void)snprintf(whole + length, sizeof whole - length, "/%s", known->given + (found ? strlen(folder) : 0));
        (void)snprintf(known->real, sizeof known->real, "%.*s", PATH_MAX - 1, whole);
    }
    (void)snprintf(whole, sizeof whole, "%s/%.*s", known->real, PATH_MAX - 1, base);
    return key_of(whole);
}

static uint64_t ending_key(matcher *self, const txf_image_file *file)
{
    char root[PATH_MAX], ending[2 * PATH_MAX];
    (void)snprintf(root, sizeof root, "%.*s", (int)(file->name - file->path), file->path);
    (void)file_key(&self->from_here, "", root);
    char *real = memcpy(root, self->from_here.real, strlen(self->from_here.real) + 1);
    for (size_t length = strlen(real); length > 0 && real[length - 1] == '/';)
        real[--length] = '\0';
    (void)snprintf(ending, sizeof ending, "%s/%.*s", basename(real), PATH_MAX - 1, file->name);
    return key_of(ending);
}

static entry *find(const matcher *self, uint64_t key)
{
    size_t at = (key >> 1) % self->slots;
    while (self->entries[at].key != 0 && self->entries[at].key != key)
        at = (at + 1) % self->slots;
    return &self->entries[at];
}

static uint32_t look_up(const matcher *self, uint64_t key)
{
    const entry *found = find(self, key);
    return found->key != 0 && found->place != SEVERAL ? found->place : TXF_NONE;
}

static void index_pictures(matcher *self, const pictures *all, form kind)
{
    memset(self->entries, 0, self->slots * sizeof *self->entries);
    pictures_cursor cursor = {.all = all, .end = all->count};
    for (const txf_catalog_image *picture; (picture = pictures_next(&cursor));) {
        const txf_image_file *file = &picture->file;
        uint64_t key = kind == BY_FILE     ? file_key(&self->from_here, "", file->path)
                       : kind == BY_ENDING ? ending_key(self, file)
                                           : key_of(kind == BY_NAME ? file->name : basename(file->name));
        entry *found = find(self, key);
        // Of two names that differ only in their Unicode form, the first is meant.
        *found = (entry){key, found->key == 0 ? cursor.next - 1 : kind == BY_NAME ? found->place : SEVERAL};
    }
}

static uint32_t match_row(matcher *self, const positions *table, const char *name, form kind)
{
    uint32_t place = look_up(self, kind == BY_FILE ? file_key(&self->from_here, "", name) : key_of(name));
    if (place == TXF_NONE && kind == BY_FILE)
        place = look_up(self, file_key(&self->from_table, table->path, name));
    while (place == TXF_NONE && kind == BY_ENDING && (name = strpbrk(name, "/\\")))
        place = look_up(self, key_of(++name));
    return place;
}

static void match_rows(matcher *self, positions *table, const pictures *all)
{
    size_t strays = table->count;
    for (size_t i = 0; i < table->count; i++)
        table->rows[i].place = TXF_NONE;
    for (form kind = BY_NAME; kind < FORMS && strays > 0; kind++) {
        index_pictures(self, all, kind);
        for (positions_row *row = table->rows; row < table->rows + table->count; row++) {
            if (row->place == TXF_NONE && table->text[row->name]) {
                row->place = match_row(self, table, table->text + row->name, kind);
                strays -= row->place != TXF_NONE;
            }
        }
    }
}

point *positions_match(positions *table, const pictures *all)
{
    positions *again = table->rows ? NULL : positions_read(table->path);
    if (again)
        *table = *again;
    free(again);
    matcher self = {.slots = (size_t)all->count * 3 / 2 + 1};
    self.entries = calloc(self.slots, sizeof *self.entries);
    if (!self.entries)
        return NULL;
    if (table->rows)
        match_rows(&self, table, all);
    free(self.entries);
    malloc_trim(0); // This is the peak of a wall's memory, so nothing freed may add to it.
    point *points = calloc((size_t)all->count + 1, sizeof *points);
    if (!points)
        return NULL;
    for (uint32_t place = 0; place < all->count; place++)
        points[place].x = (double)NAN;
    table->repeated = 0;
    for (const positions_row *row = table->rows; row && row < table->rows + table->count; row++) {
        if (row->place == TXF_NONE || isnan(row->at.x))
            continue;
        if (isnan(points[row->place].x))
            points[row->place] = row->at;
        else
            table->repeated++;
    }
    return points;
}

bool positions_report(const positions *table)
{
    size_t strays = 0, used = 0;
    for (const positions_row *row = table->rows; row < table->rows + table->count; row++) {
        used += row->place != TXF_NONE && !isnan(row->at.x);
        if (row->place == TXF_NONE && strays++ < NAMED_STRAYS)
            complain("%s:%u: no one picture is called \"%s\"", table->path, row->line, table->text + row->name);
    }
    if (strays > 0)
        complain("%s: %zu of %zu rows match%s no picture", table->path, strays, table->count, strays == 1 ? "es" : "");
    if (table->repeated > 0)
        complain("%s: rows left out because an earlier one places their picture: %u", table->path, table->repeated);
    return used > 0 ||
           complain("%s: no row places a picture. A name is the path below the folder that is shown", table->path);
}
