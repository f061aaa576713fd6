// Hands out the rows of a format that stb_image decodes a band at a time.
#ifndef TXFI_BANDS_H
#define TXFI_BANDS_H

#include "images/decoder.h"

typedef struct txfi_bands {
    uint8_t *pixels; // The band in hand, which is stb_image's.
    uint32_t pixel_rows, rows_given;
    uint32_t rows_read; // Of the picture.
    size_t rows_at;     // In the file.
    bool alpha_unproven;
} txfi_bands;

typedef struct txfi_band_format {
    // Sets `pixels` to the next band, and calls txfi_bands_arrived.
    txf_result (*decode)(txfi_decoder *decoder);
    // The rows are about to be read again from the first, now that it is known whether any has alpha.
    void (*restart)(txfi_decoder *decoder, bool has_alpha);
} txfi_band_format;

void txfi_bands_arrived(txfi_decoder *decoder, txfi_bands *bands, uint32_t rows);
// A codec's `read`.
txf_result txfi_bands_read(txfi_decoder *decoder, txfi_bands *bands, const txfi_band_format *format, uint8_t **row);

#endif
