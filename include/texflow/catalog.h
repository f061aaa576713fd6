/// Collections of image files. Part of the texflow-bake library.
#ifndef TEXFLOW_CATALOG_H
#define TEXFLOW_CATALOG_H

#include <texflow/scan.h>

#endif
