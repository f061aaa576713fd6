#version 450
// Opaque surfaces need only their depth.

void main()
{
}
