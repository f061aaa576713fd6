layout(push_constant) uniform constants {
    vec4 eye;     // And the level bias.
    vec4 lens;    // The scale across and down, and the near and far planes.
    vec2 forward; // In x and z.
};
