#include "base/desc.h"

#include "base/log.h"

#include <string.h>

const void *txfi_whole_desc(const void *given, void *zeroed, size_t size)
{
    if (!given)
        return zeroed;
    uint32_t given_size = *(const uint32_t *)given;
    // Each holds a pointer. A larger one may ask for something that this version would leave undone.
    if (given_size > 0 && given_size <= size && given_size % _Alignof(void *) == 0)
        return memcpy(zeroed, given, given_size);
    txfi_log(&(txf_log){0}, TXF_MESSAGE_SETUP, "struct_size is %u, and must be sizeof the struct: %u in this version",
             given_size, (uint32_t)size);
    return NULL;
}
