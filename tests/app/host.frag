#version 450

layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
layout(push_constant) uniform Push { float blue; };

void main()
{
    colour = vec4(place, blue, 1.0);
}
