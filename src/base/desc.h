// Descriptors that begin with `struct_size`. A field is only ever appended, starts at or past the earlier sizeof, and
// has zero as its default, so a program that was built with an older header goes on working.
#ifndef TXFI_DESC_H
#define TXFI_DESC_H

#include <stddef.h>

// Lays the caller's descriptor over `zeroed`, and returns that. NULL leaves every field at its default.
// Returns NULL, and says why on standard error, if `struct_size` is not one that this or an older header gives.
const void *txfi_whole_desc(const void *given, void *zeroed, size_t size);

// The copy lasts until the end of the enclosing block.
#define TXFI_WHOLE_DESC(type, given) ((const type *)txfi_whole_desc(given, &(type){0}, sizeof(type)))

#endif
