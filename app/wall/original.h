// One picture's true pixels: a second texture, decoded from its file and not block-compressed, takes its place on the
// wall once that is sharp.
#ifndef ORIGINAL_H
#define ORIGINAL_H

#include "wall/wall.h"

// The picture at this place, instead of the last one, or none for TXF_NONE.
void original_choose(wall *scene, uint32_t place);
// Whether the picture is drawn from pages that lose nothing of its file.
bool original_is_shown(const wall *scene, uint32_t place);
// The texture that is, or is about to be, drawn at a place.
txf_texture original_texture_at(const wall *scene, uint32_t place);

// For wall.c, once the description of a new streamer has its budget. False if this wall needs no pool for true pixels.
bool original_add_pool(wall *scene);
// For wall.c, before the streamer's update.
void original_follow(wall *scene);

#endif
