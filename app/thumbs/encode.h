// The file formats of thumbnails.
#ifndef THUMBS_ENCODE_H
#define THUMBS_ENCODE_H

#include <stdio.h>
#include <texflow/thumbnails.h>

// In the order of the option's choices.
typedef enum thumb_format { THUMB_JPG = 1, THUMB_PNG, THUMB_PPM } thumb_format;

const char *thumb_extension(thumb_format format);

// May rearrange the thumbnail's pixels. False, with errno set, on failure.
bool thumb_encode(FILE *file, thumb_format format, txf_thumbnail *thumbnail);

#endif
