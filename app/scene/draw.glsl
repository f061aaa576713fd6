// What each draw of a scene is given.
#include "../stage/stage.glsl"

layout(push_constant) uniform draw_constants {
    stage_view view; // Its `spare` is the material.
    mat3x4 rows;     // From the mesh to the world, with the eye as its origin.
};

struct fragment {
    vec3 place, normal;
    vec4 tangent, colour;
    vec4 uv; // Both sets.
};
