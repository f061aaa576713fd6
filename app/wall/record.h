// --record: the order in which a wall first used its pages.
#ifndef RECORD_H
#define RECORD_H

#include "wall/wall.h"

// Each says why it failed. Without --record they do nothing.
bool record_start(wall *scene, txf_streamer_desc *desc);
bool record_save(const wall *scene);
void record_free(wall *scene);

#endif
