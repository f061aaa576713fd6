#version 450
// It knows nothing of texflow.

layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    colour = vec4(texture(picture, uv).rgb, 1.0);
}
