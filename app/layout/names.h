// What the pictures' paths say: which folder each is in, and which of them match a filter.
#ifndef NAMES_H
#define NAMES_H

#include "layout/fold.h"
#include "layout/pictures.h"

typedef struct names_folder {
    const char *path;            // That of a picture in it.
    uint32_t length;             // Up to and with the last slash.
    uint32_t shown;              // Where the part starts that tells it from the other folders.
    size_t folded, folded_shown; // In `folder_text`.
} names_folder;

// Zeroed, it is empty.
typedef struct name_index {
    uint32_t count, folder_count;
    uint32_t *folder_of; // By place.
    names_folder *folders;
    folded folder_text;
    struct names_part *parts;
    uint8_t *matches; // By place: 1 if it passes the last filter.
    folded filter;
} name_index;

// These return false if memory runs out.
bool names_index(name_index *index, const pictures *all);
// Sets `matches`. Each word of `filter` must be in the picture's name, or, if it has a slash, anywhere in its path.
bool names_match(name_index *index, const pictures *all, const char *filter);
// Leaves it empty.
void names_free(name_index *index);

// What to call a folder: `*length` bytes. One that holds all the others has its last part.
const char *names_folder_title(const name_index *index, uint32_t folder, uint32_t *length);

#endif
