#include "bake/globs.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

typedef struct txfi_glob_piece {
    const char *text;
    uint32_t length;
    uint32_t sharers; // How often it occurs among the globs.
    uint32_t first;   // The glob that is filed under it, or TXF_NONE.
} piece;

// The wildcard after a piece. Sets have many forms, so all up to the last bracket is taken for one.
static size_t wildcard_length(const char *text)
{
    const char *bracket = *text == '[' ? strrchr(text, ']') : NULL;
    return bracket ? (size_t)(bracket - text) + 1 : *text != '\0';
}

static size_t piece_length(const char *text)
{
    return strcspn(text, "*?[\\");
}

static piece *find(const txfi_globs *globs, const char *text, size_t length)
{
    uint32_t hash = (uint32_t)XXH3_64bits(text, length);
    for (uint32_t cursor = 0, i; (i = txfi_table_next(&globs->by_text, hash, &cursor)) != TXF_NONE;)
        if (globs->pieces[i].length == length && memcmp(globs->pieces[i].text, text, length) == 0)
            return &globs->pieces[i];
    return NULL;
}

static bool count_piece(txfi_globs *globs, const txf_allocator *allocator, const char *text, size_t length)
{
    piece *known = find(globs, text, length);
    if (known) {
        known->sharers++;
        return true;
    }
    piece *all = txfi_reserve(allocator, globs->pieces, &globs->piece_capacity, globs->piece_count + 1, sizeof *all);
    if (!all)
        return false;
    globs->pieces = all;
    all[globs->piece_count] = (piece){text, (uint32_t)length, 1, TXF_NONE};
    return txfi_table_add(&globs->by_text, allocator, (uint32_t)XXH3_64bits(text, length), globs->piece_count++);
}

static bool count_pieces(txfi_globs *globs, const txf_allocator *allocator, const char *text)
{
    for (; *text; text += wildcard_length(text)) {
        if (!count_piece(globs, allocator, text, piece_length(text)))
            return false;
        text += piece_length(text);
    }
    return true;
}

// Every name holds the empty piece, so that is the last resort.
static bool is_rarer(const piece *one, const piece *other)
{
    if (one->length == 0 || other->length == 0 || one->sharers == other->sharers)
        return one->length > other->length;
    return one->sharers < other->sharers;
}

static void file_glob(txfi_globs *globs, const char *text, uint32_t number)
{
    piece *rarest = find(globs, text, piece_length(text));
    for (; *text; text += wildcard_length(text)) {
        piece *each = find(globs, text, piece_length(text));
        rarest = is_rarer(each, rarest) ? each : rarest;
        text += each->length;
    }
    globs->next[number] = rarest->first;
    rarest->first = number;
    uint32_t known = 0;
    while (known < globs->length_count && globs->lengths[known] != rarest->length)
        known++;
    globs->lengths[known] = rarest->length;
    globs->length_count += known == globs->length_count;
}

bool txfi_globs_init(txfi_globs *globs, const txf_allocator *allocator, const char *const *texts, uint32_t count)
{
    *globs = (txfi_globs){.next = txfi_allocate(allocator, (size_t)count + 1, sizeof *globs->next),
                          .lengths = txfi_allocate(allocator, (size_t)count + 1, sizeof *globs->lengths)};
    bool sound = globs->next && globs->lengths;
    for (uint32_t i = 0; sound && i < count; i++)
        sound = !texts[i] || count_pieces(globs, allocator, texts[i]);
    for (uint32_t i = 0; sound && i < count; i++)
        if (texts[i] && *texts[i])
            file_glob(globs, texts[i], i);
    return sound;
}

void txfi_globs_finish(txfi_globs *globs, const txf_allocator *allocator)
{
    txfi_table_free(&globs->by_text, allocator);
    txfi_release(allocator, globs->pieces);
    txfi_release(allocator, globs->next);
    txfi_release(allocator, globs->lengths);
}

void txfi_globs_visit(const txfi_globs *globs, const char *name, void (*visit)(void *user, uint32_t glob), void *user)
{
    size_t size = strlen(name);
    for (uint32_t i = 0; i < globs->length_count; i++) {
        size_t length = globs->lengths[i];
        for (size_t at = 0; at + length <= size && (length > 0 || at == 0); at++) {
            const piece *held = find(globs, name + at, length);
            for (uint32_t glob = held ? held->first : TXF_NONE; glob != TXF_NONE; glob = globs->next[glob])
                visit(user, glob);
        }
    }
}
