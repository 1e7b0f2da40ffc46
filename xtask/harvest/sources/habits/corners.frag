// An input that is read at one corner of its triangle.
#version 450
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(location = 0) __explicitInterpAMD in vec2 corner;
layout(location = 0) out vec2 color;

void main() { color = interpolateAtVertexAMD(corner, 2); }
