// What a map's pixels say about it.
#ifndef TXFI_MAP_SURVEY_H
#define TXFI_MAP_SURVEY_H

#include "material/maps/read.h"

#define TXFI_SKETCH_SIDE 16U

typedef struct txfi_plane_survey {
    bool constant;
    bool like_red; // Green or blue of a grey picture, but for what lossy files add.
    uint16_t first;
    float sketch[TXFI_SKETCH_SIDE * TXFI_SKETCH_SIDE]; // Means, from 0 to 1.
} txfi_plane_survey;

void txfi_survey_plane(const txfi_map_pixels *pixels, uint32_t plane, txfi_plane_survey *out);
// Whether two planes, of any size, show the same thing; or with `inverted`, its negative.
bool txfi_surveys_agree(const txfi_plane_survey *a, const txfi_plane_survey *b, bool inverted);

// These two take a picture in colour.
bool txfi_normals_give_z(const txfi_map_pixels *pixels);
bool txfi_normals_are_y_down(const txfi_map_pixels *pixels);

// Whether nearly every texel is clear or opaque.
bool txfi_opacity_is_cut_out(txfi_plane opacity);

#endif
