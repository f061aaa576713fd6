// Reading the table. positions_match.c finds its pictures.
#include "layout/positions.h"

#include "cli/message.h"
#include "cli/table.h"
#include "layout/list.h"

#include <malloc.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { COLUMN_NAME, COLUMN_X, COLUMN_Y, COLUMN_COUNT };

// The spellings of each column's heading, the surest first.
enum { RANKS = 3 };
static const char *const headings[COLUMN_COUNT][RANKS] = {
    [COLUMN_NAME] = {" name ", " filename file path filepath image imagename imagepath ", "  unnamed:0 "},
    [COLUMN_X] = {" x ", " umap1 tsne1 pc1 umapx tsnex ", ""},
    [COLUMN_Y] = {" y ", " umap2 tsne2 pc2 umapy tsney ", ""},
};

// A number such as 1,234 or 1.234. Only the rest of the file can tell whether its mark is for thousands.
typedef struct doubt {
    size_t row;
    int column;
    char mark;
} doubt;

typedef struct reader {
    table_reader table; // First, so that a pointer to it is one to this too.
    positions *out;
    size_t columns[COLUMN_COUNT];
    bool decimal_point, decimal_comma; // A number has shown beyond doubt that the file uses it.
    doubt *doubts;
    size_t doubt_count, doubt_capacity;
} reader;

// `cell_count` if there is none.
static size_t find_column(const table_reader *table, int column)
{
    for (int rank = 0; rank < RANKS; rank++)
        for (size_t i = 0; i < table->cell_count; i++)
            if (table_spells(table->cells[i], headings[column][rank]))
                return i;
    return table->cell_count;
}

static bool take_header(table_reader *table)
{
    reader *self = (reader *)table;
    for (int column = 0; column < COLUMN_COUNT; column++)
        if ((self->columns[column] = find_column(table, column)) == table->cell_count)
            return false;
    for (int column = 0; column < COLUMN_COUNT; column++)
        for (size_t i = self->columns[column] + 1; i < table->cell_count; i++)
            if (table_spells(table->cells[i], headings[column][0]))
                table_object(table, table->cells[i], "heads two columns; rename one of them");
    return true;
}

static bool means_nothing(const char *cell)
{
    return table_spells(cell, "  nan na n/a #n/a #div/0! #value! #num! <na> null none inf +inf infinity ");
}

