// What the back end's own shaders bind. backend.h has the C side.
layout(local_size_x = 256) in;

layout(set = 0, binding = 0, std430) restrict readonly buffer staging_quads {
    uvec4 quads[];
};

layout(set = 0, binding = 0, std430) restrict readonly buffer staging_words {
    uint words[];
};
