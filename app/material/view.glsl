// What the shaders of `view` share.
#include "../stage/stage.glsl"

layout(push_constant) uniform constants {
    stage_view view;
    vec3 eye;
    uint columns;
    vec2 time;
};

struct fragment {
    vec3 place; // From the eye.
    vec3 normal, right;
    vec2 uv;
};
