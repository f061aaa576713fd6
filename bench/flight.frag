#version 450
// Samples a paged or a whole-level texture, and marks the page that it needed if that is not there.
#include "flight.glsl"

const int SIDE = 2048, BASE_LEVEL = 8, TOP_TILES = 16;
const uint PAGE_WORDS = 17;

#ifdef WHOLE
layout(set = 0, binding = 0) uniform sampler2D picture;
#else
#define TXF_FORMATS (1 << TXF_FORMAT_BC3_SRGB)
#include <texflow/texflow.glsl>
#endif

layout(set = 1, binding = 1) buffer late_pages {
    uint late[];
};

layout(early_fragment_tests) in;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint id;
layout(location = 0) out vec4 colour;

void main()
{
    vec2 dx = dFdx(uv);
    vec2 dy = dFdy(uv);
    vec2 inside = clamp(uv, 0.0, 0.9999);
    float lod = log2(max(length(dx), length(dy)) * SIDE) + eye.w;
#ifdef WHOLE
    int resident = findMSB(SIDE / textureSize(picture, 0).x);
    colour = textureLod(picture, inside, lod - float(resident));
#else
    int resident = txf_resident_level(id, inside);
#ifdef TXF_NO_FEEDBACK
    colour = txf_sample(id, inside, dx, dy, 0.0);
#else
    colour = txf_texture(id, inside, dx, dy, 0.0);
#endif
#endif
    // A level that has under a sixteenth of the blend is not missed.
    int level = clamp(int(lod + 0.0625), 0, BASE_LEVEL);
    if (resident < 0 || resident > level) {
        int tiles = TOP_TILES >> level;
        ivec2 tile = ivec2(inside * float(tiles));
        uint page = uint(tiles > 1 ? tiles * tiles + tile.y * tiles + tile.x + 16 : level);
        atomicOr(late[id * PAGE_WORDS + page / 32u], 1u << page % 32u);
    }
}
