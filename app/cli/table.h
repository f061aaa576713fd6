// Tables in CSV, as programs and spreadsheets save them: UTF-8, or UTF-16 with its byte order mark, and commas,
// semicolons, tabs or bars between the cells. Rows above the header are a title.
#ifndef TABLE_H
#define TABLE_H

#include <stdbool.h>
#include <stddef.h>

enum { TABLE_MAX_CELLS = 16384 };

// Start it zeroed but for the first five.
typedef struct table_reader {
    const char *path;
    const char *example;                        // Of a header, for the message if there is none.
    bool (*header)(struct table_reader *table); // Whether the row in hand is the header.
    void (*row)(struct table_reader *table);    // For each one after that.
    bool comments;                              // Lines that start with # are left out, even below the header.

    char **cells; // Of the row in hand, trimmed.
    size_t cell_count;
    size_t line, row_line; // That in hand, and that on which the row began.
    size_t long_line;      // Of the last row that had too many cells.
    size_t width;          // Of the header. 0 until it is found.
    char separator;
    size_t faults;
} table_reader;

// False after a message, or if there was an objection.
bool table_read(table_reader *table);

// Empty past the end of the row.
const char *table_cell(const table_reader *table, size_t column);
// Reports a fault in the row in hand: "PATH:LINE: "cell" fault".
void table_object(table_reader *table, const char *cell, const char *fault);
// Objects to cells past the header's last.
void table_refuse_overflow(table_reader *table);

// Whether it is one of `spellings`, each of which has a space on either side. Case and punctuation do not count.
bool table_spells(const char *text, const char *spellings);

#endif
