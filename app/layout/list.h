// Arrays that keep their memory from one use to the next: touching fresh pages costs as much as a layout does.
#ifndef LIST_H
#define LIST_H

#include <stdbool.h>
#include <stdlib.h>

// Makes room for `count` items at `*pointer`, which has room for `*capacity`, and keeps those that are there.
#define LIST_RESERVE(pointer, capacity, count)                                                                         \
    (*(pointer) = list_grown(*(pointer), capacity, count, sizeof **(pointer)), *(capacity) >= (count))

// `items` again if memory runs out.
static inline void *list_grown(void *items, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    size_t room = count > 2 * *capacity ? count : 2 * *capacity;
    void *grown = reallocarray(items, room, size);
    *capacity = grown ? room : *capacity;
    return grown ? grown : items;
}

#endif
