// A million pictures' names and facts, as a catalog would give them, for the benchmarks of the wall.
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include "layout/arrangement.h"

enum { LIBRARY_PICTURES = 1000000 };

// It must stay in its place.
typedef struct library {
    pictures all;
    settings given;
    txf_catalog_image *images;
    char *paths;
} library;

// No fact follows the order of the names. False, after a message, if memory runs out. Free it either way.
bool library_make(library *out);
// Gives `state` a position for each picture, in clusters of very different densities.
bool library_add_positions(const library *from, arrangement *state);
void library_free(library *from);

#endif
