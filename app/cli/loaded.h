// Libraries that are loaded when they are first needed.
#ifndef LOADED_H
#define LOADED_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

// Sets the function pointer at `member`. ISO C has no cast for that.
static inline bool loaded_function(void *library, const char *name, void *member)
{
    void *function = dlsym(library, name);
    memcpy(member, &function, sizeof function);
    return function != NULL;
}

#endif
