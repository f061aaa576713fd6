#ifndef TXFI_PACK_SOURCE_H
#define TXFI_PACK_SOURCE_H

#include <texflow/source.h>

// A txf_source's step. `user` is the pack.
txf_step txfi_pack_step(void *user, txf_load *load);

#endif
