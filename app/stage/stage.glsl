// The stage's view. Places are given from the eye, along the world's axes, which keeps them exact near the camera.

const uint SHOW_LIT = 0U, SHOW_ALBEDO = 1U, SHOW_NORMALS = 2U, SHOW_LEVEL = 3U, SHOW_RESIDENCY = 4U;

struct stage_view {
    vec3 right;
    float scale_x;
    vec3 up;
    float scale_y;
    vec3 forward;
    float near;
    uint show, swap_red;
    float seconds;
    uint spare;
};

// For gl_Position. Triangles that are anticlockwise from the eye face it, by VK_FRONT_FACE_COUNTER_CLOCKWISE.
vec4 stage_project(stage_view view, vec3 place)
{
    return vec4(dot(place, view.right) * view.scale_x, -dot(place, view.up) * view.scale_y, view.near,
                dot(place, view.forward));
}

// What a fragment shader writes, from linear light and straight alpha.
vec4 stage_output(stage_view view, vec4 colour)
{
    return view.swap_red != 0U ? colour.bgra : colour;
}

// The tint of SHOW_LEVEL or SHOW_RESIDENCY. `resident` is as txf_resident_level gives it.
vec3 stage_tint(stage_view view, int wanted, int resident)
{
    const vec3 hues[8] = {vec3(1, 0, 0), vec3(1, 0.25, 0), vec3(1, 1, 0),   vec3(0, 1, 0),
                          vec3(0, 1, 1), vec3(0, 0.05, 1), vec3(0.4, 0, 1), vec3(1)};
    int shown = resident < 0 ? wanted + 8 : max(wanted, resident);
    return hues[view.show == SHOW_LEVEL ? clamp(shown, 0, 7) : 3 - clamp(shown - wanted, 0, 3)];
}
