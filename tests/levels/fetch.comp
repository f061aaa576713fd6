#version 450
// Reads every texel of one level of an ordinary texture.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Result {
    ivec2 size;
    int levels;
    vec4 texels[];
};
layout(push_constant) uniform Push { int level; };

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    ivec2 extent = textureSize(picture, level);
    if (at == ivec2(0)) {
        size = extent;
        levels = textureQueryLevels(picture);
    }
    if (all(lessThan(at, extent)))
        texels[at.y * extent.x + at.x] = texelFetch(picture, at, level);
}
