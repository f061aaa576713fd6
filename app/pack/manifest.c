#include "pack/manifest.h"

#include "cli/message.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CELLS = 256, MAX_COMPLAINTS = 20 };

typedef enum column { COLUMN_NAME, COLUMN_ROLE, COLUMN_WRAP, COLUMN_CUTOFF, COLUMN_COUNT } column;

// Each is a list of spellings, in the form that `is_spelled` gives.
static const char *const headings[COLUMN_COUNT] = {
    [COLUMN_NAME] = " name file filename path filepath texture texturename image match pattern glob ",
    [COLUMN_ROLE] = " role type usage kind ",
    [COLUMN_WRAP] = " wrap wrapmode wrapping tiling ",
    [COLUMN_CUTOFF] = " cutoff alphacutoff alphatest ",
};
static const char *const roles[TXF_BAKE_ROLE_COUNT] = {
    [TXF_BAKE_ROLE_UNSET] = " auto default ",
    [TXF_BAKE_COLOUR] = " colour color srgb albedo basecolor basecolour diffuse emissive ",
    [TXF_BAKE_DATA] = " data linear raw noncolor orm arm ",
    [TXF_BAKE_NORMAL] = " normal normals normalmap ",
    [TXF_BAKE_SINGLE] = " single onechannel grey gray greyscale grayscale roughness metallic height ao occlusion mask ",
    [TXF_BAKE_PACKED] = " packed ",
};
static const char *const wraps[TXF_BAKE_WRAP_COUNT] = {
    [TXF_BAKE_WRAP_UNSET] = " auto default ",
    [TXF_BAKE_CLAMP] = " clamp clamptoedge none no n false off 0 ",
    [TXF_BAKE_REPEAT_U] = " u repeatu horizontal ",
    [TXF_BAKE_REPEAT_V] = " v repeatv vertical ",
    [TXF_BAKE_REPEAT] = " repeat wrap tile uv both yes y true on 1 ",
};

typedef struct reader {
    const char *path;
    manifest *out;
    size_t line, row_line; // That in hand, and that on which the row began.
    char *cells[MAX_CELLS];
    size_t cell_count;
    size_t width;                // Of the header. 0 until it is found.
    size_t places[COLUMN_COUNT]; // Counting from 1. 0 if it has no such column.
    size_t faults;
} reader;

// Case and punctuation do not count.
static bool is_spelled(const char *text, const char *spellings)
{
    char word[40] = " ";
    size_t length = 1;
    for (; *text && length + 2 < sizeof word; text++)
        if (!strchr(" _-", *text))
            word[length++] = (char)tolower((unsigned char)*text);
    word[length] = ' ';
    return !*text && strstr(spellings, word);
}

// `count` if there is none.
static size_t find_spelling(const char *text, const char *const *lists, size_t count)
{
    size_t i = 0;
    while (i < count && !is_spelled(text, lists[i]))
        i++;
    return i;
}

static void object(reader *self, const char *cell, const char *fault)
{
    if (self->faults++ < MAX_COMPLAINTS)
        complain("%s:%zu: \"%s\" %s", self->path, self->row_line, cell, fault);
}

// A row is the header if it names the textures' column and one more. Rows above it are a title.
static void try_header(reader *self)
{
    uint32_t found = 0;
    for (size_t i = 0; i < self->cell_count; i++)
        found |= 1U << find_spelling(self->cells[i], headings, COLUMN_COUNT);
    found &= (1U << COLUMN_COUNT) - 1;
    if (!(found & 1U << COLUMN_NAME) || found == 1U << COLUMN_NAME)
        return;
    self->width = self->cell_count;
    for (size_t i = 0; i < self->cell_count; i++) {
        size_t kind = find_spelling(self->cells[i], headings, COLUMN_COUNT);
        if (kind < COLUMN_COUNT && self->places[kind] > 0)
            object(self, self->cells[i], "means the same as an earlier column; rename one of them");
        else if (kind < COLUMN_COUNT)
            self->places[kind] = i + 1;
        else if (*self->cells[i] && found != (1U << COLUMN_COUNT) - 1) // It may be a missing one, mistyped.
            complain("%s:%zu: the column \"%s\" is ignored", self->path, self->row_line, self->cells[i]);
    }
}

