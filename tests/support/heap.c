#include "support/test.h"

#include <stdlib.h>
#include <string.h>

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

static void *heap_allocate(void *user, size_t size)
{
    test_heap *heap = user;
    if (++heap->allocations == heap->fail_at) {
        heap->failed = true;
        return NULL;
    }
    block_header *header = malloc(sizeof *header + size);
    if (!header)
        return NULL;
    header->size = size;
    size_t live = atomic_fetch_add(&heap->live_bytes, size) + size;
    size_t peak = heap->peak_bytes;
    while (live > peak && !atomic_compare_exchange_weak(&heap->peak_bytes, &peak, live))
        continue;
    // Code that takes fresh memory for zeros should fail here.
    return memset(header + 1, 0xa5, size);
}

static void heap_release(void *user, void *memory)
{
    test_heap *heap = user;
    block_header *header = (block_header *)memory - 1;
    heap->live_bytes -= header->size;
    free(header);
}

txf_allocator test_allocator(test_heap *heap)
{
    return (txf_allocator){.allocate = heap_allocate, .release = heap_release, .user = heap};
}
