#ifndef TXFI_IO_PARTS_H
#define TXFI_IO_PARTS_H

#include "io/system.h"

#include <texflow/io.h>

// txf_file_read for a file that is not hooked, into several places instead of `data`. Their sizes add up to the
// read's. It changes `parts`.
void txfi_file_read_parts(txf_file *file, txf_read *read, struct iovec *parts, int count);

#endif
