// Where a scene is first seen from.
#ifndef ROOM_H
#define ROOM_H

#include "scene/order.h"

// With the scene's own camera, or one in its room, or else none.
fly_subject scene_subject(const draw_order *order);

#endif
