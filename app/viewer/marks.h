// The pictures that the user has marked. Functions that return false have said why.
#ifndef MARKS_H
#define MARKS_H

#include "wall/wall.h"

// Zeroed, there are none.
typedef struct marks {
    bool *flags; // For the shelf's places, and then the catalog's indices, which outlast a change of places.
    size_t size, capacity;
    uint32_t count;
} marks;

// Both take TXF_NONE.
bool marks_has(const marks *set, const wall *scene, uint32_t place);
bool marks_set(marks *set, const wall *scene, uint32_t place, bool marked);

// The place of the next marked picture from `*cursor` on, which starts at 0. TXF_NONE at the end.
uint32_t marks_next(const marks *set, const wall *scene, size_t *cursor);
// Their places, in order and ending in TXF_NONE, for the caller to free. NULL if memory runs out.
uint32_t *marks_places(const marks *set, const wall *scene);
// Their paths, in the order of their names. Free `out->words`.
bool marks_paths(const marks *set, wall *scene, word_list *out);
// Each on a line, or ended by NUL. A path that would read as two lines is left out, and is a failure.
bool marks_print(const word_list *paths, bool null, FILE *stream);

void marks_free(marks *set);

#endif
