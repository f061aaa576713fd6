// The folder that thumbnails go to. Nothing is written outside it, or over a source. Each function says why it failed.
#ifndef THUMBS_FOLDER_H
#define THUMBS_FOLDER_H

#include "cli/options.h"
#include "thumbs/encode.h"

#include <texflow/scan.h>

typedef struct thumb_folder thumb_folder;

// Makes the folder, and those on the way to it. `scan` is done, and outlives the result. NULL on failure.
thumb_folder *thumb_folder_open(const settings *given, const txf_scan *scan);
// NULL is allowed.
void thumb_folder_close(thumb_folder *folder);

// True for a thumbnail from an earlier run, which the scan found because the folder lies inside one that it searched.
bool thumb_folder_owns(const thumb_folder *folder, txf_image_file file);

// Any thread.
bool thumb_folder_save(thumb_folder *folder, const char *name, txf_thumbnail *thumbnail);

#endif