// Empty for a cell that is missing, or says that it is.
static const char *cell_of(const reader *self, column kind)
{
    size_t place = self->places[kind];
    const char *cell = place > 0 && place <= self->cell_count ? self->cells[place - 1] : "";
    return kind != COLUMN_NAME && (strcmp(cell, "-") == 0 || is_spelled(cell, " n/a na null ")) ? "" : cell;
}

static float read_cutoff(reader *self, const char *cell)
{
    if (!*cell || is_spelled(cell, " auto default "))
        return 0;
    if (is_spelled(cell, " none no off false "))
        return TXF_BAKE_NO_CUTOFF;
    // No cutoff has thousands, so a comma is a decimal mark.
    char number[64] = "", *end = NULL;
    bool fits = snprintf(number, sizeof number, "%s", cell) < (int)sizeof number;
    if (strchr(number, ','))
        *strchr(number, ',') = '.';
    double value = strtod(number, &end);
    const char *rest = end + strspn(end, " ");
    value /= *rest == '%' ? 100 : 1;
    if (!fits || end == number || rest[*rest == '%'] != '\0' || !(value >= 0 && value <= 1))
        object(self, cell, "is no cutoff: write a number from 0 to 1, or none");
    return value > 0 ? (float)value : TXF_BAKE_NO_CUTOFF;
}

