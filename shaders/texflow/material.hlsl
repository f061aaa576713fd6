// material.glsl, for HLSL. docs/material-shaders.md is the manual.
#ifndef TXF_HLSL
#define TXF_HLSL
#endif
#include "material.glsl"
