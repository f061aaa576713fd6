// The path "-": a list of paths on standard input.
#ifndef LISTED_H
#define LISTED_H

#include "cli/options.h"

// Puts the list in place of each "-". Paths end at a NUL if there is any, and otherwise at the end of a line.
// False after a message.
bool listed_expand(settings *given, FILE *input);

#endif
