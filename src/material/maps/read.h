// One map, from a file or from memory, as planes at its full depth.
#ifndef TXFI_MAP_READ_H
#define TXFI_MAP_READ_H

#include "images/colour.h"
#include "material/maps/work.h"

typedef struct txfi_map_pixels {
    uint32_t width, height;
    bool deep; // Its samples had more than 8 bits.
    // Red, green, blue and alpha. Grey has only the first, and alpha may be absent. Colour is sRGB.
    uint16_t *planes[4];
    float scale; // Of light that was brighter than 1, and otherwise 1.
} txfi_map_pixels;

typedef struct txfi_map_reader {
    const txfi_workshop *shop;
    const txfi_curve_tables *curve;
    txfi_colours colours;
    txfi_spares spares;
} txfi_map_reader;

// Any thread. It logs its failure. Release the planes whatever the result.
txf_result txfi_map_read(txfi_map_reader *reader, const txf_map *map, txfi_map_pixels *out);

#endif
