#include "residency/index.h"

#include "base/memory.h"
#include "base/numbers.h"

txf_result txfi_index_init(txfi_index *index, const txf_allocator *allocator, uint32_t size)
{
    index->places = txfi_allocate_zeroed(allocator, size, sizeof *index->places);
    index->mask = size - 1;
    index->shift = 32 - txfi_log2(size);
    return index->places ? TXF_OK : TXF_ERROR_MEMORY;
}

void txfi_index_free(txfi_index *index, const txf_allocator *allocator)
{
    txfi_release(allocator, index->places);
}

uint32_t txfi_index_locate(const txfi_index *index, uint32_t hash, uint32_t page)
{
    uint32_t place = txfi_index_first(index, hash);
    while (index->places[place].page != page)
        place = txfi_index_next(index, place);
    return place;
}

uint32_t txfi_index_insert(txfi_index *index, uint32_t hash, uint32_t page)
{
    uint32_t place = txfi_index_locate(index, hash, 0);
    index->places[place] = (txfi_index_place){hash, page};
    return place;
}

uint32_t txfi_index_remove(txfi_index *index, uint32_t place)
{
    uint32_t gap = place;
    for (place = txfi_index_next(index, gap); index->places[place].page; place = txfi_index_next(index, place)) {
        uint32_t first = txfi_index_first(index, index->places[place].hash);
        if (((place - first) & index->mask) >= ((place - gap) & index->mask)) {
            index->places[gap] = index->places[place];
            gap = place;
        }
    }
    index->places[gap].page = 0;
    return gap;
}
