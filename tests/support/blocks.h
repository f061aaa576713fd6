// How far decoded blocks are from their source.
#ifndef TEST_BLOCKS_H
#define TEST_BLOCKS_H

#include <texflow/pixels.h>

// In dB, over `channels` channels from `first` on, of two runs of RGBA texels. At most 99, which stands for equal.
double test_psnr(const uint8_t *a, const uint8_t *b, size_t texels, int first, int channels);

#endif
