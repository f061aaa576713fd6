// Folders for a group's files.
#ifndef SCRATCH_H
#define SCRATCH_H

#include <stdbool.h>

// Leaves room in a path for the names of its files.
enum { SCRATCH_PATH_SIZE = 4000 };

// Makes a new one in $TMPDIR, or else in `parent`. False after a message.
bool scratch_make(const char *parent, char folder[SCRATCH_PATH_SIZE]);
// With all that is in it.
void scratch_remove(const char *folder);

#endif
