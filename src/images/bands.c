#include "images/bands.h"

void txfi_bands_arrived(txfi_decoder *decoder, txfi_bands *bands, uint32_t rows)
{
    bands->rows_read += rows;
    bands->pixel_rows = rows;
    bands->rows_given = 0;
    decoder->work += UINT64_C(2) * rows * decoder->header.width;
}

// Many writers declare alpha and leave it all at zero. So bands are read until one shows some, and then read again.
static txf_result prove_alpha(txfi_decoder *decoder, txfi_bands *bands, const txfi_band_format *format)
{
    if (format->decode(decoder) != TXF_OK)
        return decoder->fault.result;
    uint8_t any = 0;
    for (size_t i = 0; i < (size_t)bands->pixel_rows * decoder->header.width; i++)
        any |= bands->pixels[4 * i + 3];
    if (any == 0 && bands->rows_read < decoder->header.height)
        return TXF_OK;
    format->restart(decoder, any != 0);
    bands->alpha_unproven = false;
    bands->rows_read = bands->pixel_rows = 0;
    txfi_reader_start(&decoder->reader, decoder->reader.input);
    txfi_reader_skip(&decoder->reader, bands->rows_at);
    return TXF_OK;
}

txf_result txfi_bands_read(txfi_decoder *decoder, txfi_bands *bands, const txfi_band_format *format, uint8_t **row)
{
    *row = NULL;
    if (bands->alpha_unproven)
        return prove_alpha(decoder, bands, format);
    if (bands->rows_given == bands->pixel_rows)
        return format->decode(decoder);
    *row = bands->pixels + (size_t)4 * decoder->header.width * bands->rows_given++;
    return TXF_OK;
}
