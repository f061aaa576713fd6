// Turns textures and pages into the records that shaders read. shaders/texflow/tables.h has their bits.
#ifndef TXFI_RECORDS_H
#define TXFI_RECORDS_H

#include "residency/state.h"

// Writes TXF_RECORD_BYTES for each index into the table buffer.
void txfi_records_write(const txf_streamer *streamer, const uint32_t *indices, uint32_t count, uint8_t *out);

#endif
