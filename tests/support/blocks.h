// Plain decoders, written from the formats' specification, to judge the encoders by.
#ifndef TEST_BLOCKS_H
#define TEST_BLOCKS_H

#include <texflow/format.h>

// The reverse of txf_encode, into rows of R, G, B, A bytes with no padding. Channels that a format lacks read as they
// do on a GPU: colour 0, alpha 255. Returns false at a BC7 mode that the encoder never writes.
bool test_decode(txf_format format, const void *blocks, uint32_t width, uint32_t height, uint8_t *rgba);

// In dB, over `channels` channels from `first` on, of two runs of RGBA texels. At most 99, which stands for equal.
double test_psnr(const uint8_t *a, const uint8_t *b, size_t texels, int first, int channels);

#endif
