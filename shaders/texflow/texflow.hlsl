// texflow.glsl, for HLSL. docs/shaders.md is the manual.
#ifndef TXF_HLSL
#define TXF_HLSL
#endif
#include "texflow.glsl"
