#include "pack/manifest.h"

#include "cli/message.h"
#include "cli/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum column { COLUMN_NAME, COLUMN_ROLE, COLUMN_WRAP, COLUMN_CUTOFF, COLUMN_COUNT } column;

// Each is a list of spellings, in the form that `table_spells` gives.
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
    table_reader table; // First, so that a pointer to it is one to this too.
    manifest *out;
    size_t places[COLUMN_COUNT]; // Counting from 1. 0 if it has no such column.
} reader;

// `count` if there is none.
static size_t find_spelling(const char *text, const char *const *lists, size_t count)
{
    size_t i = 0;
    while (i < count && !table_spells(text, lists[i]))
        i++;
    return i;
}

// A row is the header if it names the textures' column and one more.
static bool try_header(table_reader *table)
{
    reader *self = (reader *)table;
    uint32_t found = 0;
    for (size_t i = 0; i < self->table.cell_count; i++)
        found |= 1U << find_spelling(self->table.cells[i], headings, COLUMN_COUNT);
    found &= (1U << COLUMN_COUNT) - 1;
    if (!(found & 1U << COLUMN_NAME) || found == 1U << COLUMN_NAME)
        return false;
    for (size_t i = 0; i < self->table.cell_count; i++) {
        size_t kind = find_spelling(self->table.cells[i], headings, COLUMN_COUNT);
        if (kind < COLUMN_COUNT && self->places[kind] > 0)
            table_object(&self->table, self->table.cells[i], "means the same as an earlier column; rename one of them");
        else if (kind < COLUMN_COUNT)
            self->places[kind] = i + 1;
        else if (*self->table.cells[i] && found != (1U << COLUMN_COUNT) - 1) // It may be a missing one, mistyped.
            complain("%s:%zu: the column \"%s\" is ignored", self->table.path, self->table.row_line,
                     self->table.cells[i]);
    }
    return true;
}

// Empty for a cell that is missing, or says that it is.
static const char *cell_of(const reader *self, column kind)
{
    size_t place = self->places[kind];
    const char *cell = place > 0 ? table_cell(&self->table, place - 1) : "";
    return kind != COLUMN_NAME && (strcmp(cell, "-") == 0 || table_spells(cell, " n/a na null ")) ? "" : cell;
}

static float read_cutoff(reader *self, const char *cell)
{
    if (!*cell || table_spells(cell, " auto default "))
        return 0;
    if (table_spells(cell, " none no off false "))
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
        table_object(&self->table, cell, "is no cutoff: write a number from 0 to 1, or none");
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
    if (asprintf(&text, "%s%c%s:%zu", name, '\0', self->table.path, self->table.row_line) < 0)
        return false;
    for (char *backslash = text; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    rule.match = text + (strncmp(text, "./", 2) == 0 && text[2] ? 2 : 0);
    rule.origin = strchr(text, '\0') + 1;
    out->texts[out->count] = text;
    out->rules[out->count++] = rule;
    return true;
}

static void read_rule(table_reader *table)
{
    reader *self = (reader *)table;
    const char *name = cell_of(self, COLUMN_NAME), *role = cell_of(self, COLUMN_ROLE),
               *wrap = cell_of(self, COLUMN_WRAP);
    bool is_header = table_spells(name, headings[COLUMN_NAME]) &&
                     (table_spells(role, headings[COLUMN_ROLE]) ||
                      table_spells(cell_of(self, COLUMN_CUTOFF), headings[COLUMN_CUTOFF]));
    if (is_header) // Again, as when two tables are joined.
        return;
    txf_bake_rule rule = {
        .role = *role ? (txf_bake_role)find_spelling(role, roles, TXF_BAKE_ROLE_COUNT) : TXF_BAKE_ROLE_UNSET,
        .wrap = *wrap ? (txf_bake_wrap)find_spelling(wrap, wraps, TXF_BAKE_WRAP_COUNT) : TXF_BAKE_WRAP_UNSET,
        .cutoff = read_cutoff(self, cell_of(self, COLUMN_CUTOFF)),
    };
    if (rule.role == TXF_BAKE_ROLE_COUNT)
        table_object(&self->table, role, "is no role: write colour, data, normal, single or packed");
    if (rule.wrap == TXF_BAKE_WRAP_COUNT)
        table_object(&self->table, wrap, "is no wrap: write repeat, clamp, u or v");
    table_refuse_overflow(table);
    if (!*name && (rule.role || rule.wrap || rule.cutoff != 0))
        table_object(&self->table, name, "is no name: write that of a texture, or * for all");
    else if (*name && !keep_rule(self, name, rule))
        table_object(&self->table, name, "cannot be kept: out of memory");
}

bool manifest_read(const char *path, manifest *out)
{
    *out = (manifest){0};
    reader self = {.table = {path, "name,role,wrap,cutoff", try_header, read_rule, .comments = true}, .out = out};
    return table_read(&self.table);
}

void manifest_free(manifest *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->texts[i]);
    free(table->texts);
    free(table->rules);
    *table = (manifest){0};
}
