#ifndef JPEG_FUZZ_H
#define JPEG_FUZZ_H

#include <stddef.h>
#include <stdint.h>

// Decodes any bytes, and aborts if the decoder breaks a promise. libFuzzer gives the name.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
