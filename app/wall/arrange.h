// Keeping the wall's layout in step with its pictures and with the user's choices.
#ifndef ARRANGE_H
#define ARRANGE_H

#include "wall/wall.h"

// Changes the layout, sort or filter. Pictures fly to their new places, and the one at `pixel` stays there: if it is
// filtered out, the next that is not takes its place. A whole wall stays whole, and a framed picture framed.
// LAYOUT_POSITIONS needs --positions: see arrange_offers. False, after a message, if memory runs out.
bool arrange_choose(wall *scene, const arrangement_choice *choice, point pixel);
bool arrange_offers(const wall *scene, layout_kind kind);

// The rank of the picture at `pixel`, or of the nearest in view. TXF_NONE if there is none.
uint32_t arrange_nearest(const wall *scene, point pixel);
// After wall_adopt: lays the wall out at once. Unless the camera is aimed, it puts the picture at `place` in `cell`,
// which is in pixels.
bool arrange_anew(wall *scene, uint32_t place, rectangle cell);

// Seconds until the layout will take in what has been learnt of the pictures, or infinity. Run a frame then.
double arrange_wait(const wall *scene);

// The rest is for wall.c. Functions that return false have said why.
bool arrange_open(wall *scene);
void arrange_close(wall *scene);
// Lays the wall out again if that is due, and aims the camera.
bool arrange_follow(wall *scene);
// Whether the layout is the one that these files and options always give.
bool arrange_is_final(const wall *scene);

#endif
