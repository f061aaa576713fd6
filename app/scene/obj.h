// What the readers of OBJ and MTL files share.
#ifndef OBJ_H
#define OBJ_H

#include "scene/draft.h"

#define OBJ_BLANKS " \t\f\v"

// A copy that can be cut into lines.
char *obj_text(draft *self, span file, const char *path);
// Returns its first word, and sets `*rest` to the others. NULL after the last line.
char *take_line(char **text, char **rest);
char *take_word(char **rest);
// In any case.
bool is_word(const char *word, const char *keyword);
// Without its quotes, or a comment after it.
char *unquoted(char *name);

// `names` is the rest of an `mtllib` line.
void mtl_read_libraries(draft *self, char *names);
// One library, which has been read from `path`.
void mtl_parse(draft *self, span file, const char *path);
// Its number in the draft.
uint32_t mtl_use(draft *self, const char *name);

#endif
