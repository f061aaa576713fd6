// An input as a file, for the reader of KTX2 and DDS.
#ifndef TXFI_IMAGES_CONTAINER_H
#define TXFI_IMAGES_CONTAINER_H

#include "images/input.h"

#include <texflow/io.h>

// It stays in its place until `files` is destroyed.
typedef struct txfi_input_files {
    const txfi_input *input;
    txfi_fault *fault; // Told why a read failed.
    txf_files *files;  // Any name opens the input.
} txfi_input_files;

// Sets `files`.
txf_result txfi_input_files_create(txfi_input_files *reads, const txf_allocator *allocator);

#endif
