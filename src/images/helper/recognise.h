#ifndef TXFI_HELPER_RECOGNISE_H
#define TXFI_HELPER_RECOGNISE_H

#include "images/helper/protocol.h"

// From a file's first bytes. TXFI_HELPER_FORMATS if it is none of the helper's.
txfi_helper_format txfi_helper_format_of(const uint8_t *bytes, size_t size);

// The white and primaries, as in txfi_colour_tags, that a HEIC or AVIF file names by number. libvips passes those over.
// Leaves `chromaticity` alone for sRGB's.
void txfi_heif_primaries(const uint8_t *bytes, size_t size, double chromaticity[8]);

#endif
