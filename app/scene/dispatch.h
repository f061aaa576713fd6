// Whether the paths of `view`, `render` or `pack` are a scene.
#ifndef DISPATCH_H
#define DISPATCH_H

#include "cli/options.h"

bool scene_is_named(const settings *given);
// A command's `check`, for a scene's file.
const char *scene_check_settings(const settings *given);

// Shows a scene, or else returns what `run_wall` does.
int scene_dispatch(const settings *given, bool watched, int (*run_wall)(const settings *given));

#endif
