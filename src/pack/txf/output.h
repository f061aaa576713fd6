// A file that appears whole or not at all. Functions that return bool leave the cause in errno.
#ifndef TXFI_PACK_OUTPUT_H
#define TXFI_PACK_OUTPUT_H

#include <limits.h>
#include <stdio.h>
#include <texflow/base.h>

typedef struct txfi_output {
    FILE *stream;
    char path[PATH_MAX]; // With links followed.
    char temporary[PATH_MAX + 32];
} txfi_output;

// Makes a hidden file beside `path`, for reading and writing.
bool txfi_output_open(txfi_output *output, const char *path);
// Syncs it and gives it its name, or removes it if `keep` is false or that fails.
bool txfi_output_close(txfi_output *output, bool keep);
// Logs errno. Returns TXF_ERROR_IO.
txf_result txfi_output_complain(const txf_log *log, const char *path);

#endif
