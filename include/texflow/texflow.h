/// The whole core library. A back end, such as <texflow/vulkan.h>, is included by itself.
#ifndef TEXFLOW_TEXFLOW_H
#define TEXFLOW_TEXFLOW_H

#include <texflow/budget.h>
#include <texflow/container.h>
#include <texflow/hints.h>
#include <texflow/io.h>
#include <texflow/material.h>
#include <texflow/material_file.h>
#include <texflow/material_table.h>
#include <texflow/memory_source.h>
#include <texflow/pack.h>
#include <texflow/pixels.h>
#include <texflow/stats.h>
#include <texflow/streamer.h>
#include <texflow/survey.h>

#endif
