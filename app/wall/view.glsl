// wall_view, in layout.h.
layout(push_constant) uniform View {
    vec4 background;
    ivec2 anchor;
    vec2 anchor_at;
    ivec2 frame;
    ivec2 grid;
    uint count;
    float pitch;
    float side;
    uint swap_red;
} view;

// In pixels. Needs texflow.glsl.
vec2 picture_size(uint id)
{
    float aspect = txf_aspect(id);
    return view.side * min(vec2(aspect, 1.0 / aspect), 1.0);
}
