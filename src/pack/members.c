// Names are found through a tree that branches on the bits of their hashes. Unlike a table, it never stops to grow.
#include "pack/members.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

enum { SLAB_BYTES = 32768, MAX_HOPS = 40 };

typedef struct txfi_member_slab {
    struct txfi_member_slab *previous;
    _Alignas(txfi_member) char bytes[SLAB_BYTES];
} slab;

_Static_assert(SLAB_BYTES > 2 * TXFI_TAR_MAX_NAME + 2, "any name or link fits");

static void *take_room(txfi_members *members, size_t size)
{
    if (!members->slab || size > SLAB_BYTES - members->slab_used) {
        slab *fresh = txfi_allocate(members->allocator, 1, sizeof *fresh);
        if (!fresh)
            return NULL;
        fresh->previous = members->slab;
        members->slab = fresh;
        members->slab_used = 0;
    }
    void *room = members->slab->bytes + members->slab_used;
    members->slab_used += (size + _Alignof(txfi_member) - 1) / _Alignof(txfi_member) * _Alignof(txfi_member);
    return room;
}

static const char *copy_text(txfi_members *members, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size == 1)
        return "";
    void *room = take_room(members, size);
    return room ? memcpy(room, text, size) : NULL;
}

// If there is none, `*vacancy` is where it would go, or NULL if it would be the first.
static txfi_member *look_up(const txfi_members *members, const char *name, txfi_member ***vacancy)
{
    txfi_member *at = members->first;
    *vacancy = NULL;
    for (uint64_t path = XXH3_64bits(name, strlen(name)); at && strcmp(at->entry.name, name) != 0; path >>= 1) {
        *vacancy = &at->children[path & 1];
        at = **vacancy;
    }
    return at;
}

const txfi_member *txfi_members_find(const txfi_members *members, const char *name)
{
    txfi_member **vacancy = NULL;
    return look_up(members, name, &vacancy);
}

txf_result txfi_members_add(txfi_members *members, const txfi_tar_entry *entry)
{
    // A hard link keeps the bytes that its target has now.
    const txfi_member *target = entry->kind == TXFI_ENTRY_HARD_LINK ? txfi_members_find(members, entry->link) : NULL;
    txfi_tar_entry copy = target && entry->result == TXF_OK ? target->entry : *entry;
    if (copy.kind == TXFI_ENTRY_HARD_LINK && copy.result == TXF_OK) {
        copy.result = TXF_ERROR_CORRUPT;
        copy.cause = "it is a link to a file that the archive lacks";
    }
    txfi_member **vacancy = NULL, *member = look_up(members, entry->name, &vacancy);
    if (!member && members->count == TXFI_MAX_MEMBERS)
        return TXF_ERROR_LIMIT;
    copy.name = member ? member->entry.name : copy_text(members, entry->name);
    copy.link = copy_text(members, copy.link);
    if (!copy.name || !copy.link)
        return TXF_ERROR_MEMORY;
    if (!member) {
        member = take_room(members, sizeof *member);
        if (!member)
            return TXF_ERROR_MEMORY;
        *member = (txfi_member){0};
        if (vacancy)
            *vacancy = member;
        *(members->last ? &members->last->next : &members->first) = member;
        members->last = member;
        members->count++;
    }
    member->entry = copy;
    return TXF_OK;
}

const txfi_tar_entry *txfi_members_resolve(const txfi_members *members, const txfi_member *member)
{
    for (int hops = 0; member && hops < MAX_HOPS; hops++) {
        if (member->entry.kind != TXFI_ENTRY_SYMBOLIC_LINK || member->entry.result != TXF_OK)
            return &member->entry;
        member = txfi_members_find(members, member->entry.link);
    }
    return NULL;
}

void txfi_members_finish(txfi_members *members)
{
    for (slab *previous = NULL; members->slab; members->slab = previous) {
        previous = members->slab->previous;
        txfi_release(members->allocator, members->slab);
    }
    *members = (txfi_members){.allocator = members->allocator};
}
