// What `material encode` says of each material, as text or as JSON.
#ifndef MATERIAL_REPORT_H
#define MATERIAL_REPORT_H

#include <texflow/material_encode.h>

// `quality` is NULL unless it was encoded now.
void material_report_text(const txf_material_outcome *outcome, const txf_material_quality *quality, bool brief);
// The members of an object, without its braces.
void material_report_json(const txf_material_outcome *outcome, const txf_material_quality *quality);

// Writes a PNG with a row for each map: the source, the decoded map, and their difference. False after a message.
bool material_compare(const char *path, const txf_targets *targets, const txf_material *material, uint32_t threads);

#endif
