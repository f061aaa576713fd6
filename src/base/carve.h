// Cutting one allocation into arrays, with code that runs twice: with no memory to measure, and then with it.
#ifndef TXFI_CARVE_H
#define TXFI_CARVE_H

#include <stddef.h>
#include <stdint.h>

static inline void *txfi_carve(uint8_t *memory, size_t *used, size_t bytes)
{
    void *part = memory ? memory + *used : NULL;
    *used += (bytes + 15) / 16 * 16;
    return part;
}

#endif
