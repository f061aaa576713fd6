// `view` and `render` of a scene.
#ifndef SCENE_SHOW_H
#define SCENE_SHOW_H

#include "containers/container.h"

// The scene is the one path, or else `pack`, which is open on `io`. Returns the exit status.
int scene_show(const settings *given, bool watched, container_io *io, txf_pack *pack);

#endif
