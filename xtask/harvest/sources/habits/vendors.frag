// AMD's group operations and barycentric coordinates.
#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(location = 0) out vec2 color;

void main() { color = minInvocationsNonUniformAMD(gl_BaryCoordNoPerspCentroidAMD); }
