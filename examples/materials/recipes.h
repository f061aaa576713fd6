// The example's materials: two that are encoded from channels written in code, and two that are only programs.
#ifndef RECIPES_H
#define RECIPES_H

#include <texflow/material.h>

// In the order of their ids. materials.frag has them too.
typedef enum recipe { GROUND, BRICKS, CHEQUER, MARBLE, GLOW, RECIPE_COUNT } recipe;

// Free it with txf_material_destroy. NULL if memory runs out.
txf_material *recipe_make(recipe which);

#endif
