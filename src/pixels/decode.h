// Decoders of single blocks, into 16 texels in reading order. Any bytes are a valid block.
#ifndef TXFI_DECODE_H
#define TXFI_DECODE_H

#include "pixels/light.h"

#include <texflow/format.h>

void txfi_decode_bc7(const uint8_t *block, uint8_t texels[16][4]);
void txfi_decode_bc6h(const uint8_t *block, bool is_signed, txfi_light texels[16]);

// A BC6H end point of `bits` bits, as the 16 that are interpolated.
int32_t txfi_bc6h_widen(int32_t end, uint32_t bits, bool is_signed);

#endif
