// --positions: a table of names and coordinates, and which picture each row means.
#ifndef POSITIONS_H
#define POSITIONS_H

#include "layout/camera.h"
#include "layout/pictures.h"

typedef struct positions_row {
    point at;    // NaN if a cell is empty, or says that it is.
    size_t name; // In `text`.
    uint32_t line;
    uint32_t place; // As of the last match. TXF_NONE if it means no picture.
} positions_row;

typedef struct positions {
    const char *path;
    bool is_file; // It can be read again, as a pipe cannot.
    positions_row *rows;
    size_t count, capacity;
    char *text;
    size_t text_size, text_capacity;
    uint32_t repeated; // As of the last match: rows for a picture that an earlier one has placed.
} positions;

// NULL after a message.
positions *positions_read(const char *path);
// NULL is allowed.
void positions_free(positions *table);

// Frees the rows of a file, which for a million pictures take 70 MB. The next match reads it again, and has no rows if
// that fails.
void positions_release(positions *table);

// The coordinates by place, NaN where there are none. Free them. NULL if memory runs out.
point *positions_match(positions *table, const pictures *all);
// Tells the user of the rows that the last match could not use. False if that is all of them.
bool positions_report(const positions *table);

#endif
