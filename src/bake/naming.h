// What a texture's name says of it. docs/baking.md lists the words.
#ifndef TXFI_NAMING_H
#define TXFI_NAMING_H

#include "bake/treatment.h"

// The materials among some names: maps that differ only in their last word. Zeroed, it is empty.
typedef struct txfi_materials {
    struct txfi_map_name *names;
    uint32_t count, capacity;
} txfi_materials;

// False if memory runs out.
bool txfi_materials_add(txfi_materials *materials, const txf_allocator *allocator, const char *name);
// After the last name is added.
void txfi_materials_settle(txfi_materials *materials);
void txfi_materials_free(txfi_materials *materials, const txf_allocator *allocator);

// Whether it ends in a word for a map, with too little else to go by.
bool txfi_name_is_doubtful(const txfi_materials *materials, const char *name);
// All but `max_size`.
txfi_intent txfi_intent_of_name(const txfi_materials *materials, const char *name);

#endif
