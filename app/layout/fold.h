// Text with its case and its accents taken away, so that "ÉTÉ", "été" and "ete" compare equal.
#ifndef FOLD_H
#define FOLD_H

#include <stdbool.h>
#include <stddef.h>

// Zeroed, it is empty. Free `bytes`.
typedef struct folded {
    char *bytes; // Ends in a zero, which `size` does not count.
    size_t size, capacity;
} folded;

// Bytes that are not UTF-8 stay as they are. False if memory runs out.
bool fold_append(folded *out, const char *text, size_t size);

#endif
