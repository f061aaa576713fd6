// Arrays that keep their memory from one use to the next: touching fresh pages costs as much as a layout does.
#ifndef LIST_H
#define LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

// Makes room for `count` items at `*pointer`, which has room for `*capacity`, and keeps those that are there.
#define LIST_RESERVE(pointer, capacity, count)                                                                         \
    (*(pointer) = list_grown(*(pointer), capacity, count, sizeof **(pointer)), *(capacity) >= (count))

// Sorted pictures are read and written in no order, which is much quicker in large pages. Returns `items`, which may be
// NULL.
static inline void *list_in_large_pages(void *items, size_t bytes)
{
    const size_t page = 2 << 20;
    size_t head = -(uintptr_t)items % page;
    if (items && bytes >= head + page)
        (void)madvise((char *)items + head, (bytes - head) / page * page, MADV_HUGEPAGE);
    return items;
}

// `items` again if memory runs out.
static inline void *list_grown(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    size_t room = count > 2 * *capacity ? count : 2 * *capacity;
    void *grown = reallocarray(items, room, size);
    if (!grown)
        return items;
    *capacity = room;
    return list_in_large_pages(grown, room * size);
}

#endif
