#version 450
// One triangle that covers the frame.

layout(location = 0) out vec2 uv;

void main()
{
    uv = vec2[](vec2(0.0, 0.0), vec2(2.0, 0.0), vec2(0.0, 2.0))[gl_VertexIndex];
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
