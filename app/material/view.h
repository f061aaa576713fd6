// `view` and `render` of materials: each on a lit block with rounded edges.
#ifndef MATERIAL_VIEW_H
#define MATERIAL_VIEW_H

#include "containers/container.h"

#include <texflow/material_file.h>

bool material_view_takes_path(const char *path);
// Whether --focus names a material of the pack, or without it, whether the pack holds nothing else.
bool material_view_takes_pack(const settings *given, txf_pack *pack);

// Of `pack`, or if that is NULL, of the one path. Returns the exit status.
int material_view(const settings *given, bool watched, container_io *io, txf_pack *pack);

#endif