static bool keep_rule(reader *self, const char *name, txf_bake_rule rule)
{
    manifest *out = self->out;
    if ((out->count & (out->count + 1)) == 0) {
        txf_bake_rule *rules = reallocarray(out->rules, 2 * out->count + 1, sizeof *rules);
        out->rules = rules ? rules : out->rules;
        char **texts = reallocarray(out->texts, 2 * out->count + 1, sizeof *texts);
        out->texts = texts ? texts : out->texts;
        if (!rules || !texts)
            return false;
    }
    char *text = NULL;
    if (asprintf(&text, "%s%c%s:%zu", name, '\0', self->path, self->row_line) < 0)
        return false;
    for (char *backslash = text; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    rule.match = text + (strncmp(text, "./", 2) == 0 && text[2] ? 2 : 0);
    rule.origin = strchr(text, '\0') + 1;
    out->texts[out->count] = text;
    out->rules[out->count++] = rule;
    return true;
}

static void read_rule(reader *self)
{
    const char *name = cell_of(self, COLUMN_NAME), *role = cell_of(self, COLUMN_ROLE),
               *wrap = cell_of(self, COLUMN_WRAP);
    bool is_header =
        is_spelled(name, headings[COLUMN_NAME]) &&
        (is_spelled(role, headings[COLUMN_ROLE]) || is_spelled(cell_of(self, COLUMN_CUTOFF), headings[COLUMN_CUTOFF]));
    if (is_header) // Again, as when two tables are joined.
        return;
    txf_bake_rule rule = {
        .role = *role ? (txf_bake_role)find_spelling(role, roles, TXF_BAKE_ROLE_COUNT) : TXF_BAKE_ROLE_UNSET,
        .wrap = *wrap ? (txf_bake_wrap)find_spelling(wrap, wraps, TXF_BAKE_WRAP_COUNT) : TXF_BAKE_WRAP_UNSET,
        .cutoff = read_cutoff(self, cell_of(self, COLUMN_CUTOFF)),
    };
    if (rule.role == TXF_BAKE_ROLE_COUNT)
        object(self, role, "is no role: write colour, data, normal, single or packed");
    if (rule.wrap == TXF_BAKE_WRAP_COUNT)
        object(self, wrap, "is no wrap: write repeat, clamp, u or v");
    for (size_t i = self->width; i < self->cell_count; i++)
        if (*self->cells[i] && *self->cells[i] != '#')
            object(self, self->cells[i], "is past the last column; put a cell that holds a separator in quotes");
    if (!*name && (rule.role || rule.wrap || rule.cutoff != 0))
        object(self, name, "is no name: write that of a texture, or * for all");
    else if (*name && !keep_rule(self, name, rule))
        object(self, name, "cannot be kept: out of memory");
}

// Spreadsheets and web pages leave no-break spaces around what is pasted.
static char *copy_trimmed(const char *text, size_t size)
{
    for (size_t before = size + 1; size < before;) {
        before = size;
        size_t head = size > 0 && isspace((unsigned char)*text)      ? 1
                      : size > 1 && memcmp(text, "\xc2\xa0", 2) == 0 ? 2
                                                                     : 0;
        text += head;
        size -= head;
        size -= size > 0 && isspace((unsigned char)text[size - 1])        ? 1
                : size > 1 && memcmp(text + size - 2, "\xc2\xa0", 2) == 0 ? 2
                                                                          : 0;
    }
    return strndup(text, size);
}

static void on_cell(void *text, size_t size, void *user)
{
    reader *self = user;
    char *cell = self->cell_count < MAX_CELLS ? copy_trimmed(size > 0 ? text : "", size) : NULL;
    if (cell)
        self->cells[self->cell_count++] = cell;
    else if (size > 0 && self->width > 0)
        object(self, self->cells[0], "starts a row that is too long");
}

static void on_row(int ending, void *user)
{
    (void)ending;
    reader *self = user;
    if (self->cell_count > 0 && self->width > 0)
        read_rule(self);
    else if (self->cell_count > 0)
        try_header(self);
    while (self->cell_count > 0)
        free(self->cells[--self->cell_count]);
    self->row_line = 0;
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

// A line at a time, to know their numbers.
static void parse(reader *self, const char *text, unsigned char separator)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_space_func(&parser, is_blank);
    self->line = self->row_line = 0;
    bool sound = true;
    while (*text && sound) {
        size_t length = strcspn(text, "\r\n");
        length += strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0';
        self->line++;
        if (self->row_line > 0 || text[strspn(text, " ")] != '#') {
            self->row_line = self->row_line > 0 ? self->row_line : self->line;
            sound = csv_parse(&parser, text, length, on_cell, on_row, self) == length;
        }
        text += length;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI); // A quote inside a name is harmless, but not an open one.
    if ((!sound || csv_fini(&parser, on_cell, on_row, self) != 0) && self->width > 0)
        object(self, "\"", "opens a cell, and nothing closes it");
    while (self->cell_count > 0)
        free(self->cells[--self->cell_count]);
    csv_free(&parser);
}

// NULL after a message.
static char *read_text(const char *path)
{
    FILE *file = fopen(path, "rb");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
    bool sound = size > 0 && text[size - 1] != '\0';
    if (size > 0 && !sound)
        complain("%s: this is not text in UTF-8; save it as \"CSV UTF-8\"", path);
    else if (!sound)
        complain("%s: %s", path, file && feof(file) ? "the file is empty" : strerror(errno));
    if (file)
        (void)fclose(file);
    if (sound)
        return text;
    free(text);
    return NULL;
}

bool manifest_read(const char *path, manifest *out)
{
    *out = (manifest){0};
    char *text = read_text(path);
    if (!text)
        return false;
    reader self = {.path = path, .out = out};
    for (const char *separator = ",;\t|"; *separator && self.width == 0; separator++)
        parse(&self, text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), (unsigned char)*separator);
    free(text);
    if (self.width == 0)
        return complain("%s:1: a manifest starts with the names of its columns, such as: name,role,wrap,cutoff", path);
    return self.faults == 0;
}

void manifest_free(manifest *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->texts[i]);
    free(table->texts);
    free(table->rules);
    *table = (manifest){0};
}
