// An archive's files as unpacking it would leave them: a later entry replaces an earlier one of its name, and a link
// stands for its target. No call takes time in proportion to their number but the last. One thread at a time.
#ifndef TXFI_MEMBERS_H
#define TXFI_MEMBERS_H

#include "pack/tar.h"

enum { TXFI_MAX_MEMBERS = 1 << 26 };

typedef struct txfi_member {
    txfi_tar_entry entry;
    struct txfi_member *next; // In the order in which the names first came.
    struct txfi_member *children[2];
} txfi_member;

// Start it zeroed but for the allocator.
typedef struct txfi_members {
    const txf_allocator *allocator;
    txfi_member *first, *last;
    struct txfi_member_slab *slab;
    size_t slab_used;
    uint32_t count;
} txfi_members;

// Copies the entry. TXF_ERROR_LIMIT past TXFI_MAX_MEMBERS names.
txf_result txfi_members_add(txfi_members *members, const txfi_tar_entry *entry);
// The file that a member stands for, once all are added. NULL for a link that leads to no file of this archive: pass
// over it.
const txfi_tar_entry *txfi_members_resolve(const txfi_members *members, const txfi_member *member);
// NULL if there is none.
const txfi_member *txfi_members_find(const txfi_members *members, const char *name);
void txfi_members_finish(txfi_members *members);

#endif
