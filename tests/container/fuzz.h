#ifndef CONTAINER_FUZZ_H
#define CONTAINER_FUZZ_H

#include <stddef.h>
#include <stdint.h>

// Opens, checks and streams any bytes, and aborts if a promise is broken. libFuzzer gives the name.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
