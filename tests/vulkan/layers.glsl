// A host that keeps the bindings among its own, under its own names, which the defaults would collide with.
#define TXF_SET 0
#define TXF_BINDING_PARAMS 56
#define TXF_BINDING_TEXTURES 57
#define TXF_BINDING_PAGES 58
#define TXF_BINDING_FEEDBACK 59
#define TXF_BINDING_POOLS 7
#define TXF_NAME_PARAMS my_params
#define TXF_NAME_TEXTURES my_textures
#define TXF_NAME_PAGES my_pages
#define TXF_NAME_FEEDBACK my_feedback
#define TXF_NAME_POOLS my_pools
#define TXF_FORMATS (1 << TXF_FORMAT_RGBA8)
#include <texflow/texflow.glsl>

const int txf_params = 0, txf_textures = 0, txf_pages = 0, txf_feedback = 0, txf_pools = 0;
