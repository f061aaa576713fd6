// The images that a command line names. Nothing else in the command knows how they are found.
#ifndef COLLECTION_H
#define COLLECTION_H

#include "cli/options.h"

typedef struct picture {
    char *path;
    const char *name; // The end of `path`. No two pictures have the same.
} picture;

// In the natural order of their names, whatever the order of the paths or of the entries on disk.
typedef struct collection {
    picture *pictures;
    uint32_t count;
    uint32_t skipped; // Files in folders that have no image extension.
} collection;

// False, after a message, if a path is missing. A folder that cannot be read gets a message, and the scan goes on.
// Free the collection either way.
bool collection_scan(const word_list *paths, const word_list *include, const word_list *exclude, collection *out);
void collection_free(collection *found);

// The picture with this name or, failing that, at this path. TXF_NONE if there is none.
uint32_t collection_find(const collection *found, const char *name);

// The picture that is the same file as `path`, however either is spelt or linked. TXF_NONE if there is none.
uint32_t collection_find_file(const collection *found, const char *path);

#endif