// In bytes, or 0 if `text` starts with nothing that can part thousands.
static size_t separator_length(const char *text)
{
    static const char *const separators[] = {".", ",", "'", " ", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        if (strncmp(text, separators[i], strlen(separators[i])) == 0)
            return strlen(separators[i]);
    return 0;
}

// Copies a number in C's form: without the marks between thousands, and with a plain minus. Returns the decimal mark.
static char tidy_number(const char *cell, char *out, size_t size)
{
    const char *dot = strrchr(cell, '.'), *comma = strrchr(cell, ',');
    const char *mark = !dot || (comma && comma > dot) ? comma : dot;
    mark = mark && strchr(cell, *mark) == mark ? mark : NULL;
    for (char *end = out + size - 1; *cell && out < end; cell++) {
        size_t separator = separator_length(cell);
        if (strncmp(cell, "−", strlen("−")) == 0) {
            *out++ = '-';
            cell += strlen("−") - 1;
        } else if (cell != mark && separator > 0 && strspn(cell + separator, "0123456789") == 3) {
            cell += separator - 1;
        } else {
            *out++ = (char)(cell == mark ? '.' : *cell);
        }
    }
    *out = '\0';
    return (char)(mark ? *mark : '\0');
}

static bool could_be_thousands(const char *cell, char mark)
{
    cell += *cell == '-';
    size_t digits = strspn(cell, "0123456789");
    return *cell != '0' && digits >= 1 && digits <= 3 && cell[digits] == mark &&
           strspn(cell + digits + 1, "0123456789") == 3 && cell[digits + 4] == '\0';
}

static double read_number(reader *self, int column)
{
    const char *cell = table_cell(&self->table, self->columns[column]);
    char number[400], *end = NULL;
    char mark = tidy_number(cell, number, sizeof number);
    double value = strtod(number, &end);
    if (end == number || *end != '\0' || !(fabs(value) < 1e150)) {
        if (!means_nothing(cell))
            table_object(&self->table, cell, "is no coordinate: write a number, or leave the cell empty");
        return (double)NAN;
    }
    if (!mark || !could_be_thousands(cell, mark)) {
        self->decimal_point |= mark == '.';
        self->decimal_comma |= mark == ',';
    } else if (LIST_RESERVE(&self->doubts, &self->doubt_capacity, self->doubt_count + 1)) {
        self->doubts[self->doubt_count++] = (doubt){self->out->count, column, mark};
    } else {
        table_object(&self->table, cell, "cannot be kept: out of memory");
    }
    return value;
}

static void take_row(table_reader *table)
{
    reader *self = (reader *)table;
    positions *out = self->out;
    const char *name = table_cell(table, self->columns[COLUMN_NAME]), *x = table_cell(table, self->columns[COLUMN_X]);
    // Empty rows, and the header again, as when two tables are joined.
    if ((!*name && !*x) || table_spells(x, headings[COLUMN_X][0]) || table_spells(x, headings[COLUMN_X][1]))
        return;
    point at = {read_number(self, COLUMN_X), read_number(self, COLUMN_Y)};
    table_refuse_overflow(table);
    size_t size = strlen(name) + 1;
    if (!LIST_RESERVE(&out->rows, &out->capacity, out->count + 1) ||
        !LIST_RESERVE(&out->text, &out->text_capacity, out->text_size + size)) {
        table_object(table, name, "cannot be kept: out of memory");
        return;
    }
    memcpy(out->text + out->text_size, name, size);
    at.x = isnan(at.y) ? at.y : at.x;
    out->rows[out->count++] = (positions_row){at, out->text_size, (uint32_t)table->row_line, TXF_NONE};
    out->text_size += size;
}

static bool settle_doubts(const reader *self)
{
    for (const doubt *each = self->doubts; each && each < self->doubts + self->doubt_count; each++) {
        positions_row *row = &self->out->rows[each->row];
        double *value = each->column == COLUMN_X ? &row->at.x : &row->at.y;
        bool comma = each->mark == ',';
        if (comma ? self->decimal_comma : self->decimal_point)
            continue;
        if (comma ? self->decimal_point : self->decimal_comma)
            *value = round(*value * 1000);
        else if (comma && self->table.separator == ',')
            return complain(
                "%s:%u: \"%.0f,%03.0f\" may have thousands or decimals; save the numbers with no thousands separator",
                self->out->path, row->line, trunc(*value), fabs(fmod(*value, 1)) * 1000);
    }
    return true;
}

positions *positions_read(const char *path)
{
    reader self = {.table = {.path = path, .header = take_header, .row = take_row, .example = "name,x,y"}};
    self.out = calloc(1, sizeof *self.out);
    if (!self.out) {
        complain("out of memory");
        return NULL;
    }
    struct stat status;
    self.out->path = path;
    self.out->is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    bool sound = table_read(&self.table) && settle_doubts(&self) &&
                 (self.out->count > 0 || complain("%s: there are no rows below the header", path));
    free(self.doubts);
    if (!sound)
        positions_free(self.out);
    return sound ? self.out : NULL;
}

void positions_release(positions *table)
{
    if (!table->is_file || !table->rows)
        return;
    free(table->rows);
    free(table->text);
    *table = (positions){.path = table->path, .is_file = true};
    malloc_trim(0); // And the room in which they were matched.
}

void positions_free(positions *table)
{
    if (!table)
        return;
    free(table->rows);
    free(table->text);
    free(table);
}
