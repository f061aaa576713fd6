// Which pages an edit reaches.
#ifndef TXFI_CONTENTS_H
#define TXFI_CONTENTS_H

#include "residency/state.h"

// `stored` is in texels of `level`, and `changed` in those of level 0.
bool txfi_change_touches(const txfi_texture *texture, uint32_t level, txf_rect stored, txf_rect changed);

#endif
