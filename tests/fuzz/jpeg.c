#include "fuzz/fuzz.h"
#include "jpeg/files.h"

#include <string.h>

// The outcome may depend on neither the instruction set nor what the decoder read before.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    jpeg_file file = {malloc(size + 1), size};
    txfi_reduced *fresh = txfi_reduced_create(&(txf_allocator){0}, TXFI_ISA_BASELINE);
    txfi_reduced *used = txfi_reduced_create(&(txf_allocator){0}, txfi_isa_best());
    fuzz_require(file.bytes && fresh && used);
    memcpy(file.bytes, bytes, size);

    uint32_t shift = 3 - (uint32_t)(size % 3);
    jpeg_picture first = {0};
    jpeg_picture second = {0};
    jpeg_decode_reduced(used, jpeg_file_input(&file), shift % 3 + 1, &second);
    txf_result result = jpeg_decode_reduced(fresh, jpeg_file_input(&file), shift, &first);
    fuzz_require(result == TXF_OK || result == TXF_ERROR_UNSUPPORTED || result == TXF_ERROR_TRUNCATED ||
                 result == TXF_ERROR_CORRUPT);
    fuzz_require(jpeg_decode_reduced(used, jpeg_file_input(&file), shift, &second) == result);
    fuzz_require(first.height == second.height && jpeg_picture_begins_with(&first, &second));

    free(first.pixels);
    free(second.pixels);
    txfi_reduced_destroy(fresh);
    txfi_reduced_destroy(used);
    free(file.bytes);
    return 0;
}
