// An island, as a formula: its height and its colour at any place, in as much detail as is asked for.
#ifndef LAND_H
#define LAND_H

#include <texflow/source.h>

#define LAND_METRES 16384.0
#define LAND_TEXELS (1U << 20)

// Metres above the sea, or below it. Features smaller than `detail` metres are left out.
float land_height(double x, double y, double detail);

// Paints the page's texels, lit by the sun, into rows that are TXF_PAGE_SIZE texels apart. Gives up part-way, and
// returns false, once the load is cancelled.
bool land_paint(const txf_load *load, const txf_page *page, uint8_t *rgba);

#endif
